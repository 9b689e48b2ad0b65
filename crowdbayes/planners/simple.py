"""The BiO-HMC paper's three simple orders. Each worker is asked every question."""

from dataclasses import dataclass

import numpy as np

from crowdbayes.planners.turn import Move, Turn


@dataclass(frozen=True)
class Natural:
    """Questions in the order declared."""

    def choose(self, turn: Turn) -> Move:
        return turn.best(-np.arange(len(turn.open), dtype=float), among=turn.due)


@dataclass(frozen=True)
class Random:
    """A new shuffle for each worker."""

    def choose(self, turn: Turn) -> Move:
        return turn.best(turn.rng.random(len(turn.open)), among=turn.due)


@dataclass(frozen=True)
class Greedy:
    """The question most believed to get a yes."""

    def choose(self, turn: Turn) -> Move:
        return turn.best(turn.belief.chance_of_yes(turn.worker), among=turn.due)
