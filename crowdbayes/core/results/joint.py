"""The result of a composite."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crowdbayes.core.calibration import Calibration, Calibrations, Wanted, chosen
from crowdbayes.core.composite import Composite
from crowdbayes.core.kind import Kind
from crowdbayes.core.results.checking.checker import Checker
from crowdbayes.core.results.correlation import correlations
from crowdbayes.core.results.fit import Fit, Result
from crowdbayes.core.results.posterior import Posterior
from crowdbayes.core.task import TaskModel
from crowdbayes.core.workers.flags import ABILITY
from crowdbayes.errors import InputError
from crowdbayes.tables.spelling import listed

if TYPE_CHECKING:
    import xarray


def result_type(model: TaskModel) -> type[Fit]:
    kind = Kind.of(model.table)
    return kind.load(kind.result) or Fit


def calibrations_of(composite: Composite, wanted: Wanted = "default") -> dict[str, list[Calibration]]:
    """By task. Each must have something to correct in some task's result."""
    results = {name: result_type(model) for name, model in composite.tasks.items()}
    by_task = chosen(
        {name: [*composite.tasks[name].calibrations, *results[name].calibrations] for name in results}, wanted
    )
    quantities = sorted({quantity for result in results.values() for quantity in result.correctable})
    for own in (own for calibrations in by_task.values() for own in calibrations):
        if own.corrects not in quantities:
            raise InputError(
                f"{own.name} corrects {own.corrects!r}, but this fit has only {listed(quantities)}"
            )
    return by_task


class JointFit(Result, Mapping[str, Any]):
    """Each task's result by name, and what the tasks together say about the workers."""

    shown = ("workers", "abilities", "_correlations")

    def __init__(
        self, composite: Composite, posterior: Posterior, chosen: Mapping[str, Sequence[Calibration]]
    ) -> None:
        self.composite, self.posterior = composite, posterior
        self._fits = {name: self._result(name, chosen[name]) for name in composite.tasks}

    def __getitem__(self, task: str) -> Any:
        return self._fits[task]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fits)

    def __len__(self) -> int:
        return len(self._fits)

    @property
    def answers(self) -> dict[str, pd.DataFrame]:
        """Each task's main table, by name."""
        return {name: fit.answers for name, fit in self.items()}

    @property
    def calibration(self) -> Calibrations:
        """Each task's corrections, as "task.name"."""
        return Calibrations(
            {f"{task}.{name}": own for task, fit in self.items() for name, own in fit.calibration.items()}
        )

    @cached_property
    def workers(self) -> pd.DataFrame:
        """Each worker's votes and tasks, and their vote-weighted mean ability with its 90% interval."""
        worker_index = self.composite.worker_index
        votes = np.bincount(worker_index.worker_of, worker_index.vote_counts)
        workers = pd.DataFrame(
            {"votes": votes.astype(int), "tasks": np.bincount(worker_index.worker_of)}, worker_index.workers
        )
        if not worker_index.tasks:
            return workers
        share = (worker_index.vote_counts + 1e-9) / np.bincount(
            worker_index.worker_of, worker_index.vote_counts + 1e-9
        )[worker_index.worker_of]

        def overall(ability: np.ndarray) -> np.ndarray:
            return np.bincount(worker_index.worker_of, share * ability)

        # A flagged entry has the ability that its task shows, and the others have the posterior's.
        shown = self._shown_abilities
        flagged = shown["flagged"].to_numpy()
        low, high = self.posterior.interval("ability", of=lambda ability: overall(ability * ~flagged))
        workers = workers.assign(
            ability=overall(shown["ability"].to_numpy()),
            low=low + overall(shown["low"].to_numpy() * flagged),
            high=high + overall(shown["high"].to_numpy() * flagged),
        )
        return workers.assign(flag=self._by_task("flag", "; "), evidence=self._by_task("evidence", " "))

    @cached_property
    def abilities(self) -> pd.DataFrame:
        """Workers x tasks. Where a worker has no votes, the ability that their other tasks imply."""
        worker_index, values = self.composite.worker_index, self._link_values
        ability = np.empty((len(worker_index.workers), len(worker_index.tasks)))
        if worker_index.tasks:
            values = values | {"ability": self._shown_abilities["ability"].to_numpy()}
            ability[:] = self.composite.link.implied(worker_index, values)
            ability[worker_index.worker_of, worker_index.task_of] = values["ability"]
        return pd.DataFrame(ability, worker_index.workers, worker_index.tasks)

    @cached_property
    def correlation(self) -> pd.DataFrame:
        """Tasks x tasks: how far ability carries from one to another. NaN where the votes cannot show it."""
        tasks = self.composite.worker_index.tasks
        matrix, pairs = np.eye(len(tasks)), np.triu_indices(len(tasks), 1)
        matrix[pairs] = matrix.T[pairs] = self.correlations["correlation"].to_numpy()
        return pd.DataFrame(matrix, tasks, tasks)

    @property
    def correlations(self) -> pd.DataFrame:
        """By pair of tasks: the correlation, its 90% interval, and the number of workers in both."""
        if self._correlations is None:
            raise InputError(f"the link {self.composite.link} learns no correlation: use link='learned'")
        return self._correlations

    @property
    def predictive(self) -> dict[str, pd.DataFrame]:
        """Each task's chances of a new worker's vote, by name."""
        return {name: fit.predictive for name, fit in self.items()}

    def to_xarray(self) -> "xarray.Dataset":
        """Posterior draws, as ArviZ takes them. A task's sites and dimensions carry its name."""
        import xarray

        parts = []
        for name, fit in self.items():
            draws = fit.to_xarray()
            own = [key for key in draws.variables if key not in ("chain", "draw")]
            parts.append(draws.rename({key: f"{name}.{key}" for key in own}))
        shared = {}
        for site in self._link_values.keys() - {"ability"}:
            draws = self.posterior.draws(site)
            axes = [self._link_axis(site, axis, draws.shape[1:]) for axis in range(draws.ndim - 1)]
            shared[site] = xarray.DataArray(
                draws.reshape(self.posterior.chains, -1, *draws.shape[1:]),
                {ids.name: ids.to_numpy() for ids in axes},
                ["chain", "draw", *(ids.name for ids in axes)],
            )
        return xarray.merge(parts).assign(dict(sorted(shared.items())))

    def summary(self) -> str:
        worker_index = self.composite.worker_index
        lines = [
            f"Composite of {len(self)} tasks and {len(worker_index.workers):,} workers",
            str(self.diagnostics),
        ]
        if self._correlations is not None and len(self._correlations):
            known = self._correlations.dropna()
            mean, several = known.mean(), ", as means over pairs" * (len(known) > 1)
            lines.append(
                f"Ability correlates by {mean['correlation']:.2f} between tasks "
                f"(90% interval {mean['low']:.2f} to {mean['high']:.2f}{several})"
                if len(known)
                else "Ability may or may not carry between the tasks: their shared workers cannot show it"
            )
        for name, fit in self.items():
            own = [line for line in fit.summary().splitlines() if line != lines[1]]
            lines.append(f"{name}: " + "\n  ".join(own))
        return "\n".join(lines)

    def preview(self) -> pd.DataFrame:
        return self.workers

    @property
    def _checkers(self) -> dict[str, Checker]:
        return {name: fit._checker for name, fit in self.items()}

    @cached_property
    def _correlations(self) -> pd.DataFrame | None:
        return correlations(self.composite, self.posterior, self._link_values)

    @cached_property
    def _link_values(self) -> dict[str, np.ndarray]:
        sites = self.posterior.sites.values()
        return {site.name: self.posterior.mean(site.name) for site in sites if site.task is None}

    @cached_property
    def _shown_abilities(self) -> pd.DataFrame:
        """By entry: ability and its interval as the task shows them, and whether it flags the worker."""
        frames = (self[task].workers for task in self.composite.worker_index.tasks)
        return pd.concat([own[ABILITY].assign(flagged=own.get("flag", "") != "") for own in frames])

    def _link_axis(self, site: str, axis: int, shape: tuple[int, ...]) -> pd.Index:
        """A link's arrays run over the workers, in a plate of that name, or end with the tables."""
        worker_index = self.composite.worker_index
        if self.posterior.sites[site].plates.get(axis) == "workers":
            return worker_index.workers
        if shape[axis:] == (len(worker_index.tasks),):
            return pd.Index(worker_index.tasks, name="table")
        return pd.RangeIndex(shape[axis], name=f"{site}_{axis}")

    def _by_task(self, column: str, between: str) -> np.ndarray:
        """Each worker's words in this column of all the tasks, as "task: words"."""
        worker_index = self.composite.worker_index
        flags = np.full(len(worker_index.workers), "", dtype=object)
        for task, entries in worker_index.spans.items():
            reasons = self[task].workers.get(column, pd.Series()).fillna("").to_numpy()
            for entry in np.flatnonzero(reasons != ""):
                worker = worker_index.worker_of[entries][entry]
                flags[worker] += f"{between if flags[worker] else ''}{task}: {reasons[entry]}"
        return flags

    def _result(self, name: str, chosen: Sequence[Calibration]) -> Fit:
        """A model without the output that its kind's result reads gets a plain one."""
        fit = result_type(self.composite.tasks[name])(self.composite, self.posterior, name, chosen)
        return fit if fit.reads in (None, *fit.outputs) else Fit(self.composite, self.posterior, name, chosen)
