"""Limited lookahead: expectimax to a fixed depth. A reconstruction of the BiO-HMC paper's baseline."""

from dataclasses import dataclass

import numpy as np

from crowdbayes.models.network.checks import Floats
from crowdbayes.planners.outlook import Outlook
from crowdbayes.planners.turn import Move, Searching, Turn


@dataclass(frozen=True)
class Lookahead(Searching):
    """Choose the question that starts the best plan of `depth` questions, each chosen after an answer.

    A plan is worth the information per unit cost of its steps, which guides far better at a short depth than
    the belief in the leader. It has no stopping rule of its own.

    Args:
        depth: How many responses to look ahead. At 1 this is `InformationGain`.
        width: How many of the best-looking questions to expand at each node; the last step weighs them all.
    """

    depth: int = 2
    width: int = 16

    def choose(self, turn: Turn) -> Move:
        outlook = Outlook.of(turn)
        values = np.full(len(turn.open), -np.inf)
        values[outlook.questions] = self._plans(outlook, outlook.weights[None], self.depth)[0]
        return turn.best(values)

    def _plans(self, outlook: Outlook, beliefs: Floats, depth: int) -> Floats:
        """(B, H) beliefs -> (B, W) the worth of the best plan that starts with each question."""
        now = outlook.values(beliefs)
        if depth == 1:
            return now
        tried = np.argsort(-now, axis=1, kind="stable")[:, : self.width]
        chances, after = outlook.branch(beliefs.repeat(tried.shape[1], axis=0), tried.ravel())
        best = self._plans(outlook, after.reshape(chances.size, -1), depth - 1).max(axis=1)
        later = (chances * best.reshape(chances.shape)).sum(axis=1).reshape(tried.shape)
        # Two orders of the same questions tie; the one that learns more first may stop sooner.
        now[np.arange(len(now))[:, None], tried] += (1 - 1e-6) * later
        return now
