"""The plain Bradley-Terry model."""

from functools import cached_property

import numpy as np
import pyro
import torch
from pyro.distributions import LogNormal, Normal
from torch import Tensor

from crowdbayes.core.tensors.pairings import Pairings, pairings
from crowdbayes.models.preferences.base import PreferenceTask
from crowdbayes.models.preferences.outcomes import Tournament

#: With this many votes on every item the prior hardly counts, and learning its spread would double the time.
PLENTY = 500


class BradleyTerry(PreferenceTask):
    """Bradley and Terry 1952, with every worker alike. A tie counts as half a win for each side.

    Scores have a normal prior whose spread is learned, so an item that never loses has a finite score.
    The votes on a pair are counted once and then cost no more than one vote.

        cb.fit(cb.BradleyTerry(frame)).scores
    """

    has_ability = False

    def form(self) -> str:
        return super().form() + ", with the scores' spread fixed at 3" * self._has_plenty

    def program(self, ability: Tensor) -> None:
        """P(left wins) = sigmoid(score[left] - score[right])"""
        if self._has_plenty:
            spread = pyro.deterministic("score_spread", torch.tensor(3.0), event_dim=0)
        else:
            spread = pyro.sample("score_spread", LogNormal(0.0, 0.7))
        centre = self.score_centre()
        with pyro.plate("items", self.table.n_items):
            score = pyro.sample("score", Normal(centre, spread))
        pyro.sample("left_won", Tournament(score, self.pairs, self.wins), obs=self.votes.left_won)

    @property
    def _has_plenty(self) -> bool:
        return bool(self.shown.min() >= PLENTY) and not self.priors

    def _bends(self) -> np.ndarray:
        return np.zeros((self.table.n_items, 0)) if self._has_plenty else super()._bends()

    @cached_property
    def pairs(self) -> Pairings:
        return pairings(self.votes.left, self.votes.right)
