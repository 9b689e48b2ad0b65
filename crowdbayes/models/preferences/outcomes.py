"""Distributions of a comparison's outcome: 1 if the left item wins, 0 if it loses, 0.5 for a tie."""

from collections.abc import Callable
from typing import Any, ClassVar

import torch
from pyro.distributions import Bernoulli, TorchDistribution, constraints
from torch import Tensor

from crowdbayes.core.tensors.distributions import AllVotes
from crowdbayes.core.tensors.pairings import Pairings
from crowdbayes.core.tensors.shapes import gather


class Win(Bernoulli):  # type: ignore[misc]
    """Bernoulli, but a tie counts as half a win and half a loss."""

    support = constraints.unit_interval


class Davidson(TorchDistribution):  # type: ignore[misc]
    """win : loss : tie = exp(margin / 2) : exp(-margin / 2) : exp(tie), after Davidson 1970.

    Among the votes that are not ties, the left item wins with probability sigmoid(margin).
    """

    arg_constraints: ClassVar[dict[str, Any]] = {}
    support = constraints.unit_interval

    def __init__(self, margin: Tensor, tie: Tensor) -> None:
        self.margin, self.tie = margin, tie
        super().__init__(max(margin.shape, tie.shape, key=len))

    def log_prob(self, value: Tensor) -> Tensor:
        half = (self.margin / 2).exp()
        chosen = torch.where(value == 0.5, self.tie, (value - 0.5) * self.margin)
        return chosen - (half + half.reciprocal() + self.tie.exp()).log()

    def sample(self, sample_shape: tuple[int, ...] = ()) -> Tensor:
        logits = torch.stack(torch.broadcast_tensors(-self.margin / 2, self.tie, self.margin / 2), -1)
        outcome: Tensor = torch.distributions.Categorical(logits=logits).sample(sample_shape)
        return outcome / 2


class Tournament(AllVotes):
    """All the votes on these pairs, each won with odds exp(score[left]) : exp(score[right]).

    The likelihood needs only each item's total `wins`, and so costs one logarithm for each distinct pair.
    """

    support = constraints.independent(constraints.unit_interval, 1)

    def __init__(self, score: Tensor, pairs: Pairings, wins: Callable[[Tensor], Tensor]) -> None:
        self.score, self.pairs, self.wins = score, pairs, wins
        super().__init__(score.shape[:-1], len(pairs.of))

    def total(self, votes: Tensor) -> Tensor:
        strength, pairs = self.score.exp(), self.pairs
        both = gather(strength, pairs.left) + gather(strength, pairs.right)
        return self.score @ self.wins(votes) - both.log() @ pairs.votes

    def draw(self) -> Tensor:
        gap = gather(self.score, self.pairs.left) - gather(self.score, self.pairs.right)
        return gather(gap.sigmoid(), self.pairs.of).bernoulli()
