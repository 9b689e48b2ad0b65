"""The distinct pairs of items in a table, so that work is done once a pair instead of once a vote."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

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
    votes = starts.diff(append=torch.tensor([len(left)])).double()
    return Pairings(left.gather(0, starts).long(), right.gather(0, starts).long(), votes, of)


def pair_of_each_vote(table: Pairs) -> np.ndarray:
    return pairings(torch.tensor(table.left), torch.tensor(table.right)).of.cpu().numpy()


def times_shown(table: Pairs) -> np.ndarray:
    """The number of votes on each item."""
    return np.bincount(table.left, None, table.n_items) + np.bincount(table.right, None, table.n_items)
