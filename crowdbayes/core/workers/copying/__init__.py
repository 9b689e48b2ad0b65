"""Workers who copy one another, and so count as one voice.

Agreement alone accuses no one, since experts agree too. A ring is a group that agrees far more than its
members agree with others, whose answers the rest of the crowd often overrules, and that agrees even then.
"""

from dataclasses import astuple, dataclass, replace

import numpy as np

from crowdbayes.core.workers.copying.suspects import suspects
from crowdbayes.core.workers.copying.trial import ALWAYS, trial
from crowdbayes.models.preferences.votes import Preferences
from crowdbayes.tables.choices import Choices, choices, joint
from crowdbayes.tables.votes import Votes


@dataclass(frozen=True)
class Rings:
    """One entry for each worker."""

    #: The ring's number, or -1.
    ring: np.ndarray
    #: The questions on which the others overruled a fellow member, and those where the worker joined in.
    overruled: np.ndarray
    shared: np.ndarray
    #: Whether a member is so like the others as to be accused of copying, or only ever gives one answer.
    copies: np.ndarray
    constant: np.ndarray

    @classmethod
    def none(cls, n_workers: int) -> "Rings":
        return cls(np.full(n_workers, -1), *np.zeros((2, n_workers), int), *np.zeros((2, n_workers), bool))

    @classmethod
    def of(cls, table: Votes) -> "Rings":
        rings, votes = cls.none(table.n_workers), choices(table)
        if isinstance(table, Preferences):
            votes = votes.take(_are_comparable(table, votes))
        for number, group in enumerate(suspects(votes, table.n_workers)):
            members, *found = trial(votes, group, rings.ring, not isinstance(table, Preferences))
            for column, values in zip(vars(rings).values(), (number, *found), strict=True):
                column[members] = values
        return rings

    def after(self, earlier: "Rings", known: np.ndarray) -> "Rings":
        """These rings, and the members of earlier ones. `known` is each worker's earlier position, or -1."""
        again = (known >= 0) & (earlier.ring[known] >= 0)
        old = replace(earlier, ring=earlier.ring + self.ring.max() + 1)
        return Rings(
            *(np.where(again, x[known], y) for x, y in zip(astuple(old), astuple(self), strict=True))
        )

    def voice(self, table: Votes) -> np.ndarray:
        """Each vote's weight: the members of a ring share one vote on each question.

        Those who only ever give one answer have none.
        """
        if (self.ring < 0).all():
            return np.broadcast_to(1.0, len(table))
        rows = np.flatnonzero(self.ring[table.worker] >= 0)
        worker = table.worker[rows]
        turn = joint(choices(table).question[rows], self.ring[worker])
        own = joint(turn, worker)
        voice = np.ones(len(table))
        voice[rows] = ~self.constant[worker] / np.bincount(turn, 1 / np.bincount(own)[own])[turn]
        return voice


def _are_comparable(table: Preferences, votes: Choices) -> np.ndarray:
    """Not repeats of a pair, which match no one else's, nor the votes of those who always pick one side."""
    asked = joint(votes.question, votes.worker)
    lean = abs(np.bincount(table.worker, table.left_won - 0.5)) / np.bincount(table.worker).clip(min=1)
    return np.asarray(
        (np.bincount(asked)[asked] == 1) & ((lean < ALWAYS - 0.5)[table.worker] | (not table.has_sides))
    )
