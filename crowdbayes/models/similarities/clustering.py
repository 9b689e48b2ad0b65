"""Clusters of items, and their number, from similarity votes and an embedding of them."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.optimize.elementwise import find_root
from scipy.special import expit, gammaln, logit

from crowdbayes.core.results.graphs import members, pair_graph
from crowdbayes.core.tensors.pairings import pair_of_each_vote
from crowdbayes.models.similarities.partition import merged, partition
from crowdbayes.models.similarities.votes import Similarities
from crowdbayes.tables.places import places
from crowdbayes.tables.rows import sort_rows

#: The embedding is first cut into this many cells, which the votes then merge.
CELLS = 30
#: The weight, in votes, of the crowd's two rates in each worker's.
USUAL_VOTES = 20


class _Blocks(NamedTuple):
    """The votes under a planted partition: each worker has one rate of "similar" within, and one between."""

    ratio: np.ndarray  # for each vote, the log likelihood of within over between
    between: float  # the log likelihood if every pair were between
    odds: float  # of between to within, among the votes


def clusters(votes: Similarities, points: np.ndarray, voice: np.ndarray) -> np.ndarray:
    """Each item's cluster. The search has random steps, so it takes the items in a name-free order."""
    place = places(votes)["items"]
    votes = _one_a_ring(votes, voice)
    left, right = np.sort([place[votes.left], place[votes.right]], axis=0)
    rows = sort_rows(left, right, votes.worker, votes.similar.astype(np.int8))
    placed = votes.replace(**dict(zip(("left", "right", "worker", "similar"), rows, strict=True)))
    return np.take(_best(placed, points[place.argsort()]), place)


def _one_a_ring(votes: Similarities, voice: np.ndarray) -> Similarities:
    """As many of the votes on each pair as their weights add up to."""
    return votes if voice.min() == 1 else votes.take(np.diff(np.floor(voice.cumsum() + 1e-6), prepend=0) > 0)


def _best(votes: Similarities, points: np.ndarray) -> np.ndarray:
    """The best account of the votes: no structure, clusters, or a verdict on each pair by itself.

    Clusters are grown both from the embedding, which finds a few large ones in noisy votes, and from single
    items, which finds many small ones. Verdicts suit a search for duplicates among pairs that look alike.
    """
    alone, together = np.arange(votes.n_items), np.zeros(votes.n_items, int)
    if np.ptp(votes.similar) == 0:
        return _at_their_word(votes)
    broad = _cells(points)
    for _ in range(3):
        blocks = _blocks(votes, _within(votes, broad))
        broad = merged(pair_graph(votes, blocks.ratio), broad, blocks.odds)
    verdicts, chance, evidence = _pair_by_pair(votes)
    grown = [_refined(votes, broad, _within(votes, broad)), _refined(votes, alone, chance)]
    scores = [_log_posterior(votes, cluster) for cluster in grown]

    # Structure gives each worker a second rate, which always fits a little.
    price = np.minimum(np.bincount(votes.worker) / USUAL_VOTES, 1).sum() / 2
    if max(evidence, *scores) - price < _log_posterior(votes, together):
        # Votes that never check one another fit noise as well as truth, so noise needs contradictions.
        plain, flat = _at_their_word(votes), together if votes.similar.mean() >= 0.5 else alone
        wrong = [np.count_nonzero(_within(votes, cluster) != votes.similar) for cluster in (plain, flat)]
        return plain if wrong[0] < wrong[1] / 2 else flat
    if evidence > max(scores):
        return partition(pair_graph(votes, verdicts), alone)
    return grown[int(np.argmax(scores))]


def others_belief(votes: Similarities, cluster: np.ndarray) -> np.ndarray:
    """For each vote, the chance on the other votes' evidence that its items share a cluster."""
    within = _within(votes, cluster)
    blocks = _blocks(votes, within)
    pull = pair_graph(votes, blocks.ratio) @ members(cluster)
    pull.sort_indices()
    home = np.maximum(pull[np.arange(len(cluster)), cluster], 0)
    left, right = (
        pull[item.copy(), cluster[other]] - (1 - within) * home[item]
        for item, other in ((votes.left, votes.right), (votes.right, votes.left))
    )
    evidence = np.where(within, np.minimum(left, right), np.maximum(left, right))
    return np.asarray(expit((evidence - blocks.ratio - np.log(blocks.odds)).clip(-4, 4)))


def _at_their_word(votes: Similarities) -> np.ndarray:
    return partition(pair_graph(votes, votes.similar - 0.5), np.arange(votes.n_items))


def _blocks(votes: Similarities, within: np.ndarray) -> _Blocks:
    """`within` is the chance, for each vote, that its items share a cluster."""
    cell = 2 * votes.worker + (votes.similar > 0)
    every, inside = (np.bincount(cell, share, 2 * votes.n_workers) for share in (None, within))
    counts = np.stack([every - inside, inside]).reshape(2, -1, 2)  # between or within, worker, answer
    seen, said = counts.sum(2), counts[:, :, 1]
    crowd = logit((said.sum(1) + np.array([0.25, 0.75])) / (seen.sum(1) + 1))[:, None]

    def slope(readiness: np.ndarray, worker: np.ndarray) -> np.ndarray:
        """Of the log posterior, under a standard normal prior."""
        return np.asarray((said[:, worker] - seen[:, worker] * expit(crowd + readiness)).sum(0) - readiness)

    readiness = find_root(
        slope, (-50.0, 50.0), args=(np.arange(votes.n_workers),), tolerances={"xatol": 1e-3}
    ).x
    rate = (said + USUAL_VOTES * expit(crowd + readiness)) / (seen + USUAL_VOTES)
    apart, together = np.log(np.stack([1 - rate, rate], 2)).reshape(2, -1)
    return _Blocks((together - apart)[cell], apart @ every, (seen[0].sum() + 1) / (seen[1].sum() + 1))


def _pair_by_pair(votes: Similarities) -> tuple[np.ndarray, np.ndarray, float]:
    """EM on each pair alone: each vote's share of its pair's log odds, that chance, and the evidence."""
    pair = pair_of_each_vote(votes)
    within = (np.bincount(pair, votes.similar) / np.bincount(pair))[pair]
    for _ in range(8):
        blocks = _blocks(votes, within)
        log_odds = np.bincount(pair, blocks.ratio) - np.log(blocks.odds)
        within = expit(log_odds)[pair]
    evidence = blocks.between + (np.logaddexp(0, log_odds) - np.log1p(1 / blocks.odds)).sum()
    return (log_odds / np.bincount(pair))[pair], within, evidence


def _refined(votes: Similarities, cluster: np.ndarray, within: np.ndarray) -> np.ndarray:
    for _ in range(2):
        blocks = _blocks(votes, within)
        cluster = partition(pair_graph(votes, blocks.ratio), cluster, blocks.odds)
        within = _within(votes, cluster)
    return cluster


def _cells(points: np.ndarray) -> np.ndarray:
    centres = np.random.default_rng(0).permutation(points)[: min(CELLS, 1 + len(points) // 3)]
    with warnings.catch_warnings(action="ignore"):  # a cell may end up empty
        return np.unique(kmeans2(points, centres, minit="matrix")[1], return_inverse=True)[1]


def _log_posterior(votes: Similarities, cluster: np.ndarray) -> float:
    """Under a Chinese restaurant process, at the concentration that suits the partition best."""
    within, sizes = _within(votes, cluster), np.bincount(cluster)
    blocks, alpha = _blocks(votes, within), np.geomspace(0.1, 100 * len(cluster), 30)
    restaurant = len(sizes) * np.log(alpha) + gammaln(alpha) - gammaln(alpha + len(cluster))
    return float(blocks.between + blocks.ratio @ within + restaurant.max() + gammaln(sizes).sum())


def _within(votes: Similarities, cluster: np.ndarray) -> np.ndarray:
    return np.asarray(cluster[votes.left] == cluster[votes.right], dtype=float)
