"""Checking a fit of preferences: sides, ties and cycles."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from torch import Tensor

from crowdbayes.core.results.checking.checker import Checker
from crowdbayes.core.results.checking.statistics import Check, Crowd, by_worker, of_agreement
from crowdbayes.core.results.graphs import Triangles
from crowdbayes.core.results.mixture import taken_apart
from crowdbayes.models.preferences.outcomes import Tournament, Win


@taken_apart.register
def _tournament(fn: Tournament, left_won: Tensor) -> Tensor:
    gap = fn.score[fn.pairs.left] - fn.score[fn.pairs.right]
    log_prob: Tensor = Win(logits=gap[fn.pairs.of]).log_prob(left_won)
    return log_prob


class PreferenceChecker(Checker):
    @property
    def question(self) -> list[str]:
        return ["left", "right"]

    def options(self) -> dict[Any, Any]:
        """A model that counts a tie as half a win gives it no chance of its own."""
        decided = self.chance_of_a_winner(self.replay.posterior.mode, np.zeros(len(self.table)))
        return {"left": 1.0, "right": 0.0} | ({} if np.allclose(decided, 1) else {"tie": 0.5})

    def chance_of_a_winner(self, draw: Any, weight: np.ndarray) -> np.ndarray:
        """In each vote that has no `weight`."""
        table = self.table
        sides = (table.replace(left_won=np.where(weight, table.left_won, won)) for won in (0.0, 1.0))
        return np.asarray(np.exp([self.replay.on(side).by_vote(draw, weight) for side in sides]).sum(0))

    def checks(self, crowd: Crowd) -> Iterator[Check]:
        yield from of_agreement(crowd)
        if self.table.has_sides:
            yield Check("side bias", lambda votes: votes.table.left_won.mean())
            everyone = np.ones(len(self.table), bool)
            yield from by_worker("workers' sides", crowd, everyone, lambda votes: votes.table.left_won)
        if (self.table.left_won == 0.5).any():
            yield Check("ties", lambda votes: np.mean(votes.table.left_won == 0.5))
        if triangles := Triangles(self.table):
            yield Check("cycles", lambda votes: _cycles(triangles.sides(votes.table.left_won - 0.5, -1)))


def _cycles(sides: np.ndarray) -> float:
    """The share of triangles in which each item beats the next."""
    return float(np.mean(abs(sides.sum(0)) == 3))
