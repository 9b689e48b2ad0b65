"""What the results of all kinds of task share."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from html import escape
from os import PathLike
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import pandas as pd

from crowdbayes.core.calibration import Calibration, Calibrations
from crowdbayes.core.composite import Composite
from crowdbayes.core.kind import Kind
from crowdbayes.core.links import Link
from crowdbayes.core.results.checking import checks, pointwise
from crowdbayes.core.results.checking.checker import Checker
from crowdbayes.core.results.checking.predictive import NewVotes, new_votes
from crowdbayes.core.results.checking.replay import Replay
from crowdbayes.core.results.posterior import Diagnostics, Posterior
from crowdbayes.core.task import TaskModel, VotesT
from crowdbayes.core.workers import high_or_low
from crowdbayes.core.workers.flags import ABILITY, FlaggedAbility, with_copies
from crowdbayes.errors import InputError
from crowdbayes.tables.spelling import listed
from crowdbayes.tables.votes import singular

if TYPE_CHECKING:
    import xarray

Transform = Callable[[np.ndarray], np.ndarray]
Value = TypeVar("Value")


def unchanged(value: np.ndarray) -> np.ndarray:
    return value


class Result:
    """A fit of one task or of several. It prints its summary and the head of its main table."""

    composite: Composite
    posterior: Posterior
    #: The answers that a saved fit holds as they were shown, whatever a later release would make of it.
    shown: ClassVar[tuple[str, ...]] = ("answers", "workers")

    @property
    def diagnostics(self) -> Diagnostics:
        return self.posterior.diagnostics

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fit, its votes and its answers to one file of arrays and JSON, which `cb.load` opens."""
        resolve_name("crowdbayes.inference.saving:save")(self, path)

    def check(
        self, statistics: Mapping[str, Callable[[Any], Any]] | None = None, *, draws: int = 200, seed: int = 0
    ) -> pd.DataFrame:
        """Posterior predictive checks: statistics of the votes, against those of `draws` replicated tables.

        A row has the `observed` and `expected` values, and `low` to `high` holds 99% of the replicates.
        Outside that `p` is at most 0.01, and `alarm` is true. Where a statistic is taken for each worker,
        pair or answer, the row shows the one furthest out, `where`, and allows for having looked at them all.
        `statistics` adds your own, by name: functions from a table of votes to a number or a Series.

            cb.report.plot_checks(fit.check())
        """
        checkers = self._with_draws._checkers
        frames = checks.check(list(checkers.values()), statistics or {}, draws, seed)
        return pd.concat(frames, keys=checkers, names=["task"]) if isinstance(self, Mapping) else frames[0]

    def log_likelihood(self, by: str = "vote") -> "xarray.Dataset":
        """The variable "votes": chain x draw x vote or task, with the ids as coordinates, for ArviZ.

        Where a model sums a task's class out, a vote's term is given the other votes on its task, which is
        what leaving it out needs. Densities are on the table's scale, and copies count in full.
        """
        return pointwise.log_likelihood(self._with_draws._checkers, by)

    def to_arviz(self, by: str = "vote", *, replicates: bool = False) -> Any:
        """`to_xarray()` and `log_likelihood(by)` as one object of the installed ArviZ.

        `replicates` adds the answers and a simulation of them at each draw, with ids as positions.

            az.compare({"a": fit.to_arviz(), "b": other.to_arviz()})
        """
        import arviz
        import xarray

        groups = {"posterior": self._with_draws.to_xarray(), "log_likelihood": self.log_likelihood(by)}
        if replicates:
            groups |= pointwise.replicates(self._with_draws._checkers)
        is_old = arviz.__version__.startswith("0.")
        return arviz.InferenceData(**groups) if is_old else xarray.DataTree.from_dict(groups)

    def to_xarray(self) -> "xarray.Dataset":
        raise NotImplementedError

    @property
    def _checkers(self) -> dict[str, Checker]:
        raise NotImplementedError

    @cached_property
    def _with_draws(self) -> Any:
        """This fit. But a file holds no draws of a mode's large sites, so then the mode is found again."""
        self._require_program()
        if self.posterior.has_draws:
            return self
        if not self.posterior.at_mode or type(self.composite.link) is Link:
            raise InputError(
                "the saved fit holds no draws of its largest sites: fit the model again for this"
            )
        again = resolve_name("crowdbayes:fit")(self.composite)
        return again[name] if (name := getattr(self, "name", "")) else again

    def _require_program(self) -> None:
        if unsaved := self.composite.unsaved:
            raise InputError(
                f"{listed(unsaved)} could not be saved: pass it to cb.load to run the model again"
            )

    def summary(self) -> str:
        raise NotImplementedError

    def preview(self) -> pd.DataFrame:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{self.summary()}\n\n{self.preview().to_string(max_rows=10, float_format='{:.3f}'.format)}"

    def _repr_html_(self) -> str:
        table = self.preview().to_html(max_rows=10, float_format="{:.3f}".format)
        return f"<pre>{escape(self.summary())}</pre>{table}"


class Fit(Result, Generic[VotesT]):
    """One task's result. Sites go by the names in the task's own program."""

    #: The output that a model needs to have for this result.
    reads: ClassVar[str | None] = None
    #: Its corrections, whatever the model.
    calibrations: ClassVar[tuple[Calibration, ...]] = (FlaggedAbility(),)
    #: The quantities that it passes to `corrected`.
    correctable: ClassVar[tuple[str, ...]] = ("abilities", "answers")
    #: What checks and predictions know of its kind's answers.
    checker: ClassVar[type[Checker]] = Checker
    #: Outputs that have an entry for each worker and go in `workers`, with their meanings.
    traits: ClassVar[Mapping[str, str]] = {}

    def __init__(
        self, composite: Composite, posterior: Posterior, name: str, chosen: Sequence[Calibration] = ()
    ) -> None:
        self.composite, self.posterior, self.name = composite, posterior, name
        self.chosen = [own for own in chosen if own.corrects in self.correctable]
        self.model: TaskModel[VotesT] = composite.tasks[name]
        self.table = self.model.table
        self.kind = Kind.of(self.table)
        self._applied: dict[str, Calibration | None] = {}

    @cached_property
    def answers(self) -> pd.DataFrame:
        """The main table. Here it is the model's outputs with their 90% intervals, as far as they line up."""
        tables = [self.site(output) for output in self.outputs] or [self.workers]
        tables = [table for table in tables if table.index.identical(tables[0].index)]
        named = (x.rename(columns={end: f"{x.columns[0]}_{end}" for end in ("low", "high")}) for x in tables)
        return self.corrected("answers", pd.concat(named, axis=1) if tables[1:] else tables[0])

    @property
    def outputs(self) -> list[str]:
        """The sites that this result may read. A fit that an earlier release saved may lack some."""
        if (declared := self.model.outputs) is None and self.reads is None:
            own = (site for site in self.posterior.sites.values() if site.task == self.name)
            return [site.local_name for site in own if {"tasks", "items"} & set(site.plates.values())]
        wanted = [str(self.reads)] if declared is None else list(declared)
        own = (site for site in self.posterior.sites.values() if site.task == self.name)
        if self.reads not in wanted and any(site.discrete and site.local_name in wanted for site in own):
            wanted.append(str(self.reads))  # which a summed-out truth yields
        return [site for site in wanted if site in self.sites]

    @property
    def calibration(self) -> Calibrations:
        """By name, each correction by which the results depart from the program's own posterior."""
        return Calibrations({own.name: applied for own in self.chosen if (applied := self.applied(own.name))})

    def applied(self, name: str) -> Calibration | None:
        """One calibration as it was fitted, or None if it is off or has nothing to correct."""
        if name not in self._applied:
            self._applied[name] = next((own.fitted(self) for own in self.chosen if own.name == name), None)
        return self._applied[name]

    def corrected(self, quantity: str, value: Value) -> Value:
        """The value after each calibration that `corrects` this quantity."""
        for own in self.chosen:
            if own.corrects == quantity and (applied := self.applied(own.name)):
                value = applied(self, value)
        return value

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
        """NaN for a parameter, which has no posterior."""
        name, part = self._locate(site)
        low, high = self.posterior.interval(name, level, lambda value: of(part(value)))
        return (low * np.nan, high * np.nan) if self.posterior.sites[name].parameter else (low, high)

    def site(self, site: str, level: float = 0.9) -> pd.DataFrame:
        """Any site's estimate and interval, one row for each element, under the user's ids."""
        estimate, (low, high) = self.mean(site), self.bounds(site, level)
        axes = self.axes(site)
        index = pd.MultiIndex.from_product(axes) if len(axes) > 1 else axes[0] if axes else pd.Index([site])
        return pd.DataFrame({site: estimate.ravel(), "low": low.ravel(), "high": high.ravel()}, index)

    def axes(self, site: str) -> list[pd.Index]:
        """Ids for the axes that a plate or the model's `axes` names after an index; positions for others."""
        plates = {0: "workers"} if site == "ability" else self.posterior.sites[self._locate(site)[0]].plates
        shape, declared = self.mode(site).shape, self.model.axes.get(site, ())
        named = dict(enumerate(declared, len(shape) - len(declared)))
        named |= {axis: plate for axis, plate in plates.items() if plate in self.table.indexes}
        axes: list[pd.Index] = []
        for axis, size in enumerate(shape):
            ids = self.ids(named[axis]) if named.get(axis) in self.table.indexes else None
            if ids is None or len(ids) != size:
                ids = pd.RangeIndex(size, name=f"{site}_{axis}")
            axes.append(ids.rename(f"other_{ids.name}") if any(x.name == ids.name for x in axes) else ids)
        return axes

    def ids(self, index: str) -> pd.Index:
        """One of the table's indexes, named in the singular."""
        return getattr(self.table, index).rename(singular(index))

    @cached_property
    def workers(self) -> pd.DataFrame:
        """Votes, ability with its 90% interval, agreement with the others, and any flag with its evidence.

        Ability is 1 for a typical worker, 0 for one who guesses, and below 0 for one who inverts. A prior
        draws it towards 1. Where that would belie a flag, it is what the flag's own evidence shows.
        """
        votes = np.bincount(self.table.worker, minlength=self.table.n_workers)
        workers = pd.DataFrame({"votes": votes}, self.ids("workers"))
        if self.model.has_ability:
            workers = workers.join(self.corrected("abilities", self.site("ability")))
        traits = {site: self._trait(site) for site in self.traits if site in self.outputs}
        workers = workers.assign(**traits).join(self.verdicts.drop(columns=ABILITY, errors="ignore"))
        return with_copies(workers, self.model.rings) if self.model.has_ability else workers

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """By worker, what the checks make of their votes alone."""
        return self._verdicts().set_axis(self.ids("workers"))

    @cached_property
    def predictive(self) -> pd.DataFrame:
        """Question x answer: the chances of a new worker's vote, such as soft labels to train on.

        The new worker is like the worker of a random vote. For a set, these are the chances that it holds
        each id. Numbers that keep to no short scale get a `mean`, and `low` and `high` that hold 90% of them.
        """
        return self.corrected("predictive", self._new_votes.frame)

    @cached_property
    def _new_votes(self) -> NewVotes:
        self._require_program()
        checker = self._checker
        if not self.posterior.at_mode or checker.options() is None:
            checker = self._with_draws._checker
        return new_votes(checker, self.model.voice)

    @property
    def _checker(self) -> Checker:
        """That of its kind's result, even where this is a plain one."""
        result = self.kind.load(self.kind.result) or Fit
        return result.checker(Replay(self.composite, self.posterior, self.name))

    @property
    def _checkers(self) -> dict[str, Checker]:
        return {self.name: self._checker}

    def _trait(self, site: str) -> np.ndarray:
        return self.mean(site)

    def _verdicts(self) -> pd.DataFrame:
        return high_or_low.verdicts(self.table, self.model.voice)

    def score(self, votes: Any, *, seed: int = 0, **arguments: Any) -> Self:
        """Fit a new batch of this kind of vote, starting from what this fit learned about the crowd.

        The model keeps its priors and arguments. Pass any of the `arguments` that the new batch changes.
        """
        scored: Self = resolve_name("crowdbayes.inference.posterior_as_prior:score")(
            self, votes, seed, arguments
        )
        return scored

    def tables(self) -> dict[str, pd.DataFrame]:
        """The results by name, as the command line writes them."""
        return {self.kind.answers: self.table.with_details(self.answers), "workers": self.workers}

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
        return "\n".join(filter(None, [*lines, str(self.model.rings)]))

    def preview(self) -> pd.DataFrame:
        return self.answers

    def _locate(self, site: str) -> tuple[str, Transform]:
        """The composite's name for a site, and the way to take this task's part of it."""
        if site not in self.sites:
            raise InputError(
                f"{type(self.model).__name__} has no site {site!r}; it has {', '.join(self.sites)}"
            )
        if site == "ability":
            return site, lambda value: value[self.composite.worker_index.spans[self.name]]
        return self.composite.prefix(self.name) + site, unchanged
