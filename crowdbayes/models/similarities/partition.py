"""Correlation clustering: the groups of a signed graph's nodes that keep the most weight inside them."""

import numpy as np
from scipy import sparse
from scipy.special import betaln

from crowdbayes.core.results.graphs import members

MOST_SWEEPS = 30
#: Nodes are taken about this many edges at a time, which bounds the memory.
PART_EDGES = 1_000_000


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


def _moved(
    graph: sparse.csr_array, size: np.ndarray, group: np.ndarray, concentration: float | None
) -> np.ndarray:
    """Send nodes to the group that pulls them hardest, or off alone if every group repels them."""
    everyone, random = np.arange(len(group)), np.random.default_rng(0)
    nodes, sweeps = everyone, 0.0
    while sweeps < MOST_SWEEPS:
        parts = np.array_split(nodes, 1 + graph.nnz * len(nodes) // (len(group) * PART_EDGES))
        moves = [_better_groups(graph, size, group, concentration, part) for part in parts]
        restless, target = np.concatenate(moves, axis=1)
        if not len(restless) and nodes is everyone:
            break
        sweeps += max(len(nodes) / len(group), 0.1)
        # Were all to move at once, two friends would swap places for ever.
        going = random.random(len(group))[restless] < 0.5
        group = group.copy()
        group[restless[going]] = target[going]
        group = np.unique(group, return_inverse=True)[1]
        # The last few settle among themselves before the whole of a large graph is looked at again.
        few = graph.nnz > PART_EDGES and 0 < len(restless) < len(group) / 10
        nodes = restless if few else everyone
    return group


def _better_groups(
    graph: sparse.csr_array,
    size: np.ndarray,
    group: np.ndarray,
    concentration: float | None,
    nodes: np.ndarray,
) -> np.ndarray:
    """Those of the nodes that would gain by a move, and below them the group to move to."""
    votes = (graph if len(nodes) == len(group) else graph[nodes]) @ members(group)
    row, option, pull = np.repeat(np.arange(len(nodes)), np.diff(votes.indptr)), votes.indices, votes.data
    own = option == group[nodes][row]
    if concentration is not None:
        weight = size[nodes][row]
        others = np.bincount(group, size)[option] - own * weight
        pull += (np.log(others) if size.max() == 1 else -betaln(others, weight)) - np.log(concentration)
    best, target = np.zeros(len(nodes)), group.max() + 1 + nodes
    np.maximum.at(best, row, pull)
    strongest = pull == best[row]
    target[row[strongest]] = option[strongest]
    restless = best > np.bincount(row[own], pull[own], len(nodes)) + 1e-9
    return np.stack([nodes[restless], target[restless]])
