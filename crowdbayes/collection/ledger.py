"""The books of one item. An inquiry keeps one, and a campaign keeps one for each of its items."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from crowdbayes.models.network.checks import Mask
from crowdbayes.planners.turn import Response


class Ledger:
    def __init__(self, questions: int) -> None:
        self._questions = questions
        self.responses: list[Response] = []
        self.by_worker: dict[Hashable, dict[int, int | None]] = {}
        self.memory: dict[str, Any] = {}  # the planner's

    def record(self, response: Response) -> None:
        self.responses.append(response)
        self.by_worker.setdefault(response.worker, {})[response.question] = response.answer

    def answered(self, worker: Hashable) -> Mask:
        """By question: whether this worker has answered or skipped it."""
        mask = np.zeros(self._questions, dtype=bool)
        mask[list(self.by_worker.get(worker, ()))] = True
        return mask
