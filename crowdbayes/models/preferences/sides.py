"""Whether a design can tell a leaning to one side from the merit of the items that stood there."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

#: The most error, in logits, that the doubt in a side advantage may add to the scores.
MOST_ERROR = 0.15
#: The most weight that a prior of unit spread may have in a side advantage, against that of the votes.
MOST_SHRUNK = 0.1


def can_be_told(lefts: sparse.csr_array) -> bool:
    """False where, say, the challenger is always on the left. `lefts` counts votes by left and right item.

    Some scores come nearest to giving the left item one logit in every vote. What they leave unexplained
    measures the advantage, and an error in that moves the scores along them.
    """
    on_left, on_right = lefts.sum(1), lefts.sum(0)
    laplacian = sparse.diags_array(on_left + on_right + 1e-6) - lefts - lefts.T
    jacobi = sparse.diags_array(1 / laplacian.diagonal())
    mimic = cg(laplacian, on_left - on_right, rtol=1e-4, maxiter=300, M=jacobi)[0]
    explained, size = mimic @ (on_left - on_right), len(mimic)
    information = (on_left.sum() - explained) / 4
    # Where sides follow the items more than chance would, what a prior shrinks from scores goes to the side.
    is_planned = explained > size + 4 * np.sqrt(2 * size)
    shrunk = is_planned and size * np.var(mimic) > MOST_SHRUNK * information
    return bool(np.var(mimic) <= MOST_ERROR**2 * information and not shrunk)
