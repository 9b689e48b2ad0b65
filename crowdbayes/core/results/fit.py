"""What the results of all kinds of task share."""

from collections.abc import Callable
from functools import cached_property
from html import escape
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from crowdbayes.core.composite import Composite
from crowdbayes.core.workers.flags import ABILITY, belied, with_copies
from crowdbayes.errors import InputError
from crowdbayes.inference.posterior import Diagnostics, Posterior

if TYPE_CHECKING:
    import xarray

Transform = Callable[[np.ndarray], np.ndarray]


def unchanged(value: np.ndarray) -> np.ndarray:
    return value


class Result:
    """A fit of one task or of several. It prints its summary and the head of its main table."""

    composite: Composite
    posterior: Posterior
    #: The answers that a saved fit holds as they were shown, whatever a later release would make of it.
    shown: ClassVar[tuple[str, ...]] = ("workers",)

    @property
    def diagnostics(self) -> Diagnostics:
        return self.posterior.diagnostics

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fit, its votes and its answers to one file of arrays and JSON, which `cb.load` opens."""
        from crowdbayes.inference.saving import save

        save(self, path)

    def summary(self) -> str:
        raise NotImplementedError

    def preview(self) -> pd.DataFrame:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{self.summary()}\n\n{self.preview().to_string(max_rows=10, float_format='{:.3f}'.format)}"

    def _repr_html_(self) -> str:
        table = self.preview().to_html(max_rows=10, float_format="{:.3f}".format)
        return f"<pre>{escape(self.summary())}</pre>{table}"


class Fit(Result):
    """One task's result. Sites go by the names in the task's own program."""

    def __init__(self, composite: Composite, posterior: Posterior, name: str) -> None:
        self.composite, self.posterior, self.name = composite, posterior, name
        self.model: Any = composite.tasks[name]
        self.table: Any = self.model.table

    @property
    def sites(self) -> list[str]:
        own = [site.local_name for site in self.posterior.sites.values() if site.task == self.name]
        return ["ability", *own] if self.model.has_ability else own

    def mode(self, site: str) -> np.ndarray:
        name, part = self._locate(site)
        return part(self.posterior.mode[name])

    def mean(self, site: str, of: Transform = unchanged) -> np.ndarray:
        """The posterior mean of a function of the site; for MAP, its value at the mode."""
        name, part = self._locate(site)
        return self.posterior.mean(name, lambda value: of(part(value)))

    def draws(self, site: str) -> np.ndarray:
        name, part = self._locate(site)
        return np.stack([part(value) for value in self.posterior.draws(name)])

    def bounds(
        self, site: str, level: float = 0.9, of: Transform = unchanged
    ) -> tuple[np.ndarray, np.ndarray]:
        name, part = self._locate(site)
        return self.posterior.interval(name, level, lambda value: of(part(value)))

    def site(self, site: str, level: float = 0.9) -> pd.DataFrame:
        """Any site's estimate and interval, one row for each element, under the user's ids."""
        estimate, (low, high) = self.mean(site), self.bounds(site, level)
        axes = self.axes(site)
        index = pd.MultiIndex.from_product(axes) if len(axes) > 1 else axes[0] if axes else pd.Index([site])
        return pd.DataFrame({site: estimate.ravel(), "low": low.ravel(), "high": high.ravel()}, index)

    def axes(self, site: str) -> list[pd.Index]:
        """Ids for the axes in a plate named "tasks", "items" or the like; positions for the others."""
        plates = {0: "workers"} if site == "ability" else self.posterior.sites[self._locate(site)[0]].plates
        return [
            self.ids(plates[axis])
            if plates.get(axis) in self.table.indexes
            else pd.RangeIndex(size, name=f"{site}_{axis}")
            for axis, size in enumerate(self.mode(site).shape)
        ]

    def ids(self, index: str) -> pd.Index:
        """One of the table's indexes, named in the singular."""
        return getattr(self.table, index).rename("class" if index == "classes" else index[:-1])

    @cached_property
    def workers(self) -> pd.DataFrame:
        """Votes, ability with its 90% interval, agreement with the others, and any flag with its evidence.

        Ability is 1 for a typical worker, 0 for one who guesses, and below 0 for one who inverts. A prior
        draws it towards 1. Where that would belie a flag, it is what the flag's own evidence shows.
        """
        votes = np.bincount(self.table.worker, minlength=self.table.n_workers)
        workers = pd.DataFrame({"votes": votes}, self.ids("workers"))
        verdicts = self._verdicts().set_axis(workers.index)
        if self.model.has_ability:
            workers = workers.join(self.site("ability"))
            if "ability" in verdicts:
                workers.update(verdicts.loc[belied(workers["ability"], verdicts["flag"]), ABILITY])
        workers = workers.assign(**self._traits()).join(verdicts.drop(columns=ABILITY, errors="ignore"))
        return with_copies(workers, self.model.rings) if self.model.has_ability else workers

    def _traits(self) -> dict[str, np.ndarray]:
        """More of the model's numbers for each worker."""
        return {}

    def _verdicts(self) -> pd.DataFrame:
        """What `judge_workers` makes of the votes, for a kind that can check them."""
        return pd.DataFrame(index=range(self.table.n_workers))

    def score(self, votes: Any, *, seed: int = 0, **arguments: Any) -> Any:
        """Fit a new batch of this kind of vote, starting from what this fit learned about the crowd.

        The model keeps its priors and arguments. Pass any of the `arguments` that the new batch changes.
        """
        from crowdbayes.inference.fitting import fit
        from crowdbayes.inference.posterior_as_prior import carried

        return fit(carried(self, votes, arguments), seed=seed)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The results by name, as the command line writes them."""
        return {"workers": self.workers}

    def to_xarray(self) -> "xarray.Dataset":
        """Posterior draws with `chain` and `draw` dimensions, as ArviZ takes them."""
        import xarray

        variables = {}
        for site in self.sites:
            draws, axes = self.draws(site), self.axes(site)
            by_chain = draws.reshape(self.posterior.chains, -1, *draws.shape[1:])
            coordinates = [("chain", range(len(by_chain))), ("draw", range(by_chain.shape[1]))]
            variables[site] = xarray.DataArray(
                by_chain, coordinates + [(ids.name, ids.to_numpy()) for ids in axes]
            )
        return xarray.Dataset(variables)

    def summary(self) -> str:
        lines = [f"{type(self.model).__name__} on {self.table.describe()}", str(self.diagnostics)]
        if copiers := np.count_nonzero((self.model.rings.ring >= 0) & ~self.model.rings.constant):
            lines.append(
                f"{copiers:,} workers share their mistakes, so each group of them counts as one voice"
            )
        return "\n".join(lines)

    def preview(self) -> pd.DataFrame:
        return next(iter(self.tables().values()))

    def _locate(self, site: str) -> tuple[str, Transform]:
        """The composite's name for a site, and the way to take this task's part of it."""
        if site not in self.sites:
            raise InputError(
                f"{type(self.model).__name__} has no site {site!r}; it has {', '.join(self.sites)}"
            )
        if site == "ability":
            return site, lambda value: value[self.composite.worker_index.spans[self.name]]
        return self.composite.prefix(self.name) + site, unchanged
