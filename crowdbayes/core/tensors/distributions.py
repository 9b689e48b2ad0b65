"""Distributions that the programs of several kinds use."""

import math
from typing import Any, ClassVar

import torch
from pyro.distributions import TorchDistribution, constraints
from torch import Size, Tensor


class AllVotes(TorchDistribution):  # type: ignore[misc]
    """A batch's votes as one event, for a likelihood that is no product over them.

    A subclass has parameters of shape `batch` x their own, and writes `total` and `draw` for that shape.
    """

    arg_constraints: ClassVar[dict[str, Any]] = {}
    support = constraints.independent(constraints.nonnegative_integer, 1)

    def __init__(self, batch: Size, n_votes: int) -> None:
        self.batch = batch
        super().__init__(Size([*batch, 1] if batch else []), Size([n_votes]))

    def total(self, votes: Tensor) -> Tensor:
        """The log probability of one set of votes."""
        raise NotImplementedError

    def draw(self) -> Tensor:
        raise NotImplementedError

    def log_prob(self, value: Tensor) -> Tensor:
        if value.dim() == 1:
            return self.total(value).reshape(self.batch_shape)
        shape = torch.broadcast_shapes(self.batch_shape, value.shape[:-1])
        rows = value.expand(*shape, -1).flatten(0, -2)
        return torch.stack(
            [self.log_prob(row).expand(shape).flatten()[k] for k, row in enumerate(rows)]
        ).view(shape)

    def sample(self, sample_shape: tuple[int, ...] = ()) -> Tensor:
        return torch.stack([self.draw() for _ in range(math.prod(sample_shape))]).view(
            self.shape(sample_shape)
        )
