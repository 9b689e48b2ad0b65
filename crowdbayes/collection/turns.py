"""A campaign's items as its planner sees them: each is an inquiry of its own."""

from collections import defaultdict
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from crowdbayes.collection.progress import SKIP, Progress
from crowdbayes.inference.beliefs.belief import Floats, Mask
from crowdbayes.planners.turn import Choice, Planner, Response, Turn, consult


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
    def __init__(self, progress: Progress, planner: Planner) -> None:
        self.progress, self.planner = progress, planner
        self.memories: dict[int, dict[str, Any]] = defaultdict(dict)
        self._rng = np.random.default_rng(progress.count)  # A campaign that is opened again draws anew.
        self._names: list[str] = []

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
        workers, log = self.progress.workers, self.progress.log[self.progress.rows.get(item, [])]
        self._names += reversed(list(islice(reversed(workers), len(workers) - len(self._names))))
        return [
            Response(self._names[worker], question, None if answer == SKIP else answer)
            for _, question, worker, answer in log.tolist()
        ]
