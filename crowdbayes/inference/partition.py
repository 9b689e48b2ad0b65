"""Correlation clustering: the groups of a signed graph's nodes that keep the most weight inside them."""

import numpy as np
from scipy import sparse
from scipy.special import betaln

MOST_SWEEPS = 30


def partition(graph: sparse.csr_array, start: np.ndarray, concentration: float | None = None) -> np.ndarray:
    """Improve on `start`, a group for each node, by moving nodes and then whole groups while either gains.

    The graph is symmetric, and holds the log likelihood ratio of each pair's being in one group. With a
    `concentration`, a Chinese restaurant prior keeps noise from splitting off groups of its own.
    """
    group = start
    for _ in range(MOST_SWEEPS):
        moved = _moved(graph, np.ones(len(group)), group, concentration)
        group = merged(graph, moved, concentration)
        if group.max() == moved.max():
            break
    return group


def merged(graph: sparse.csr_array, group: np.ndarray, concentration: float | None) -> np.ndarray:
    """Join whole groups where that gains."""
    between = members(group).T @ graph @ members(group)
    between = (between - sparse.diags_array(between.diagonal())).tocsr()
    return np.asarray(_moved(between, np.bincount(group), np.arange(between.shape[0]), concentration)[group])


def by_size(group: np.ndarray) -> np.ndarray:
    """The same groups, numbered from the largest down, and then by their first node."""
    _, first, place, size = np.unique(group, return_index=True, return_inverse=True, return_counts=True)
    return np.argsort(np.lexsort([first, -size]))[place]


def members(group: np.ndarray) -> sparse.csr_array:
    """Nodes x groups, with a 1 for each node."""
    return sparse.csr_array((np.ones(len(group)), group, np.arange(len(group) + 1)))


def _moved(
    graph: sparse.csr_array, size: np.ndarray, group: np.ndarray, concentration: float | None
) -> np.ndarray:
    """Send nodes to the group that pulls them hardest, or off alone if every group repels them."""
    nodes, random = np.arange(len(group)), np.random.default_rng(0)
    for _ in range(MOST_SWEEPS):
        votes = graph @ members(group)
        node, option = np.repeat(nodes, np.diff(votes.indptr)), votes.indices
        own = option == group[node]
        others = np.bincount(group, size)[option] - own * size[node]
        pull = votes.data
        if concentration is not None:
            pull = pull - betaln(others, size[node]) - np.log(concentration)
        best, target = np.zeros(len(group)), group.max() + 1 + nodes
        np.maximum.at(best, node, pull)
        strongest = pull == best[node]
        target[node[strongest]] = option[strongest]
        restless = best > np.bincount(node[own], pull[own], len(group)) + 1e-9
        if not restless.any():
            break
        # Were all to move at once, two friends would swap places for ever.
        group = np.where(restless & (random.random(len(group)) < 0.5), target, group)
        group = np.unique(group, return_inverse=True)[1]
    return group
