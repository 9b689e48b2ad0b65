"""How far off the scores may be."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular
from scipy.sparse.linalg import cg

from crowdbayes.core.calibration import Calibration
from crowdbayes.core.results.graphs import pair_graph
from crowdbayes.models.preferences.votes import Preferences

#: Up to this many items the scores' covariance is exact. Past it, it is exact within blocks of neighbours.
EXACT_ITEMS, BLOCK_ITEMS = 2000, 100
#: An item's own evidence of related votes counts as much as all the items' with this many clusters.
POOLING = 20
#: Clusters are taken about this many votes at a time, which bounds the memory.
PART_VOTES = 1_000_000


@dataclass(frozen=True)
class RelatedVotes(Calibration):
    """Intervals are widened where one worker's votes, or those on one prompt, are related."""

    name, corrects = "related_votes", "errors"

    #: The factor on each score's variance, and its median.
    by_item: Any = None
    design_effect: float = 1.0

    def fitted(self, fit: Any) -> Self:
        pull, information = fit._evidence
        effect = design_effect(fit.table, pull, information, fit.precision.diagonal() * fit.scale**2)
        return replace(self, by_item=effect, design_effect=float(np.median(effect)))

    def __call__(self, fit: Any, errors: np.ndarray) -> np.ndarray:
        errors *= np.sqrt(self.by_item)[:, None]
        return errors


def precision(votes: Preferences, information: np.ndarray, prior: np.ndarray) -> sparse.csr_array:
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


def loose_bends(matrix: sparse.csr_array, prior: np.ndarray, bends: np.ndarray) -> np.ndarray:
    """A root of the covariance that scores gain when their prior mean is `bends` times standard normals."""
    if not bends.size:
        return bends
    pulled, jacobi = prior[:, None] * bends, sparse.diags_array(1 / matrix.diagonal())
    followed = np.column_stack([cg(matrix, column, rtol=1e-8, M=jacobi)[0] for column in pulled.T])
    held = np.eye(bends.shape[1]) + pulled.T @ (bends - followed)
    return np.asarray(solve_triangular(cholesky(held), followed.T, trans="T").T)


def design_effect(
    votes: Preferences, pull: np.ndarray, information: np.ndarray, total: np.ndarray
) -> np.ndarray:
    """For each item, the factor on its score's variance from related votes: one worker's, or on one prompt.

    This is the sandwich estimator clustered both ways (Cameron, Gelbach and Miller 2011), corrected for
    leverage (Bell and McCaffrey 2002), and pooled over items so that it holds with few clusters. `pull` and
    `information` are the slope and curvature of each vote's log likelihood, `total` each score's precision.
    """
    excess = partial(_excess, votes, pull, information, total)
    by_worker = excess(votes.worker)
    if not len(votes.prompts):
        return np.asarray(1 + by_worker)
    prompt = np.where(votes.prompt < 0, len(votes.prompts) + np.arange(len(votes)), votes.prompt)
    by_prompt, by_both = excess(prompt), excess(pd.factorize(prompt * votes.n_workers + votes.worker)[0])
    return np.asarray(1 + by_worker + by_prompt - np.minimum(by_both, np.minimum(by_worker, by_prompt)))


def _excess(
    votes: Preferences, pull: np.ndarray, information: np.ndarray, total: np.ndarray, cluster: np.ndarray
) -> np.ndarray:
    """The share by which the votes' being related within a cluster adds to each score's variance."""
    parts = 1 + len(votes) // PART_VOTES
    sums = np.zeros((3, votes.n_items))
    for part in range(parts):
        rows = cluster % parts == part
        sums += _shared(votes.take(rows), pull[rows], information[rows], total, cluster[rows])
    excess, exposure, squares = sums
    if not exposure.any():
        return np.zeros(votes.n_items)
    clusters = exposure**2 / np.maximum(squares, 1e-300)
    pooled = exposure * excess.sum() / exposure.sum()
    return np.asarray(np.maximum(clusters * excess + POOLING * pooled, 0) / (clusters + POOLING) / total)


def _shared(
    votes: Preferences, pull: np.ndarray, information: np.ndarray, total: np.ndarray, cluster: np.ndarray
) -> np.ndarray:
    """By item, over two votes of one cluster: the products of pulls, of information, and those squared."""
    cells = (np.concatenate([votes.left, votes.right]), np.tile(cluster, 2))

    def by_cell(on_left: np.ndarray, on_right: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array(
            (np.concatenate([on_left, on_right]), cells), (votes.n_items, cluster.max(initial=0) + 1)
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
