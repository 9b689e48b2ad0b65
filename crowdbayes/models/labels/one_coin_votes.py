"""Votes whose errors fall evenly on the wrong classes, with each task's true label summed out."""

import math
from typing import ClassVar

import pyro
import torch
from pyro.distributions import Categorical, TorchDistribution
from torch import Size, Tensor
from torch.nn.functional import softplus

from crowdbayes.models.batch import Batch


class OneCoinVotes(TorchDistribution):  # type: ignore[misc]
    """P(a vote is right) = 1 / (1 + (K - 1) exp(-strength)), for K equally likely classes."""

    arg_constraints: ClassVar[dict[str, object]] = {}

    def __init__(self, strength: Tensor, votes: Batch) -> None:
        self.strength, self.votes = strength, votes
        self.log_wrong_classes = math.log(max(votes.n_classes - 1, 1))
        self.observed_logits = self._label_logits(votes.label)
        super().__init__(Size(), strength.shape)

    def observe(self) -> None:
        """Add the votes to the running program, and record what they say of each task's label."""
        pyro.sample("label", self, obs=self.votes.label)
        with pyro.plate("tasks", self.votes.n_tasks):
            pyro.deterministic("label_logits", self.observed_logits, event_dim=1)

    def log_prob(self, value: Tensor) -> Tensor:
        logits = self.observed_logits if value is self.votes.label else self._label_logits(value)
        all_wrong = -(softplus(self.strength - self.log_wrong_classes) + self.log_wrong_classes).sum()
        return logits.logsumexp(1).sum() + all_wrong

    def sample(self, sample_shape: tuple[int, ...] = ()) -> Tensor:
        n_classes = self.votes.n_classes
        self.truth = Categorical(logits=self._class_logits()).sample()
        right = torch.rand_like(self.strength) < torch.sigmoid(self.strength - self.log_wrong_classes)
        slip = torch.randint(1, max(n_classes, 2), right.shape)
        label: Tensor = (self.truth[self.votes.task] + slip * ~right) % n_classes
        return label

    def _class_logits(self) -> Tensor:
        gold, n_classes = self.votes.gold[:, None], self.votes.n_classes
        ruled_out = (gold >= 0) & (gold != torch.arange(n_classes))
        return torch.where(ruled_out, -1e6, -math.log(n_classes))

    def _label_logits(self, label: Tensor) -> Tensor:
        prior = self._class_logits()
        cell = self.votes.task * self.votes.n_classes + label
        return prior.flatten().index_add(0, cell, self.strength).view_as(prior)
