"""Distributions of a comparison's outcome: 1 if the left item wins, 0 if it loses, 0.5 for a tie."""

from typing import Any, ClassVar

import torch
from pyro.distributions import TorchDistribution, constraints
from torch import Tensor

from crowdbayes.core.tensors.pairings import Pairings


class Davidson(TorchDistribution):  # type: ignore[misc]
    """win : loss : tie = exp(margin / 2) : exp(-margin / 2) : exp(tie), after Davidson 1970.

    Among the votes that are not ties, the left item wins with probability sigmoid(margin).
    """

    arg_constraints: ClassVar[dict[str, Any]] = {}
    support = constraints.unit_interval

    def __init__(self, margin: Tensor, tie: Tensor) -> None:
        self.margin, self.tie = margin, tie
        super().__init__(margin.shape)

    def log_prob(self, value: Tensor) -> Tensor:
        half = (self.margin / 2).exp()
        chosen = torch.where(value == 0.5, self.tie, (value - 0.5) * self.margin)
        return chosen - (half + half.reciprocal() + self.tie.exp()).log()

    def sample(self, sample_shape: tuple[int, ...] = ()) -> Tensor:
        logits = torch.stack([-self.margin / 2, self.tie, self.margin / 2], -1)
        outcome: Tensor = torch.distributions.Categorical(logits=logits).sample(sample_shape)
        return outcome / 2


class Tournament(TorchDistribution):  # type: ignore[misc]
    """All the votes on these pairs, each won with odds exp(score[left]) : exp(score[right]).

    A draw is one outcome for each vote. `log_prob` takes each item's total wins, which is all that the
    likelihood needs of the outcomes, and so costs one logarithm for each distinct pair.
    """

    arg_constraints: ClassVar[dict[str, Any]] = {}
    support = constraints.independent(constraints.nonnegative, 1)

    def __init__(self, score: Tensor, pairs: Pairings) -> None:
        self.score, self.pairs = score, pairs
        super().__init__(event_shape=score.shape)

    def log_prob(self, value: Tensor) -> Tensor:
        strength, pairs = self.score.exp(), self.pairs
        both = strength.index_select(0, pairs.left) + strength.index_select(0, pairs.right)
        return value @ self.score - pairs.votes @ both.log()

    def sample(self, sample_shape: tuple[int, ...] = ()) -> Tensor:
        left_wins = (self.score[self.pairs.left] - self.score[self.pairs.right]).sigmoid()[self.pairs.of]
        return left_wins.expand(*sample_shape, -1).bernoulli()
