"""GLAD: labels from workers of varying ability on tasks of varying easiness."""

import pyro
from pyro.distributions import Normal
from torch import Tensor

from crowdbayes.core.tensors.shapes import gather
from crowdbayes.models.labels.base import LabelTask
from crowdbayes.models.labels.one_coin_votes import OneCoinVotes


class GLAD(LabelTask):
    """Whitehill et al. 2009, as Eq. 1 of the composite tasks paper with the true label summed out.

    Each task has an easiness, with log easiness ~ Normal(0, 0.5), and the classes are equally likely.

        cb.fit(cb.GLAD(frame)).site("log_easiness")
    """

    mirror = ()

    def program(self, ability: Tensor) -> None:
        """P(right) = 1 / (1 + (K - 1) exp(-ability * easiness))"""
        votes = self.votes
        strength = ability * self.typical_strength()
        with pyro.plate("tasks", votes.n_tasks):
            easiness = pyro.sample("log_easiness", Normal(0.0, 0.5)).exp()
        by_vote = gather(strength, votes.worker) * gather(easiness, votes.task)
        OneCoinVotes(by_vote, votes, rows="vote").observe()
