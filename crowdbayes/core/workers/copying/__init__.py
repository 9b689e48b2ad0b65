"""Workers who copy one another, and so count as one voice.

Agreement alone accuses no one, since experts agree too. A ring is a group that agrees far more than its
members agree with others, whose answers the rest of the crowd often overrules, and that agrees even then.
"""

from dataclasses import astuple, dataclass, replace

import numpy as np

from crowdbayes.core.workers.copying.suspects import suspects
from crowdbayes.core.workers.copying.trial import trial
from crowdbayes.tables.choices import joint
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
        rings, votes = cls.none(table.n_workers), table.comparable(table.choices())
        for number, group in enumerate(suspects(votes, table.n_workers)):
            members, *found = trial(votes, group, rings.ring, table.has_classes)
            for column, values in zip(vars(rings).values(), (number, *found), strict=True):
                column[members] = values
        return rings

    def __str__(self) -> str:
        copiers = np.count_nonzero((self.ring >= 0) & ~self.constant)
        return f"{copiers:,} workers share their mistakes, so each group of them counts as one voice" * bool(
            copiers
        )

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
        turn = joint(table.choices().question[rows], self.ring[worker])
        own = joint(turn, worker)
        voice = np.ones(len(table))
        voice[rows] = ~self.constant[worker] / np.bincount(turn, 1 / np.bincount(own)[own])[turn]
        return voice
