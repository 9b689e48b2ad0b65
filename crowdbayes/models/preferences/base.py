"""What the models for preferences share."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pyro
import torch
from pyro.distributions import Distribution, Normal
from torch import Tensor

from crowdbayes.core.task import TaskModel
from crowdbayes.core.tensors.shapes import as_tensor, dot
from crowdbayes.models.preferences.bottlenecks import bends, meetings
from crowdbayes.models.preferences.votes import Preferences
from crowdbayes.tables.pairs import times_shown


class PreferenceTask(TaskModel[Preferences]):
    """A model of comparisons that gives each item a "score"."""

    takes = Preferences
    particular = ("bend",)

    def __init__(self, votes: Any, *, priors: Mapping[str, Distribution] | None = None) -> None:
        super().__init__(votes, priors=priors)
        self.shown = times_shown(self.table)
        self.bends = self._bends()

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("score", "score_spread", *["bend"] * bool(self.bends.size))

    def form(self) -> str:
        bends = f", with a wide prior along {self.bends.shape[1]} bends of the ranking"
        return super().form() + bends * bool(self.bends.size)

    def _bends(self) -> np.ndarray:
        return bends(self.table)

    def score_centre(self) -> Tensor:
        """The prior mean of each score: zero, unless the design has bottlenecks, as a ladder has."""
        if not self.bends.size:
            return torch.zeros(())
        with pyro.plate("bends", self.bends.shape[1]):
            bend: Tensor = pyro.sample("bend", Normal(0.0, 1.0))
        return dot(as_tensor(self.bends), bend)

    def start(self) -> dict[str, Tensor]:
        """Each item's smoothed log odds of winning, and a Newton step along the slow bends."""
        start = {"score": ((self._observed_wins + 2) / torch.as_tensor(self.shown + 4)).logit()}
        if not self.bends.size:
            return start
        across = self.bends.T @ (meetings(self.table) @ self.bends)
        curvature = (self.bends.T * self.shown @ self.bends - across - across.T) / 4 + np.eye(len(across))
        bend = np.linalg.solve(curvature, self.bends.T @ self.table.lead)
        return {"score": start["score"] + torch.as_tensor(self.bends @ bend), "bend": torch.as_tensor(bend)}

    def wins(self, left_won: Tensor) -> Tensor:
        """Each item's total. That of the observed votes is counted once."""
        return self._observed_wins if left_won is self.votes.left_won else self._counted(left_won)

    @cached_property
    def _observed_wins(self) -> Tensor:
        return self._counted(self.votes.left_won)

    def _counted(self, left_won: Tensor) -> Tensor:
        votes = self.votes
        on_left = torch.bincount(votes.left, left_won, votes.n_items)
        return on_left + torch.bincount(votes.right, 1 - left_won, votes.n_items)
