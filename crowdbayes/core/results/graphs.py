"""Graphs of the items that votes pair, and groups of their nodes."""

import numpy as np
from scipy import sparse

from crowdbayes.tables.pairs import Pairs

MOST_TRIED, MOST_TRIANGLES = 5_000_000, 200_000


def by_size(group: np.ndarray) -> np.ndarray:
    """The same groups, numbered from the largest down, and then by their first node."""
    _, first, place, size = np.unique(group, return_index=True, return_inverse=True, return_counts=True)
    return np.argsort(np.lexsort([first, -size]))[place]


def pair_graph(votes: Pairs, weight: np.ndarray) -> sparse.csr_array:
    """Items x items: the total weight of the votes on each pair, whichever item was on the left."""
    sides = votes.left.astype(np.int32), votes.right.astype(np.int32)
    graph = sparse.csr_array((weight, sides), shape=(votes.n_items,) * 2)
    return graph + graph.T


def members(group: np.ndarray) -> sparse.csr_array:
    """Nodes x groups, with a 1 for each node."""
    rows = np.arange(len(group) + 1, dtype=np.int32)  # wider indexes would widen a graph's in each product
    return sparse.csr_array((np.ones(len(group)), group.astype(np.int32), rows))


class Triangles:
    """Triples of items whose three pairs all have votes: at most `MOST_TRIANGLES`, around random pairs."""

    def __init__(self, votes: Pairs) -> None:
        size, self.forward = votes.n_items, votes.left < votes.right
        key = np.minimum(votes.left, votes.right).astype(np.int64) * size + np.maximum(
            votes.left, votes.right
        )
        pairs, self.pair = np.unique(key, return_inverse=True)
        low, high = np.divmod(pairs, size)
        # Each pair (a, b), with each later pair (a, c), is a triangle if (b, c) is a pair too.
        later = np.searchsorted(low, low, side="right") - np.arange(len(pairs)) - 1
        tried = np.random.default_rng(0).permutation(len(pairs))
        tried = tried[later[tried].cumsum() <= MOST_TRIED]
        ab = np.repeat(tried, later[tried])
        ac = ab + 1 + np.arange(len(ab)) - np.repeat(later[tried].cumsum() - later[tried], later[tried])
        bc = np.searchsorted(pairs, closing := high[ab] * size + high[ac]).clip(max=len(pairs) - 1)
        self.pairs = np.stack([ab, bc, ac])[:, pairs[bc] == closing][:, :MOST_TRIANGLES]

    def __len__(self) -> int:
        return int(self.pairs.shape[1])

    def sides(self, by_vote: np.ndarray, turned: int) -> np.ndarray:
        """3 x triangles: the sign of each side's total, going round. Backwards, it is times `turned`."""
        total = np.bincount(self.pair, np.where(self.forward, by_vote, turned * by_vote))
        return np.asarray(np.sign(total)[self.pairs] * [[1], [1], [turned]])
