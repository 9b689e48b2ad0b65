"""The distinct pairs of items in a table, so that work is done once a pair instead of once a vote."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from crowdbayes.core.tensors.linear import Sparse
from crowdbayes.tables.pairs import Pairs


class Pairings(NamedTuple):
    """The `left` and `right` item and the number of `votes` of each pair, and the pair `of` each vote."""

    left: Tensor
    right: Tensor
    votes: Tensor
    of: Tensor


def pairings(left: Tensor, right: Tensor) -> Pairings:
    """Tables are sorted by pair, so a pair's votes are one run of rows."""
    first = torch.ones_like(left, dtype=torch.bool)
    first[1:] = (left[1:] != left[:-1]) | (right[1:] != right[:-1])
    of = first.cumsum(0) - 1
    starts = first.nonzero()[:, 0]
    votes = starts.diff(append=torch.tensor([len(left)])).to(torch.get_default_dtype())
    return Pairings(left.index_select(0, starts).long(), right.index_select(0, starts).long(), votes, of)


def differences(left: Tensor, right: Tensor, n_items: int) -> Sparse:
    """Pairs x items: takes the items' values to each pair's left value less its right."""
    pair, signs = torch.arange(len(left)).repeat_interleave(2), torch.tensor([1.0, -1.0]).repeat(len(left))
    return Sparse(pair, torch.stack([left, right], 1).flatten(), (len(left), n_items), signs)


def squared_distances(differences: Sparse, points: Tensor) -> Tensor:
    squares: Tensor = _SquaredLengths.apply(differences.along(points, -2))  # type: ignore[no-untyped-call]
    return squares


class _SquaredLengths(torch.autograd.Function):
    """Of short rows, with one pass back over them where autograd would take four."""

    generate_vmap_rule = True

    @staticmethod
    def forward(rows: Tensor) -> Tensor:
        return (rows * rows) @ torch.ones(rows.shape[-1], dtype=rows.dtype, device=rows.device)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Tensor], output: Tensor) -> None:
        context.save_for_backward(*inputs)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        (rows,) = context.saved_tensors
        return torch.mul(rows, (2 * gradient)[..., None])


def pair_of_each_vote(table: Pairs) -> np.ndarray:
    return pairings(torch.tensor(table.left), torch.tensor(table.right)).of.cpu().numpy()
