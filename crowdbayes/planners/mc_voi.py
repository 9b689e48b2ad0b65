"""MC-VOI (Kamar and Horvitz 2015), reconstructed from the BiO-HMC paper's description."""

from dataclasses import dataclass

import numpy as np

from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.planners.outlook import Outlook, Paths
from crowdbayes.planners.turn import STOP, Move, Searching, Turn


@dataclass(frozen=True)
class MCVOI(Searching):
    """Sample whole paths of responses, merge them into a partial tree, and back up the value of information.

    V(node) = max(P(the leader is right), mean of V over the paths that go on - cost). It asks the first
    question of highest value, and stops when none beats deciding now.

    To spend samples well, the true state at a path's end is summed out, paths go on by information gain, and
    the first questions share their random numbers.

    Args:
        horizon: The longest path.
        samples: Paths for each first question.
        width: How many first questions to compare.
        cost: The price of a response of unit cost, where a right answer is worth 1.
    """

    horizon: int = 30
    samples: int = 32
    width: int = 3
    cost: float = 0.001

    def choose(self, turn: Turn) -> Move:
        outlook = Outlook.of(turn)
        firsts = np.argsort(-outlook.values(outlook.weights[None])[0], kind="stable")[: self.width]
        roots = np.arange(len(firsts)).repeat(self.samples)

        def policy(step: int, going: Ints, values: Floats) -> Ints:
            return np.asarray(values.argmax(axis=1) if step else firsts[roots])

        # Evenly spread draws give each first answer its due share of the paths.
        spread = np.tile((np.arange(self.samples) + turn.rng.random()) / self.samples, (self.horizon, 1))
        draws = np.tile(turn.rng.permuted(spread, axis=1), len(firsts))
        worth = self._back_up(outlook.imagine(policy, draws), roots)
        if worth.max() <= outlook.weights.max():
            return STOP
        return int(outlook.questions[firsts[worth.argmax()]])

    def _back_up(self, paths: Paths, roots: Ints) -> Floats:
        """The value of asking each first question. Paths share a node while their answers agree."""
        nodes, options = [roots], paths.answer.max() + 1
        steps = int(paths.cost.any(axis=1).sum())
        for answers in paths.answer[: steps - 1]:
            nodes.append(np.unique(nodes[-1] * options + answers, return_inverse=True)[1])
        value = paths.confidence[steps - 1]
        for step in reversed(range(steps)):
            going_on = np.bincount(nodes[step], value - self.cost * paths.cost[step]) / np.bincount(
                nodes[step]
            )
            if step:
                value = np.maximum(paths.confidence[step - 1], going_on[nodes[step]])
        return np.asarray(going_on)
