"""Checking a fit of responses."""

from typing import Any

import numpy as np
from torch import Tensor

from crowdbayes.core.results.checking.checker import Checker
from crowdbayes.core.results.mixture import Mixture, taken_apart
from crowdbayes.models.responses.answers import Answers


@taken_apart.register
def _answers(fn: Answers, answer: Tensor) -> Mixture:
    cells = fn.cells
    care, floor = fn._care_and_floor(cells.worker, cells.question, answer[:, None])
    given = care[..., None] * cells.shows[cells.question, answer] + floor[..., None] + 1e-12
    log_prior = cells.log_prior.expand(cells.n_tasks, -1)
    return Mixture(log_prior, cells.weights[cells.asked].log(), given.log(), cells.about, cells.cell)


class ResponseChecker(Checker):
    def options(self) -> dict[Any, Any]:
        """A question has the answers that it got, and both of yes and no if it got either."""
        table = self.table
        got = np.zeros((table.n_questions, len(table.answers)), bool)
        got[table.question, table.answer] = True
        got[:, :2] = got[:, :2].any(1, keepdims=True)
        codes = np.where(got, np.arange(len(table.answers)), -1)
        return {
            name: own[table.question]
            for name, own in zip(table.answers, codes.T, strict=True)
            if own.max() >= 0
        }
