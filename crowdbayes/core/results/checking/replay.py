"""One task's program, run with its latent sites held at fitted values."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import torch
from pyro.poutine.messenger import Messenger
from pyro.poutine.util import site_is_subsample
from torch import Tensor

from crowdbayes.core.composite import Composite
from crowdbayes.core.idioms import as_fitted
from crowdbayes.core.idioms.adapted import Adapted
from crowdbayes.core.isolation import isolated
from crowdbayes.core.results.checking.observed import Message, TaskTotals, likelihood, log_slopes
from crowdbayes.core.results.checking.remaking import remade, set_later
from crowdbayes.core.results.posterior import Posterior
from crowdbayes.core.task import TaskModel
from crowdbayes.core.tensors.batch import BATCH_VOTES, Batch
from crowdbayes.core.workers.copying import Rings
from crowdbayes.errors import InputError
from crowdbayes.tables.votes import Votes

#: One point of a posterior, by site.
Draw = Mapping[str, np.ndarray]
#: About the most numbers that a batch holds for its votes' hidden states.
BATCH_NUMBERS = 5_000_000


def visit_some(posterior: Posterior, draws: int, *visitors: Callable[[Draw], object]) -> None:
    """Call each visitor with so many draws, from which to predict votes.

    A normal at the mode cannot follow an embedding's rotations, and its draws have the distances far off.
    So there an embedding stays at the mode.
    """
    embeddings = {
        name: posterior.mode[name]
        for name, site in posterior.sites.items()
        if site.latent and site.plates.get(0) == "items" and posterior.mode[name].ndim > 1
        if posterior.diagnostics.method in ("MAP", "Laplace")
    }
    posterior.visit(lambda draw: [visitor({**draw, **embeddings}) for visitor in visitors], count=draws)


class Replay:
    """The task `name` of a fitted composite. Its votes all count in full, copies too."""

    def __init__(self, fitted: Composite, posterior: Posterior, name: str) -> None:
        self.posterior, self.name = posterior, name
        self.sites = {key: site for key, site in posterior.sites.items() if site.task == name}
        self._entries = fitted.worker_index.spans.get(name)
        model = fitted.tasks[name]
        # A user's constructor may keep the votes in its own way, and so must run again for other votes.
        self._later = None if type(model).__init__.__module__.startswith("crowdbayes.") else set_later(model)
        self._show(model, model.table)
        self._stand_in: Any = as_fitted(self.alone, posterior).tasks[name]

    def on(self, table: Votes, arguments: Mapping[str, Any] | None = None) -> "Replay":
        """The same fitted model, shown other votes over the same ids."""
        other, model = copy.copy(self), self.model
        for cached in ("log_slopes", "_batches"):
            vars(other).pop(cached, None)
        if self._later is not None:
            kept = self._later | {name: getattr(model, name) for name in model.scale}
            model = remade(model, table, model.given_arguments() | dict(arguments or {}), kept)
        other._show(model, table)
        return other

    def _show(self, model: TaskModel, table: Any) -> None:
        self.model, self.table = copy.copy(model), table
        self.model.table, self.model.votes = table, Batch(table)
        self.model.rings = Rings.none(table.n_workers)
        self.alone = Composite({self.name: self.model}, "none")

    def likelihoods(self, draw: Draw) -> Iterator[tuple[slice, Any]]:
        """Each batch's rows and likelihood. Call it, and use what it gives, under `isolated`."""
        for votes, observed in self._runs(draw):
            yield votes.rows, likelihood(observed, votes, type(self.model).__name__)

    @cached_property
    def form(self) -> type:
        """The type of what `likelihoods` gives."""
        with isolated():
            return type(next(self.likelihoods(self.posterior.mode))[1])

    def require_every_vote(self) -> None:
        """A masked vote has a log probability of 0, which would pass for a perfect prediction."""
        if self.model.is_built_in() or self.form is TaskTotals:
            return
        terms, answers = self.by_vote(self.posterior.mode), getattr(self.table, self.table.outcome[0])
        # A sum over states leaves a rounding error, which in a plain term is a true near-certainty.
        is_summed = any(site.discrete for site in self.sites.values())
        if (masked := np.count_nonzero(abs(terms) <= 1e-14 * is_summed)) and np.ptp(answers):
            raise InputError(
                f"{type(self.model).__name__} masks {masked:,} of the votes, so it cannot be scored on them: "
                "give them a distribution, such as a guess, or leave them out of every model's table"
            )

    def by_vote(self, draw: Draw, weight: np.ndarray | None = None) -> np.ndarray:
        """Each vote's log probability, given the other votes on its task, each counted for its `weight`."""
        weight = np.ones(len(self.table)) if weight is None else weight
        if self.form is TaskTotals:
            return self._by_difference(draw, weight > 0)
        with isolated():
            counted = torch.tensor(weight).double()
            return torch.cat([part.by_vote(counted[rows]) for rows, part in self.likelihoods(draw)]).numpy()

    def _by_difference(self, draw: Draw, counted: np.ndarray) -> np.ndarray:
        """What a vote adds to its task's total, from runs with one vote of each task put in or taken out."""
        task, terms = self.table.task, np.empty(len(self.table))
        turn = np.arange(len(task)) - np.searchsorted(task, task)
        totals = self.on(self.table.take(counted)).by_task(draw)
        for rows in (turn == number for number in range(turn.max() + 1)):
            terms[rows] = (self.on(self.table.take(counted ^ rows)).by_task(draw) - totals)[task[rows]]
        return np.where(counted, -terms, terms)

    def by_task(self, draw: Draw) -> np.ndarray:
        with isolated():
            return torch.cat([part.by_task() for _, part in self.likelihoods(draw)]).numpy()

    @cached_property
    def log_slopes(self) -> np.ndarray:
        """By vote, what puts a density on the table's scale, where the program observes another."""
        table, numbers = (
            self.table,
            [name for name in self.table.outcome if not self.table.per_vote[name].ids],
        )
        if not numbers:
            return np.zeros(len(table))
        # In turn up and down, which leaves a mean or a spread of all the votes nearly as it was.
        step = 1e-7 * (-1.0) ** np.arange(len(table)) * (np.nanmean(abs(getattr(table, numbers[0]))) or 1)
        nudged = self.on(table.replace(**{name: (getattr(table, name).T + step).T for name in numbers}))
        with isolated():
            runs = zip(self._runs(self.posterior.mode), nudged._runs(self.posterior.mode), strict=True)
            slopes = [
                log_slopes(before, after, torch.tensor(step[votes.rows]), votes)
                for (votes, before), (_, after) in runs
            ]
        return torch.cat(slopes).numpy()

    def replicate(self, draw: Draw, seed: int, afresh: bool = True) -> Votes:
        """New answers to the same questions. With `afresh`, each task draws its discrete sites anew."""
        kept = {"workers", "items", "classes", *["tasks"] * (not afresh)}
        given = {
            name: draw[name]
            for name, site in self.sites.items()
            if site.parameter or (site.discrete and kept.issuperset(site.plates.values()))
        }
        return self.alone.simulate(seed, given | self.own(draw)).table

    def own(self, draw: Draw) -> dict[str, np.ndarray]:
        own = {name: draw[name] for name, site in self.sites.items() if site.latent}
        return own if self._entries is None else own | {"ability": draw["ability"][self._entries]}

    @cached_property
    def _batches(self) -> list[Composite]:
        table, mode = self.table, self.posterior.mode
        by_task = (
            mode[name].size / table.n_tasks for name, x in self.sites.items() if x.task_axis is not None
        )
        load = max(self.model.bulk / BATCH_VOTES, max(by_task, default=0) / BATCH_NUMBERS)
        parts = min(math.ceil(len(table) * load), getattr(table, "n_tasks", len(table)))
        split = Batch.split(table, parts, dealt=False) if parts > 1 else None
        alone = copy.copy(self.alone)
        if isinstance(self._stand_in, Adapted):
            stand_in: Any = copy.copy(self._stand_in)
            stand_in.model, alone.tasks = self.model, {self.name: stand_in}
        batches = [alone.on({self.name: batch}) for batch in split or [Batch(table)]]
        return batches[:1] if batches[0].tasks[self.name].votes.rows == slice(None) else batches

    def _runs(self, draw: Draw) -> Iterator[tuple[Batch, list[Message]]]:
        values = {name: torch.tensor(value) for name, value in self.own(draw).items()}
        for batch in self._batches:
            parts = {
                name: self.sites[name].part(x, batch) for name, x in values.items() if name in self.sites
            }
            with torch.no_grad(), _Held(values | parts) as run:
                batch.run()
            yield batch.tasks[self.name].votes, run.observed


class _Held(Messenger):  # type: ignore[misc]
    def __init__(self, values: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.values = values
        self.observed: list[Message] = []

    def _pyro_recording(self, message: Message) -> None:
        message["value"] = False

    def _pyro_sample(self, message: Message) -> None:
        if site_is_subsample(message) or message["infer"].get("_deterministic"):
            return
        if message["is_observed"]:
            self.observed.append(message)
        elif (value := self.values.get(message["name"])) is not None and value.shape == message["fn"].shape():
            message["value"] = value
        else:
            raise InputError(
                f"this fit has no value that suits the program's site {message['name']!r}: if the model has "
                "changed since it was saved, fit it again"
            )
