"""A batch's likelihood taken apart, so that any vote can be predicted from any of the others."""

from dataclasses import dataclass
from functools import singledispatch
from typing import Any

import torch
from torch import Tensor

#: The log of a chance that is next to none, and can still be taken out of a sum again.
FLOOR = -700.0


@dataclass(frozen=True)
class Mixture:
    """Votes that are independent given the hidden state of their task, and the hidden trait of their cell.

    A state is a class, say. A cell is a task's votes on one question, and most models have one trait.
    """

    log_prior: Tensor  # tasks x states
    log_traits: Tensor  # cells x states x traits
    log_given: Tensor  # votes x states x traits; any of these three may have one state for all
    task: Tensor  # of each cell
    cell: Tensor  # of each vote

    @classmethod
    def of(cls, task: Tensor, log_prior: Tensor, log_given: Tensor) -> "Mixture":
        """With no traits: `log_given` is votes x states, and `task` is each vote's."""
        count = len(log_prior)
        given = log_given.clamp(min=FLOOR)[..., None] if log_given.shape[1] > 1 else log_given[..., None]
        return cls(log_prior, torch.zeros(count, 1, 1), given, torch.arange(count), task.long())

    def by_task(self) -> Tensor:
        """The log probability of each task's votes."""
        return self._by_state(self._by_trait(self.log_given).logsumexp(-1)).logsumexp(-1)

    def by_vote(self, weight: Tensor) -> Tensor:
        """The log probability of each vote given the others, of which each counts for its `weight`."""
        if self.log_prior.shape[1] == self.log_given.shape[2] == 1:
            return self.log_given.flatten()
        return (self.belief(weight, own=False) + self.log_given).flatten(1).logsumexp(-1)

    def belief(self, weight: Tensor, own: bool) -> Tensor:
        """Votes x states x traits, in logs: what the votes show, with or without the row's `own`."""
        evidence = weight[:, None, None] * self.log_given
        by_trait = self._by_trait(evidence)
        by_cell = by_trait.logsumexp(-1)
        elsewhere = self._by_state(by_cell)[self.task] - by_cell
        joint = (elsewhere[..., None] + by_trait)[self.cell] - (0 if own else evidence)
        return joint.flatten(1).log_softmax(-1).view(joint.shape)

    def _by_trait(self, evidence: Tensor) -> Tensor:
        total = evidence.new_zeros(len(self.task), *evidence.shape[1:]).index_add_(0, self.cell, evidence)
        return total + self.log_traits

    def _by_state(self, by_cell: Tensor) -> Tensor:
        total = by_cell.new_zeros(len(self.log_prior), by_cell.shape[1]).index_add_(0, self.task, by_cell)
        return total + self.log_prior


@singledispatch
def taken_apart(distribution: Any, value: Tensor) -> Mixture | Tensor:
    """An observed site as a mixture, or as independent log probabilities.

    A kind registers each of its distributions that takes all the votes as one event.
    """
    log_prob: Tensor = distribution.log_prob(value)
    return log_prob
