"""GLAD: labels from workers of varying ability on tasks of varying easiness."""

import pyro
from pyro.distributions import Normal
from torch import Tensor

from crowdbayes.models.labels.one_coin_votes import OneCoinVotes
from crowdbayes.models.task import TaskModel
from crowdbayes.tables import Labels


class GLAD(TaskModel):
    """Whitehill et al. 2009, as Eq. 1 of the composite tasks paper with the true label summed out.

    cb.fit(cb.GLAD(frame)).labels
    """

    takes = Labels
    mirror = ()

    def program(self, ability: Tensor) -> None:
        """P(right) = 1 / (1 + (K - 1) exp(-ability * easiness))"""
        votes = self.votes
        level = pyro.sample("level", Normal(0.0, 1.0))
        with pyro.plate("tasks", votes.n_tasks):
            easiness = (level + pyro.sample("log_easiness", Normal(0.0, 0.5))).exp()
        OneCoinVotes(ability.gather(0, votes.worker) * easiness.gather(0, votes.task), votes).observe()
