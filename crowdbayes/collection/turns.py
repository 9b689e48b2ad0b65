"""A campaign's items as its planner sees them: each is an inquiry of its own."""

from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from crowdbayes.collection.outlook import Outlooks
from crowdbayes.collection.transcript import SKIP
from crowdbayes.inference.beliefs.belief import Floats, Mask
from crowdbayes.planners.turn import Choice, Planner, Response, Turn, consult

VARIETY, PATHS = 0.25, 64
"""Costs seem to differ by up to this share between items. Were like items all asked the same few questions,
a kind that the key lacks could pass as a candidate every time, and most wrong cells would go unseen."""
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
        self._notes: dict[int, tuple[list[Response], dict[str, Any]]] = {}  # an item's responses and memory
        self._names: list[str] = []
        net = self.progress.net
        variety = 0 if net.departure == 0 == net.unlisted else VARIETY
        self._variety = 1 + variety * np.random.default_rng(0).random((PATHS, len(net.questions)))

    @cached_property
    def _rng(self) -> np.random.Generator:
        """Seeded by how far the campaign has come, so that one opened again does not repeat its draws."""
        return np.random.default_rng(self.progress.count)

    def opening(self, worker: str | None, item: int, waiting: Waiting, funds: float) -> Opening:
        askable, costs, values, *_ = self.outlooks[item]
        allowed, answered = askable & (self.outlooks.prices <= funds), np.zeros(len(costs), dtype=bool)
        log, costs, values = (
            self.progress.log[self.progress.rows.get(item, [])],
            costs.copy(),
            values * allowed,
        )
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
        responses, memory = self._notes.setdefault(item, ([], {}))
        responses += self._parse(self.progress.rows.get(item, [])[len(responses) :])
        turn = Turn(
            self.progress.posterior(item),
            worker,
            allowed & ~answered,
            answered,
            costs * self._variety[item % PATHS],
            responses,
            self.progress.confidence,
            self._rng,
            memory,
            pending,
        )
        return consult(self.planner, turn, allowed)

    def forget(self, item: int) -> None:
        """A decided item's notes would only take up room."""
        self._notes.pop(item, None)

    def _parse(self, rows: list[int]) -> list[Response]:
        workers = self.progress.workers  # in the order of their codes
        self._names += reversed(list(islice(reversed(workers), len(workers) - len(self._names))))
        return [
            Response(self._names[worker], question, None if answer == SKIP else answer)
            for _, question, worker, answer in self.progress.log[rows].tolist()
        ]
