"""Bradley-Terry with a chance that each worker reports the opposite."""

from typing import Any

import numpy as np
import pyro
import torch
from pyro.distributions import Logistic
from torch import Tensor

from crowdbayes.core.tensors.shapes import gather
from crowdbayes.models.preferences.base import PreferenceTask
from crowdbayes.models.preferences.outcomes import Win


class CrowdBT(PreferenceTask):
    """Chen et al. 2013, as Eq. 2 of the composite tasks paper. A tie counts as half a win for each side.

    Every item wins once and loses once against a virtual item of score 0. That term, sigmoid(score) *
    sigmoid(-score), is the logistic density, so it is written as the scores' prior.

        cb.fit(cb.CrowdBT(frame)).scores
    """

    mirror = ("score", "bend")

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(site for site in super().outputs if site != "score_spread")

    def program(self, ability: Tensor) -> None:
        """P(left wins) = r q + (1 - r)(1 - q), r = sigmoid(2 ability), q = sigmoid(score gap)"""
        votes, centre = self.votes, self.score_centre()
        with pyro.plate("items", votes.n_items):
            score = pyro.sample("score", Logistic(centre, 1.0))
        with pyro.plate("votes", len(votes)):
            left_better = (gather(score, votes.left) - gather(score, votes.right)).sigmoid()
            lead = gather(ability.tanh(), votes.worker) * (left_better - 0.5)  # tanh is 2 r - 1
            pyro.sample("left_won", Win(logits=(0.5 + lead).logit(torch.finfo().eps)), obs=votes.left_won)

    @staticmethod
    def slope(ability: Any, gap: np.ndarray) -> np.ndarray:
        """Of a vote's logit in its gap. It is no constant: a wide gap hardly makes a poor worker surer."""
        reliability, lead = np.tanh(ability), np.tanh(gap / 2)
        return np.asarray(reliability * (1 - lead**2) / (1 - (reliability * lead) ** 2 + 1e-12))
