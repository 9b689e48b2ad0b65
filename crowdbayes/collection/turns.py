"""A campaign's items as its planner sees them: each is an inquiry of its own."""

from collections import defaultdict
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from crowdbayes.collection.outlook import Outlooks
from crowdbayes.collection.progress import SKIP
from crowdbayes.inference.beliefs.belief import Floats, Ints, Mask
from crowdbayes.planners.turn import Choice, Planner, Response, Turn, consult

Waiting = list[tuple[int, str | None]]
"""The questions about an item that await an answer, and who holds each."""


class Opening(NamedTuple):
    """What one worker could be asked about one item."""

    item: int
    allowed: Mask
    answered: Mask
    costs: Floats
    pending: list[int]
    fit: float
    """The value of the best question left for this worker, as a share of the best of all."""


class Turns:
    def __init__(self, outlooks: Outlooks, planner: Planner) -> None:
        self.progress, self.outlooks, self.planner = outlooks.progress, outlooks, planner
        self.memories: dict[int, dict[str, Any]] = defaultdict(dict)
        self._names: list[str] = []

    @cached_property
    def _rng(self) -> np.random.Generator:
        """Seeded by how far the campaign has come, so that one opened again does not repeat its draws."""
        return np.random.default_rng(self.progress.count)

    def opening(self, worker: str | None, item: int, waiting: Waiting, funds: float) -> Opening:
        askable, costs, values, *_ = self.outlooks[item]
        allowed, answered = askable & (self.outlooks.prices <= funds), np.zeros(len(costs), dtype=bool)
        log, costs, values = self._log(item), costs.copy(), values * allowed
        answered[log[log[:, 2] == self.progress.workers.get(worker or "", -1), 1]] = True
        for question, holder in waiting:
            # An answer that is on its way may make a second one needless.
            costs[question] *= 2
            values[question] /= 2
            answered[question] |= worker is not None and holder == worker
        fit = float((values * ~answered).max() / best) if (best := values.max()) else 0.0
        return Opening(item, allowed, answered, costs, [question for question, _ in waiting], fit)

    def choose(self, worker: str | None, opening: Opening) -> Choice:
        item, allowed, answered, costs, pending, _ = opening
        turn = Turn(
            self.progress.posterior(item),
            worker,
            allowed & ~answered,
            answered,
            costs,
            self._responses(item),
            self.progress.confidence,
            self._rng,
            self.memories[item],
            pending,
        )
        return consult(self.planner, turn, allowed)

    def _responses(self, item: int) -> list[Response]:
        workers = self.progress.workers  # in the order of their codes
        self._names += reversed(list(islice(reversed(workers), len(workers) - len(self._names))))
        return [
            Response(self._names[worker], question, None if answer == SKIP else answer)
            for _, question, worker, answer in self._log(item).tolist()
        ]

    def _log(self, item: int) -> Ints:
        return self.progress.log[self.progress.rows.get(item, [])]
