"""BiO-HMC (Pan et al. 2026): rank questions by learned value preferences."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from crowdbayes.inference.beliefs.belief import Belief
from crowdbayes.inference.beliefs.gradient import GradientBelief
from crowdbayes.models.network.checks import Floats
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.planners.turn import STOP, Move, Turn
from crowdbayes.planners.value_preferences import value_gradient


@dataclass
class _Ranking:
    values: Floats
    said: Floats
    """No and yes x workers x questions: 1 where the worker gave that answer."""
    rows: dict[Hashable, int] = field(default_factory=dict)
    seen: int = 0


@dataclass(frozen=True)
class ValueRanker:
    """The inner level of Algorithm 1: ask each worker every question, in order of learned value.

    A worker's yes to i and no to j is a preference for i. After each response the values take one gradient
    step (Eq. 8) on the likelihood of all workers' preferences. It runs on the inquiry's belief.

    Args:
        step: The step size for question values.
        penalty: The weight of the L2 penalty on them (rho).
    """

    step: float = 0.01
    penalty: float = 0.1

    def choose(self, turn: Turn) -> Move:
        count = len(turn.open)
        if "ranking" not in turn.memory:
            turn.memory["ranking"] = _Ranking(np.full(count, 1 / count), np.zeros((2, 0, count)))
        ranking: _Ranking = turn.memory["ranking"]
        beta = turn.belief.chance_of_yes(turn.worker)
        for worker, question, answer in turn.responses[ranking.seen :]:
            if answer is None:
                continue
            if worker not in ranking.rows:
                ranking.rows[worker] = len(ranking.rows)
                ranking.said = np.pad(ranking.said, ((0, 0), (0, 1), (0, 0)))
            ranking.said[min(answer, 1), ranking.rows[worker], question] = 1
            no, yes = ranking.said
            ranking.values += self.step * value_gradient(ranking.values, beta, yes, no, self.penalty)
        ranking.seen = len(turn.responses)
        return turn.best(ranking.values, among=turn.due)


@dataclass(frozen=True)
class BiOHMC(ValueRanker):
    """Algorithm 1 whole: the value ranker, on the paper's gradient belief unless the inquiry names another.

    The belief's options are those of `GradientBelief`, whose confidence is not the chance of being right.
    The inquiry's `confidence` is the paper's lambda, and `rounds` its N: the algorithm gives up after
    that many workers' worth of responses.

        cb.Inquiry(net, planner=cb.planners.BiOHMC(rounds=30))
    """

    prior_step: float = 0.01
    link_step: float = 0.02
    newest_only: bool = False
    leak: float = 0.01
    rounds: int = 200

    def choose(self, turn: Turn) -> Move:
        return STOP if len(turn.responses) >= self.rounds * len(turn.open) else super().choose(turn)

    def start_belief(self, net: NoisyOR, noise: float | None) -> Belief:
        return GradientBelief(net, noise, self.prior_step, self.link_step, self.newest_only, self.leak)
