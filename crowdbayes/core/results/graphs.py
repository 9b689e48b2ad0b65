"""Graphs of the items that votes pair, and groups of their nodes."""

import numpy as np
from scipy import sparse

from crowdbayes.tables.pairs import Pairs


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
