"""What the models for preferences share."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import torch
from pyro.distributions import Distribution
from torch import Tensor

from crowdbayes.models.pairings import times_shown
from crowdbayes.models.task import TaskModel
from crowdbayes.tables import Preferences


class PreferenceTask(TaskModel):
    """A model of comparisons that gives each item a "score"."""

    takes = Preferences

    def __init__(self, votes: Any, *, priors: Mapping[str, Distribution] | None = None) -> None:
        super().__init__(votes, priors=priors)
        self.shown = times_shown(self.table)

    def start(self) -> dict[str, Tensor]:
        """The logit of each item's smoothed share of wins."""
        return {"score": ((self.wins + 2) / torch.as_tensor(self.shown + 4)).logit()}

    @cached_property
    def wins(self) -> Tensor:
        votes = self.votes
        on_left = torch.bincount(votes.left, votes.left_won, votes.n_items)
        return on_left + torch.bincount(votes.right, 1 - votes.left_won, votes.n_items)
