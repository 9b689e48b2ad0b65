"""The default planner."""

from dataclasses import dataclass

import numpy as np

from crowdbayes.planners.turn import STOP, Move, Turn


@dataclass(frozen=True)
class InformationGain:
    """Ask the question with the most information per unit cost: argmax I(candidate; answer) / cost.

    Args:
        repeat: When the best question is one that this worker has answered, keep it for the next worker.
            With False, each worker is asked everything, which needs fewer workers and more responses.
        least: End the inquiry when no question offers this many nats.
    """

    repeat: bool = True
    least: float = 1e-4

    def choose(self, turn: Turn) -> Move:
        gain, least = turn.belief.information(turn.worker), max(self.least, turn.belief.least_gain())
        if not np.count_nonzero(gain[turn.open] >= least):
            # This worker has nothing to add, but a newcomer may.
            newcomers = turn.belief.information(None)[turn.open | turn.answered]
            if newcomers.max() < least:
                return STOP
            no_newcomer = (turn.answered & ~turn.open).any()
            if not no_newcomer or gain[turn.open].max() < self.least:
                return None
        return turn.best(gain / turn.costs, among=turn.open if self.repeat else turn.fresh)
