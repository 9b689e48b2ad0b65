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

from crowdbayes.models.preferences.votes import Preferences

#: The votes hold quicker bends than these well enough by themselves.
MOST_BENDS = 32
#: The prior spread of a bend, in logits, where next to nothing joins its two ends.
WIDEST = 5.0
#: A design that has narrowed by this factor has no bends, if a prior without them keeps this share of one.
NARROWED, KEPT = 1.5, 0.45
#: The spread at which items that meet are unlike; and the share with three rivals past which it is no chain.
UNLIKE, FORKS = 0.3, 0.2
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
    stiffness, shapes = _softest(graph, votes, below=_at_random(votes.mean()) / 2)
    if len(stiffness) and _one_spread_serves(table, graph, stiffness, shapes):
        return shapes[:, :0]
    shapes /= np.sqrt(votes)[:, None]
    shapes /= np.abs(shapes).max(0, initial=0)
    # A bend that moves only a few items stays small: those are merely items with few votes.
    return np.asarray(shapes * np.sqrt(2 * (shapes**2).mean(0) / (stiffness + WIDEST**-2)))


def _at_random(degree: float) -> float:
    """The stiffness of the softest bend under random pairing: the Alon-Boppana bound."""
    return float(1 - 2 * np.sqrt(degree - 1) / degree)


def _one_spread_serves(
    table: Preferences, graph: sparse.csr_array, stiffness: np.ndarray, shapes: np.ndarray
) -> bool:
    """Whether the design is soft for another reason than that items which are alike were set to meet.

    This goes to first order in the scores, and takes all but the soft directions to have a stiffness of 1.
    """
    votes, others = graph.sum(1).clip(min=1), table.n_items - len(stiffness)
    slope = 2 * table.lead / np.sqrt(votes)
    soft = (shapes.T @ slope) ** 2
    stiff = slope @ slope - soft.sum()
    # A few pairs that were drawn at random are soft by chance, and those who meet there differ.
    rivals = np.diff(graph.indptr).clip(min=1)
    by_chance = np.mean(rivals > 2) > FORKS and stiffness.min() > _at_random(rivals.mean()) / 2
    if by_chance and 4 * (stiff / others - 1) / votes.mean() > UNLIKE**2:
        return True
    # A planner begins with pairs from far apart, and narrows only once the votes hold the bend. The bend's
    # shape is then the votes' own noise, which a prior along it would lock in.
    pairs, softest = graph.tocoo(), shapes[:, stiffness.argmin()] / np.sqrt(votes)
    apart = np.square(softest[pairs.row] - softest[pairs.col])
    variance = np.geomspace(1e-3, 10, 60)[:, None] * votes.mean() / 4
    signal = variance * np.r_[stiffness, 1.0]
    energy, count = np.r_[soft, stiff], np.r_[np.ones(len(soft)), others]
    evidence = variance / (1 + signal) @ energy - np.log1p(signal) @ count
    kept = 1 - 1 / (1 + signal[evidence.argmax()].min())
    return bool(apart.mean() > NARROWED * np.average(apart, weights=pairs.data) and kept > KEPT)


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
