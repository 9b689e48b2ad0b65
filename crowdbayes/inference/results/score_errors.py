"""How far off the scores may be."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular

from crowdbayes.inference.partition import pair_graph
from crowdbayes.tables import Preferences

#: Up to this many items the scores' covariance is exact. Past it, it is exact within blocks of neighbours.
EXACT_ITEMS, BLOCK_ITEMS = 2000, 100
#: An item's own evidence of shared taste counts as much as all the items' once it rests on this many workers.
POOLING = 20
#: Workers are taken about this many votes at a time, which bounds the memory.
PART_VOTES = 1_000_000


def precision(votes: Preferences, information: np.ndarray, prior: float) -> sparse.csr_array:
    """The inverse covariance of the scores: the comparison graph's Laplacian, plus the prior's precision."""
    graph = pair_graph(votes, information)
    return (sparse.diags_array(graph.sum(1) + prior) - graph).tocsr()


def blocks(matrix: sparse.csr_array, order: np.ndarray, size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Runs of at most `size` items in this order, each with its dense part of the matrix."""
    matrix, first = matrix[order][:, order], 0
    for items in np.array_split(order, -(-len(order) // size)):
        run = slice(first, first := first + len(items))
        yield items, matrix[run, run].toarray()


def normal_errors(matrix: sparse.csr_array, order: np.ndarray) -> np.ndarray:
    """Items x draws from the normal distribution with this precision matrix."""
    random = np.random.default_rng(0)
    errors = np.empty((len(order), np.clip(20_000_000 // len(order), 50, 1000)), np.float32)
    for items, block in blocks(matrix, order, EXACT_ITEMS if len(order) <= EXACT_ITEMS else BLOCK_ITEMS):
        noise = random.standard_normal((len(items), errors.shape[1]))
        errors[items] = solve_triangular(cholesky(block, check_finite=False), noise, check_finite=False)
    return errors


def design_effect(
    votes: Preferences, pull: np.ndarray, information: np.ndarray, total: np.ndarray
) -> np.ndarray:
    """For each item, the factor on its score's variance from each worker's votes on it being related.

    This is the sandwich estimator clustered by worker (Liang and Zeger 1986), corrected for leverage (Bell
    and McCaffrey 2002), and pooled over items so that it holds with few workers. `pull` and `information`
    are the slope and curvature of each vote's log likelihood, and `total` is each score's precision.
    """
    parts = 1 + len(votes) // PART_VOTES
    sums = np.zeros((3, votes.n_items))
    for part in range(parts):
        rows = votes.worker % parts == part
        sums += _shared_taste(votes.take(rows), pull[rows], information[rows], total)
    excess, exposure, squares = sums
    if not exposure.any():
        return np.ones(votes.n_items)
    workers = exposure**2 / np.maximum(squares, 1e-300)
    pooled = exposure * excess.sum() / exposure.sum()
    return np.asarray(1 + np.maximum(workers * excess + POOLING * pooled, 0) / (workers + POOLING) / total)


def _shared_taste(
    votes: Preferences, pull: np.ndarray, information: np.ndarray, total: np.ndarray
) -> np.ndarray:
    """By item, over two votes of one worker: the products of pulls, of information, and those squared."""
    cells = (np.concatenate([votes.left, votes.right]), np.tile(votes.worker, 2))

    def by_cell(on_left: np.ndarray, on_right: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array(
            (np.concatenate([on_left, on_right]), cells), (votes.n_items, votes.n_workers)
        )

    weight = by_cell(information, information)
    item = np.repeat(np.arange(votes.n_items), np.diff(weight.indptr))
    shared = weight.data**2 - by_cell(information**2, information**2).data
    excess = by_cell(pull, -pull).data ** 2 / (1 - weight.data / total[item]) - by_cell(pull**2, pull**2).data
    repeats = shared > 1e-9 * weight.data**2
    return np.stack([np.bincount(item, repeats * x, votes.n_items) for x in (excess, shared, shared**2)])


def rank_bounds(score: np.ndarray, errors: np.ndarray, group: np.ndarray, level: float) -> np.ndarray:
    """The best and the worst rank in each item's interval, counted within its group."""
    ranks = np.empty(errors.shape[::-1], np.int32)
    apart = group * (np.ptp(score) + 2 * np.ptp(errors) + 1) - score
    within = np.arange(1, len(score) + 1) - np.searchsorted(np.sort(group), np.sort(group))
    for draw, rank in enumerate(ranks):
        rank[np.argsort(apart - errors[:, draw])] = within
    ranks.sort(axis=0)
    outside = int((1 - level) / 2 * len(ranks))
    return ranks[[outside, -1 - outside]]
