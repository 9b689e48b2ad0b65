"""The default model of pairwise similarity votes."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyro
import torch
from pyro.distributions import Bernoulli, Distribution, Gamma, LogNormal, Normal
from torch import Tensor

from crowdbayes.core.task import TaskModel
from crowdbayes.core.tensors.linear import Sparse
from crowdbayes.core.tensors.pairings import differences, pairings, squared_distances
from crowdbayes.core.tensors.shapes import as_tensor, gather, normal_array
from crowdbayes.errors import InputError
from crowdbayes.models.similarities.spectrum import spectral_points
from crowdbayes.models.similarities.votes import Similarities


class SimilarityModel(TaskModel[Similarities]):
    """Items are points. A worker has an ability to tell near from far, and a readiness to say "similar".

        closeness = level - 2 log(1 + |x[left] - x[right]|^2) + quirk[pair]
        P(similar) = sigmoid(slope[worker] * closeness + readiness[worker])

    A pair with several votes has a quirk: what its voters agree on and the geometry cannot hold. Without
    `dimensions`, their number is read from the spectrum of the votes.

        fit = cb.fit(cb.Similarities(frame))
        fit.clusters, fit.similarity("cat", "lynx")
    """

    takes = Similarities
    # Only ratios of abilities count here, and a learned spread would leave their intervals far too narrow.
    ability_spread = 0.25
    outputs = ("embedding", "readiness")
    particular = ("quirk",)

    def __init__(
        self, votes: Any, *, dimensions: int | None = None, priors: Mapping[str, Distribution] | None = None
    ) -> None:
        if dimensions is not None and dimensions < 1:
            raise InputError(f"an embedding needs at least one dimension, not {dimensions}")
        super().__init__(votes, priors=priors)
        self.points = spectral_points(self.table, dimensions, self.voice)
        self.dimensions = self.points.shape[1]
        self.bulk = max(self.dimensions / 3, 1)
        self.share = np.bincount(self.table.worker, None, self.table.n_workers) / len(self.table)
        key = self.table.left.astype(np.int64) * self.table.n_items + self.table.right
        self.repeated = np.unique(key[1:][key[1:] == key[:-1]])

    def given_arguments(self) -> dict[str, Any]:
        return super().given_arguments() | {"dimensions": self.dimensions}

    def form(self) -> str:
        return (
            f"{super().form()}, in {self.dimensions} dimensions"
            + ", with a quirk for each repeated pair" * bool(len(self.repeated))
        )

    def program(self, ability: Tensor) -> None:
        """P(similar) = sigmoid(ability * closeness(x[left], x[right]) + readiness[worker])"""
        votes, pairs = self.votes, self.pairs
        spread = pyro.sample("embedding_spread", LogNormal(-0.15, 0.3)) / self.dimensions**0.5
        level = pyro.sample("level", Normal(1.0, 2.0))
        readiness_spread = pyro.sample("readiness_spread", Gamma(2.0, 3.0))
        with pyro.plate("items", votes.n_items):
            point = pyro.sample("embedding", normal_array(0.0, spread, (self.dimensions,)))
        with pyro.plate("workers", votes.n_workers):
            readiness = pyro.sample("readiness", Normal(0.0, readiness_spread))
        closeness = level.add((1 + squared_distances(pairs.gaps, point)).log(), alpha=-2)
        if len(self.repeated):
            quirk_spread = pyro.sample("quirk_spread", LogNormal(-0.7, 0.5))
            with pyro.plate("repeated_pairs", len(self.repeated)):
                quirk = pyro.sample("quirk", Normal(0.0, quirk_spread))
            closeness = closeness.index_add(-1, pairs.quirky, gather(quirk, pairs.place))
        # Only the ratios of abilities count, or a mode would inflate them all and shrink the embedding.
        usual = (0.99 * ability**2 @ as_tensor(self.share) + 0.01).sqrt()
        slope = ability / usual[..., None]
        with pyro.plate("votes", len(votes)):
            margin = gather(slope, votes.worker) * gather(closeness, pairs.of) + gather(
                readiness, votes.worker
            )
            pyro.sample("similar", Bernoulli(logits=margin), obs=votes.similar)

    def start(self) -> dict[str, Tensor]:
        usual = torch.tensor((self.table.similar.sum() + 1) / (len(self.table) + 2)).logit()
        return {"embedding": torch.as_tensor(0.7 * self.points / self.dimensions**0.5), "level": usual + 1}

    @cached_property
    def pairs(self) -> "_Pairs":
        pairs, repeated = pairings(self.votes.left, self.votes.right), torch.as_tensor(self.repeated)
        key = pairs.left * self.table.n_items + pairs.right
        place = torch.searchsorted(repeated, key)
        quirky = (torch.searchsorted(repeated, key, right=True) > place).nonzero()[:, 0]
        gaps = differences(pairs.left, pairs.right, self.table.n_items)
        return _Pairs(pairs.of.int(), gaps, quirky, place[quirky])


class _Pairs(NamedTuple):
    """A batch's distinct pairs: the one `of` each vote, and those with a quirk and its place in the site."""

    of: Tensor
    gaps: Sparse
    quirky: Tensor
    place: Tensor
