"""The plain Bradley-Terry model."""

from functools import cached_property

import pyro
import torch
from pyro.distributions import LogNormal, Normal
from torch import Tensor

from crowdbayes.models.pairings import Pairings, pairings
from crowdbayes.models.preferences.outcomes import Wins
from crowdbayes.models.task import TaskModel
from crowdbayes.tables import Preferences, Votes


class BradleyTerry(TaskModel):
    """Bradley and Terry 1952, with every worker alike. A tie counts as half a win for each side.

    Scores have a normal prior whose spread is learned, so an item that never loses has a finite score.
    The votes on a pair are counted once and then cost no more than one vote.

        cb.fit(cb.BradleyTerry(frame)).scores
    """

    takes = Preferences
    has_ability = False

    def program(self, ability: Tensor) -> None:
        """P(left wins) = sigmoid(score[left] - score[right])"""
        pairs = self.pairs
        spread = pyro.sample("score_spread", LogNormal(0.0, 0.7))
        with pyro.plate("items", self.table.n_items):
            score = pyro.sample("score", Normal(0.0, spread))
        with pyro.plate("votes", len(pairs.votes)):
            margin = score.gather(0, pairs.left) - score.gather(0, pairs.right)
            pyro.sample("left_won", Wins(pairs.votes, logits=margin), obs=self.wins)

    @cached_property
    def pairs(self) -> Pairings:
        return pairings(self.votes.left, self.votes.right)

    @cached_property
    def wins(self) -> Tensor:
        return torch.bincount(self.pairs.of, self.votes.left_won)

    def with_outcome(self, drawn: Tensor) -> Votes:
        """Deal each pair's drawn wins to its votes, in a random order."""
        pairs = self.pairs
        turn = (pairs.of + torch.rand(len(pairs.of))).argsort() - (pairs.votes.cumsum(0) - pairs.votes)[
            pairs.of
        ]
        return super().with_outcome(turn < drawn[pairs.of])
