"""The paper's two similarity embeddings, Eqs. 4 and 5."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pyro
import torch
from pyro.distributions import Bernoulli, Distribution
from torch import Tensor

from crowdbayes.core.task import TaskModel
from crowdbayes.core.tensors.linear import Sparse
from crowdbayes.core.tensors.pairings import differences, squared_distances
from crowdbayes.core.tensors.shapes import gather, normal_array
from crowdbayes.errors import InputError
from crowdbayes.models.similarities.votes import Similarities


class KernelSimilarity(TaskModel[Similarities]):
    """Items are points, and the chance of "similar" falls with their distance.

    A worker's bandwidth is exp(ability - 1). As in the paper, it measures how readily they say "similar",
    not how well they judge.
    """

    takes = Similarities
    outputs = ("embedding",)

    def __init__(
        self, votes: Any, *, dimensions: int = 20, priors: Mapping[str, Distribution] | None = None
    ) -> None:
        if dimensions < 1:
            raise InputError(f"an embedding needs at least one dimension, not {dimensions}")
        super().__init__(votes, priors=priors)
        self.dimensions, self.bulk = dimensions, max(dimensions / 3, 1)

    def log_kernel(self, squared_distance: Tensor) -> Tensor:
        raise NotImplementedError

    def program(self, ability: Tensor) -> None:
        """P(similar) = kernel(|x[left] - x[right]|^2 / bandwidth)"""
        votes = self.votes
        with pyro.plate("items", votes.n_items):
            point = pyro.sample("embedding", normal_array(0.0, self.dimensions**-0.5, (self.dimensions,)))
        with pyro.plate("votes", len(votes)):
            squared_distance = squared_distances(self.gaps, point) * gather((1 - ability).exp(), votes.worker)
            pyro.sample("similar", Bernoulli(self.log_kernel(squared_distance).exp()), obs=votes.similar)

    @cached_property
    def gaps(self) -> Sparse:
        return differences(self.votes.left, self.votes.right, self.votes.n_items)

    def start(self) -> dict[str, Tensor]:
        # Points that coincide have no gradient to part them.
        return {"embedding": torch.randn(self.table.n_items, self.dimensions) * (2 * self.dimensions) ** -0.5}


class GaussianSimilarity(KernelSimilarity):
    """kernel(s) = exp(-s): the paper's Eq. 4, with its missing minus sign."""

    def log_kernel(self, squared_distance: Tensor) -> Tensor:
        return -squared_distance


class StudentTSimilarity(KernelSimilarity):
    """kernel(s) = (1 + s / alpha)^(-(alpha + 1) / 2), with alpha = dimensions - 1, and at least 1."""

    def log_kernel(self, squared_distance: Tensor) -> Tensor:
        alpha = max(self.dimensions - 1, 1)
        return -(alpha + 1) / 2 * torch.log1p(squared_distance / alpha)
