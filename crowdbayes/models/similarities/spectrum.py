"""Where an embedding starts, and how many dimensions it needs."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from crowdbayes.models.similarities.votes import Similarities
from crowdbayes.tables.pairs import times_shown
from crowdbayes.tables.places import places

FEWEST_DIMENSIONS, MOST_DIMENSIONS = 2, 8
#: In a large graph many eigenvalues of noise are all but tied with its largest.
MARGIN = 1.02


def spectral_points(table: Similarities, dimensions: int | None, voice: np.ndarray) -> np.ndarray:
    """The leading eigenvectors of the votes, less each worker's habit, with a spread of 1 on each axis.

    By default they are those that stand above the leading eigenvalue of the same graph with random signs.
    """
    n_items, similar = table.n_items, table.similar
    habit = (np.bincount(table.worker, similar) + 2 * similar.mean()) / (np.bincount(table.worker) + 2)
    degree = times_shown(table)
    weight = (degree + degree.mean()) ** -0.5
    surprise = voice * (similar - habit[table.worker]) * weight[table.left] * weight[table.right]
    place = places(table)["items"].astype(np.int32)  # so that no random draw depends on the items' names
    sides = np.sort([place[table.left], place[table.right]], axis=0)
    graph = sparse.csr_array((surprise, tuple(sides)), shape=(n_items, n_items))

    random = np.random.default_rng(0)
    values, vectors = _leading(graph, dimensions or MOST_DIMENSIONS, random)
    if dimensions is None:
        graph.data *= random.choice([-1.0, 1.0], graph.nnz)
        noise = _leading(graph, 1, random)[0][0]
        dimensions = max(int((values > MARGIN * noise).sum()), FEWEST_DIMENSIONS)
    points = 0.05 * random.standard_normal((n_items, dimensions))  # points that coincide would never part
    points[:, : len(values)] += vectors[:, :dimensions] * n_items**0.5
    return np.asarray(points[place])


def _leading(
    half: sparse.csr_array, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    graph, size = half + half.T, half.shape[0]
    if not graph.count_nonzero():
        return np.zeros(1), np.zeros((size, 1))
    if size <= max(200, count + 1):
        values, vectors = np.linalg.eigh(graph.toarray())
    else:
        values, vectors = eigsh(graph, count, which="LA", tol=1e-2, v0=random.standard_normal(size))
    return values[::-1][:count], vectors[:, ::-1][:, :count]
