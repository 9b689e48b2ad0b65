"""Majority vote."""

from torch import Tensor

from crowdbayes.models.labels.base import LabelTask
from crowdbayes.models.labels.one_coin_votes import OneCoinVotes


class MajorityVote(LabelTask):
    """The class with the most votes.

    That is the most probable class when all workers are equally good and all classes equally likely, so
    confidence comes from that model, with the crowd's one accuracy learned from how often it agrees.

        cb.fit(cb.MajorityVote(frame)).labels
    """

    has_ability = False

    def program(self, ability: Tensor) -> None:
        """P(right) is the same for every vote, and above chance"""
        OneCoinVotes(self.typical_strength() * ability, self.votes).observe()
