"""An inquiry's books: who answered what, and what it cost."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.inference.beliefs.belief import Mask
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.planners.turn import Response


class Ledger:
    """Turns a user's names into indexes, and keeps the limits on cost and workers."""

    def __init__(
        self,
        net: NoisyOR,
        costs: Mapping[Any, float] | None,
        budget: float | None,
        workers: int | None,
    ) -> None:
        if budget is not None and not budget >= 0:
            raise InputError(f"budget must be 0 or more; got {budget}")
        if workers is not None and not workers >= 1:
            raise InputError(f"workers must be 1 or more; got {workers}")
        if costs is not None and not hasattr(costs, "items"):
            raise InputError("costs is a dict or a Series, from question to price")
        self.net, self.workers = net, workers
        self.questions: list[Hashable] = net.questions.tolist()
        self.prices = np.ones(len(self.questions))
        for question, price in ({} if costs is None else costs).items():
            if not 0 < price < math.inf:
                raise InputError(f"the cost of {question!r} must be above 0 and finite; got {price}")
            self.prices[self.net.question_index(question)] = price
        self.costs = self.prices.copy()
        """Each price over the chance of an answer, so that a question that all skip is not asked forever."""
        self._cheapest, self._dearest = float(self.prices.min()), float(self.prices.max())
        self._offered = np.ones(len(self.questions), dtype=bool)
        self._limit = math.inf if budget is None else budget * (1 + 1e-9)  # sums of prices round
        self.spent = 0.0
        self.responses: list[Response] = []
        self.seen: dict[Hashable, dict[int, int | None]] = {}
        self._told = np.ones(len(self.questions))
        self._skips = np.zeros(len(self.questions))

    @property
    def full(self) -> bool:
        """Every worker allowed has come."""
        return self.workers is not None and len(self.seen) >= self.workers

    @property
    def exhausted(self) -> bool:
        """No question is left that the budget can buy."""
        return self._cheapest == math.inf or self._cheapest > self._limit - self.spent

    def withdraw(self, question: Hashable) -> None:
        self._offered[self.net.question_index(question)] = False
        self._cheapest = float(self.prices[self._offered].min(initial=math.inf))

    def admit(self, worker: Hashable) -> bool:
        """Whether there is room for this worker; if so they take it."""
        if not self.full:
            self.seen.setdefault(worker, {})
        return worker in self.seen

    def affordable(self) -> Mask:
        left = self._limit - self.spent
        return self._offered if self._dearest <= left else self._offered & (self.prices <= left)

    def answered(self, worker: Hashable) -> Mask:
        mask = np.zeros(len(self.questions), dtype=bool)
        if given := self.seen.get(worker):
            mask[list(given)] = True
        return mask

    def parse(self, worker: Hashable, question: Hashable, answer: Any) -> Response | None:
        """The response by index, or None if it is already on record."""
        index = self.net.question_index(question)
        skipped = pd.api.types.is_scalar(answer) and pd.isna(answer)
        option = None if skipped else self.net.answer_index(question, answer)
        given = self.seen.get(worker, {})
        if index in given and option in (given[index], None):
            return None
        if given.get(index) is not None:
            raise InputError(f"worker {worker!r} has already given another answer to {question!r}")
        return Response(worker, index, option)

    def record(self, response: Response) -> None:
        worker, question, answer = response
        self.seen.setdefault(worker, {})[question] = answer
        (self._skips if answer is None else self._told)[question] += 1
        self.costs[question] = self.prices[question] * (1 + self._skips[question] / self._told[question])
        self.spent += float(self.prices[question])
        self.responses.append(response)

    def frame(self) -> pd.DataFrame:
        rows = []
        for worker, index, answer in self.responses:
            question = self.questions[index]
            rows.append((worker, question, None if answer is None else self.net.options(question)[answer]))
        return pd.DataFrame(rows, columns=["worker", "question", "answer"], dtype=object)
