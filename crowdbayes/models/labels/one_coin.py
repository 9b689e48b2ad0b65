"""The one-coin model: each worker is right with a probability of their own."""

from torch import Tensor

from crowdbayes.models.labels.base import LabelTask
from crowdbayes.models.labels.one_coin_votes import OneCoinVotes


class OneCoin(LabelTask):
    """Dawid-Skene with one number for each worker, whose errors fall evenly on the wrong classes.

    cb.fit(cb.OneCoin(frame)).workers
    """

    mirror = ("prevalence",)

    def program(self, ability: Tensor) -> None:
        """P(right) = 1 / (1 + (K - 1) exp(-ability))"""
        strength = ability * self.typical_strength()
        OneCoinVotes(strength, self.votes, self.prevalence()).observe()
