"""The plain Bradley-Terry model."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pyro
import torch
from pyro.distributions import Distribution, LogNormal, Normal
from torch import Tensor

from crowdbayes.models.pairings import Pairings, pairings, times_shown
from crowdbayes.models.preferences.outcomes import Tournament
from crowdbayes.models.task import TaskModel
from crowdbayes.tables import Preferences

#: With this many votes on every item the prior hardly counts, and learning its spread would double the time.
PLENTY = 500


class BradleyTerry(TaskModel):
    """Bradley and Terry 1952, with every worker alike. A tie counts as half a win for each side.

    Scores have a normal prior whose spread is learned, so an item that never loses has a finite score.
    The votes on a pair are counted once and then cost no more than one vote.

        cb.fit(cb.BradleyTerry(frame)).scores
    """

    takes = Preferences
    has_ability = False

    def __init__(self, votes: Any, *, priors: Mapping[str, Distribution] | None = None) -> None:
        super().__init__(votes, priors=priors)
        self.shown = times_shown(self.table)

    def program(self, ability: Tensor) -> None:
        """P(left wins) = sigmoid(score[left] - score[right])"""
        if self.shown.min() >= PLENTY and not self.priors:
            spread = pyro.deterministic("score_spread", torch.tensor(3.0))
        else:
            spread = pyro.sample("score_spread", LogNormal(0.0, 0.7))
        with pyro.plate("items", self.table.n_items):
            score = pyro.sample("score", Normal(0.0, spread))
        pyro.sample("wins", Tournament(score, self.pairs), obs=self.wins)

    def start(self) -> dict[str, Tensor]:
        """The logit of each item's smoothed share of wins."""
        return {"score": ((self.wins + 2) / torch.as_tensor(self.shown + 4)).logit()}

    @cached_property
    def pairs(self) -> Pairings:
        return pairings(self.votes.left, self.votes.right)

    @cached_property
    def wins(self) -> Tensor:
        votes = self.votes
        on_left = torch.bincount(votes.left, votes.left_won, votes.n_items)
        return on_left + torch.bincount(votes.right, 1 - votes.left_won, votes.n_items)
