"""Distributions of a comparison's outcome: 1 if the left item wins, 0 if it loses, 0.5 for a tie."""

from typing import Any, ClassVar

import torch
from pyro.distributions import Binomial, TorchDistribution, constraints
from torch import Tensor
from torch.nn.functional import softplus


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
        return torch.distributions.Categorical(logits=logits).sample(sample_shape) / 2


class Wins(Binomial):  # type: ignore[misc]
    """A binomial count, scored as its separate votes: it may end in a half, and needs no factorials."""

    def log_prob(self, value: Tensor) -> Tensor:
        total: Tensor = value * self.logits - self.total_count * softplus(self.logits)
        return total
