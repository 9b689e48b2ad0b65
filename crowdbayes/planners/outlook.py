"""A frozen copy of a belief, on which a planner imagines many futures at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from crowdbayes.models.network.checks import Floats, Ints, Mask
from crowdbayes.planners.turn import Turn

MOST_QUESTIONS = 160
MANY_HYPOTHESES, FEW_UNUSUAL = 200, 0.2
TINY = 1e-30

Policy = Callable[[int, Ints, Floats], Ints]
"""(step, the paths still going, their value of each question) -> each one's question."""


class Paths(NamedTuple):
    """Imagined futures, as steps x paths. A path that reaches the inquiry's confidence stands still."""

    confidence: Floats
    """The belief in the leader after each step."""
    cost: Floats
    answer: Ints


@dataclass(frozen=True)
class Outlook:
    """The belief over groups, and the answers to the most informative open questions.

    Imagined responses are independent given the hypothesis, as from ever new workers like this one.
    """

    weights: Floats
    """(H,)"""
    questions: Ints
    """(W,) the questions' indexes in the network, in declared order."""
    table: Floats
    """(A, H, W) P(answer | hypothesis)."""
    doubt: Floats
    """(H, W) the entropy of those answers."""
    costs: Floats
    target: float

    @classmethod
    def of(cls, turn: Turn) -> "Outlook":
        belief, questions = turn.belief, np.flatnonzero(turn.open)
        if len(questions) > MOST_QUESTIONS:
            value = (belief.information(turn.worker) / turn.costs)[questions]
            questions = np.sort(questions[np.argsort(-value, kind="stable")[:MOST_QUESTIONS]])
        support = belief.support()
        alive = np.flatnonzero(support > 1e-9 * support.max())
        table = np.moveaxis(belief.answers_to(turn.worker, questions)[alive], 2, 0).copy()
        weights = support[alive] / support[alive].sum()
        # A belief that does not sum to one can be short of the target and look past it once normalised.
        target = turn.confidence if weights.max() < turn.confidence else 1.0
        return cls(weights, questions, table, _entropy(table), turn.costs[questions], target)

    def only(self, keep: Mask) -> "Outlook":
        """The same outlook with fewer questions."""
        table, doubt = self.table[:, :, keep].copy(), self.doubt[:, keep]
        return replace(self, questions=self.questions[keep], table=table, doubt=doubt, costs=self.costs[keep])

    def values(self, beliefs: Floats) -> Floats:
        """(B, H) beliefs -> (B, W) information per unit cost."""
        if self._sparse is None:
            chances, doubt = beliefs @ self.table, beliefs @ self.doubt
        else:
            usual, unusual = self._sparse
            means = (usual[:, None] * beliefs.sum(axis=1) + unusual @ beliefs.T).clip(0)
            means = means.reshape(len(self.table) + 1, -1, len(beliefs)).transpose(0, 2, 1)
            chances, doubt = means[:-1], means[-1]
        return np.asarray((_entropy(chances) - doubt) / self.costs)

    @cached_property
    def _sparse(self) -> tuple[Floats, sparse.csr_array] | None:
        """`table` and `doubt` as what most hypotheses share and the rest, if a large key is like that."""
        if len(self.weights) < MANY_HYPOTHESES:
            return None
        columns = np.hstack([*self.table, self.doubt])
        usual = np.median(columns[:: len(columns) // 30], axis=0)
        hypothesis, column = (columns != usual).nonzero()
        if len(column) > FEW_UNUSUAL * columns.size:
            return None
        rest = columns[hypothesis, column] - usual[column]
        return usual, sparse.csr_array((rest, (column, hypothesis)), shape=columns.shape[::-1])

    def branch(self, beliefs: Floats, questions: Ints) -> tuple[Floats, Floats]:
        """Ask each of B beliefs its question: the (B, A) chance of each answer, and the (B, A, H) beliefs."""
        joint = beliefs[:, None] * self.table[:, :, questions].transpose(2, 0, 1)
        chances = joint.sum(axis=2)
        return chances, joint / np.maximum(chances, TINY)[:, :, None]

    def imagine(self, policy: Policy, draws: Floats) -> Paths:
        """Follow the policy down one path for each column of `draws`, which are uniform, steps x paths."""
        horizon, count = draws.shape
        paths = Paths(np.zeros(draws.shape), np.zeros(draws.shape), np.zeros(draws.shape, np.intp))
        going, beliefs = np.arange(count), np.tile(self.weights, (count, 1))
        for step in range(horizon):
            questions = policy(step, going, self.values(beliefs))
            chances, after = self.branch(beliefs, questions)
            answers = (chances.cumsum(axis=1)[:, :-1] < draws[step, going, None]).sum(axis=1)
            beliefs = after[np.arange(len(going)), answers]
            confidence = beliefs.max(axis=1)
            paths.confidence[step:, going] = confidence
            paths.cost[step, going], paths.answer[step, going] = self.costs[questions], answers
            going, beliefs = going[confidence < self.target], beliefs[confidence < self.target]
            if not len(going):
                break
        return paths


def _entropy(chances: Floats) -> Floats:
    """Over the first axis. This is several times faster than `scipy.special.entr`."""
    return np.asarray(-(chances * np.log(chances + TINY)).sum(axis=0))
