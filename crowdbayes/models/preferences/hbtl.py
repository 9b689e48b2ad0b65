"""Bradley-Terry with a slope for each worker."""

import pyro
from pyro.distributions import LogNormal, Normal
from torch import Tensor

from crowdbayes.core.tensors.shapes import gather
from crowdbayes.models.preferences.base import PreferenceTask
from crowdbayes.models.preferences.outcomes import Win


class HBTL(PreferenceTask):
    """Jin et al. 2020, as Eq. 3 of the composite tasks paper. A tie counts as half a win for each side.

    cb.fit(cb.HBTL(frame)).scores
    """

    mirror = ("score", "bend")

    def program(self, ability: Tensor) -> None:
        """P(left wins) = sigmoid(ability * (score[left] - score[right]))"""
        votes = self.votes
        centre, spread = self.score_centre(), pyro.sample("score_spread", LogNormal(0.0, 0.7))
        with pyro.plate("items", votes.n_items):
            score = pyro.sample("score", Normal(centre, spread))
        with pyro.plate("votes", len(votes)):
            gap = gather(score, votes.left) - gather(score, votes.right)
            pyro.sample("left_won", Win(logits=gather(ability, votes.worker) * gap), obs=votes.left_won)
