"""The ways in which a ranking can bend where few votes hold it.

On a ladder only neighbours meet, and in leagues few games cross over. Those who meet are alike by design,
so the small gaps between them say nothing of how far the ends lie apart. A prior that learned its spread
from those gaps would flatten the whole ranking. Such designs have eigenvalues of the comparison graph's
normalised Laplacian far below those of random pairing, and scores get a wide prior along their eigenvectors.
"""

import warnings

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, lobpcg

from crowdbayes.tables import Preferences

#: The votes hold quicker bends than these well enough by themselves.
MOST_BENDS = 32
#: The prior spread of a bend, in logits, where next to nothing joins its two ends.
WIDEST = 5.0
#: A design that has narrowed by this factor has no bends, if a prior without them keeps this share of one.
NARROWED, KEPT = 1.5, 0.45
#: Past the first, a quick search for one bend comes first. Past the second, the search for all is rough.
FEW_ITEMS, DENSE_ITEMS = 200, 1200


def meetings(table: Preferences) -> sparse.csr_array:
    """Left item x right item: the votes."""
    sides = table.left.astype(np.int32), table.right.astype(np.int32)
    return sparse.csr_array((np.ones(len(table)), sides), (table.n_items,) * 2)


def bends(table: Preferences) -> np.ndarray:
    """Items x bends, each in the size that its prior expects. A well-mixed design has none."""
    graph = meetings(table)
    graph += graph.T
    votes = graph.sum(1).clip(min=1)
    at_random = 1 - 2 * np.sqrt(votes.mean() - 1) / votes.mean()  # the Alon-Boppana bound
    stiffness, shapes = _softest(graph, votes, below=at_random / 2)
    # A planner's design is soft too, but it began with pairs from far apart, and narrowed only once the votes
    # held the bend. The bend's shape is then the votes' own noise, which a prior along it would lock in.
    narrowed = len(stiffness) and _has_narrowed(graph, shapes[:, stiffness.argmin()] / np.sqrt(votes))
    if narrowed and _share_kept(table, votes, stiffness, shapes) > KEPT:
        return shapes[:, :0]
    shapes /= np.sqrt(votes)[:, None]
    shapes /= np.abs(shapes).max(0, initial=0)
    # A bend that moves only a few items stays small: those are merely items with few votes.
    return np.asarray(shapes * np.sqrt(2 * (shapes**2).mean(0) / (stiffness + WIDEST**-2)))


def _has_narrowed(graph: sparse.csr_array, shape: np.ndarray) -> bool:
    """Whether the pairs that ever met lie much further apart along this bend than the usual vote's."""
    pairs = graph.tocoo()
    apart = np.square(shape[pairs.row] - shape[pairs.col])
    return bool(apart.mean() > NARROWED * np.average(apart, weights=pairs.data))


def _share_kept(table: Preferences, votes: np.ndarray, stiffness: np.ndarray, shapes: np.ndarray) -> float:
    """How much of the softest bend survives under one learned spread, to first order in the scores."""
    lead = table.left_won - 0.5
    wins = np.bincount(table.left, lead, table.n_items) - np.bincount(table.right, lead, table.n_items)
    slope = 2 * wins / np.sqrt(votes)
    soft = (shapes.T @ slope) ** 2
    variance = np.geomspace(1e-3, 10, 60)[:, None] * votes.mean() / 4
    # All the other directions are taken to be as stiff as random pairing makes them.
    energy, stiff = np.r_[soft, slope @ slope - soft.sum()], np.r_[stiffness, 1.0]
    count = np.r_[np.ones(len(soft)), len(votes) - len(soft)]
    evidence = (energy * variance / (1 + variance * stiff) - count * np.log1p(variance * stiff)).sum(1)
    signal = variance[evidence.argmax(), 0] * stiffness.min()
    return float(signal / (1 + signal))


def _softest(graph: sparse.csr_array, votes: np.ndarray, below: float) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues and eigenvectors of the normalised Laplacian, less those that shift a whole component."""
    size, root = len(votes), np.sqrt(votes)[:, None]
    group = connected_components(graph, directed=False)[1]
    shifts = sparse.csr_array((np.sqrt(votes / np.bincount(group, votes)[group]), (np.arange(size), group)))

    def laplacian(x: np.ndarray) -> np.ndarray:
        return np.asarray(x - graph @ (x / root) / root + shifts @ (shifts.T @ x))

    def search(count: int, steps: int) -> tuple[np.ndarray, np.ndarray]:
        operator = LinearOperator(
            graph.shape, lambda x: laplacian(x.reshape(-1, 1)), matmat=laplacian, dtype=float
        )
        start = np.random.default_rng(0).standard_normal((size, count))
        with warnings.catch_warnings(action="ignore"):  # rough vectors serve
            found: tuple[np.ndarray, np.ndarray] = lobpcg(
                operator, start, tol=1e-4, maxiter=steps, largest=False
            )
        return found

    if size > FEW_ITEMS and search(1, 12)[0][0] >= below:
        return np.zeros(0), np.zeros((size, 0))
    if size <= DENSE_ITEMS:
        values, vectors = eigh(laplacian(np.eye(size)), subset_by_index=(0, min(MOST_BENDS, size) - 1))
    else:
        steps = np.clip(2e8 // (MOST_BENDS * (graph.nnz + 100 * size)), 12, 200)
        values, vectors = search(MOST_BENDS, int(steps))
    soft = values < below
    return values[soft], vectors[:, soft]
