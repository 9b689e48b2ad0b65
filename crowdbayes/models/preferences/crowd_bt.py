"""Bradley-Terry with a chance that each worker reports the opposite."""

import pyro
from pyro.distributions import Bernoulli, Logistic
from torch import Tensor

from crowdbayes.models.preferences.base import PreferenceTask


class CrowdBT(PreferenceTask):
    """Chen et al. 2013, as Eq. 2 of the composite tasks paper. A tie counts as half a win for each side.

    Every item wins once and loses once against a virtual item of score 0. That term, sigmoid(score) *
    sigmoid(-score), is the logistic density, so it is written as the scores' prior.

        cb.fit(cb.CrowdBT(frame)).scores
    """

    mirror = ("score", "bend")

    def program(self, ability: Tensor) -> None:
        """P(left wins) = r q + (1 - r)(1 - q), r = sigmoid(2 ability), q = sigmoid(score gap)"""
        votes, centre = self.votes, self.score_centre()
        with pyro.plate("items", votes.n_items):
            score = pyro.sample("score", Logistic(centre, 1.0))
        with pyro.plate("votes", len(votes)):
            left_better = (score.index_select(0, votes.left) - score.index_select(0, votes.right)).sigmoid()
            lead = ability.tanh().index_select(0, votes.worker) * (left_better - 0.5)  # tanh is 2 r - 1
            pyro.sample("left_won", Bernoulli(logits=(0.5 + lead).logit(1e-15)), obs=votes.left_won)
