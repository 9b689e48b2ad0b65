"""The contract between a belief and the planners that read it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence

import numpy as np
from scipy.special import entr

from crowdbayes.models.network.checks import Floats, Ints, Mask

PATIENCE = 10


class Belief(ABC):
    """A belief over H hypotheses about one item, moved by answers to M questions of at most A options.

    Questions and answers are indexes; for a yes/no question, 0 is no and 1 is yes. A `worker` is the user's
    own id, or None for a newcomer. Only `update` changes a belief.
    """

    hypotheses: Sequence[Hashable]
    """(H,) names: the network's candidates, then any others, such as "none of these"."""

    groups: Ints
    """(H,) for each hypothesis, the first one that no question separates from it."""

    options: Sequence[Sequence[Hashable]]
    """(M,) each question's answers, in index order."""

    @property
    @abstractmethod
    def probabilities(self) -> Floats:
        """(H,) the belief in each hypothesis."""

    @abstractmethod
    def update(self, worker: Hashable, question: int, answer: int) -> None:
        """Take in one response. An impossible one raises `InputError` and changes nothing."""

    @abstractmethod
    def answers(self, worker: Hashable) -> Floats:
        """(H, M, A) P(the worker's answer | hypothesis, responses so far). Callers must not write to it."""

    def answers_to(self, worker: Hashable, questions: Ints) -> Floats:
        """(H, W, A) `answers` to these questions alone, which a belief may have a quicker way to."""
        return self.answers(worker)[:, questions]

    def askable(self, worker: Hashable) -> Mask:
        """(M,) which questions make sense for this worker now."""
        return np.ones(len(self.options), dtype=bool)

    def least_gain(self) -> float:
        """The information, in nats, below which asking on is not worth it."""
        return 0.0

    def support(self) -> Floats:
        """(H,) the belief in each group, held by its first member. An inquiry stops on the largest."""
        return np.bincount(self.groups, self.probabilities, minlength=len(self.groups)).astype(float)

    def retraced(self, supports: Sequence[Floats]) -> Floats:
        """(updates + 1, H) the `support` at the start and after each update, given what it was at the time.

        Only a belief whose hypotheses change has to work it out again, for those that it has now.
        """
        return np.array(supports)

    def chances(self, worker: Hashable) -> Floats:
        """(M, A) P(the worker's answer | responses so far)."""
        weights = self.probabilities
        return np.tensordot(weights / weights.sum(), self.answers(worker), axes=1)

    def chance_of_yes(self, worker: Hashable) -> Floats:
        """(M,) the belief in a yes; for a choice, in any option but the first."""
        return 1 - self.chances(worker)[:, 0]

    def information(self, worker: Hashable) -> Floats:
        """(M,) the mutual information, in nats, between the hypothesis and the worker's answer."""
        weights = self.probabilities
        doubt_left = (weights / weights.sum()) @ entr(self.answers(worker)).sum(axis=2)
        return np.asarray(entr(self.chances(worker)).sum(axis=1) - doubt_left)

    def name(self, group: int) -> Hashable:
        """A hypothesis's name, or a tuple of names where no question separates several."""
        members = tuple(dict.fromkeys(self.hypotheses[int(k)] for k in np.flatnonzero(self.groups == group)))
        return members[0] if len(members) == 1 else members

    def by_candidate(self) -> dict[Hashable, float]:
        """What a user is shown: the belief in each candidate."""
        return dict(zip(self.hypotheses, self.probabilities.tolist(), strict=True))


def hopeless_gain(doubt: float, first_need: float) -> float:
    """Some items that depart from the key can never be decided, so asking ends at a gain as low as this.

    An item's *need* is its doubt over the best gain on offer. It may grow to `PATIENCE` times the first.
    """
    return doubt / (PATIENCE * first_need)
