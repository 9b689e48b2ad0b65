import itertools
import math

import numpy as np
import pytest

from crowdbayes.collection.census import draw_counts


def test_counts_are_drawn_from_the_exact_posterior():
    """The oracle sums over every way to give the undecided and the unseen items one of two kinds."""
    decided, undecided, unseen = np.eye(2)[[0, 0, 0, 1]], np.array([[1, 4], [2, 1], [1, 1], [1, 9.0]]), 5
    exact = np.zeros(14)
    for kinds in itertools.product([0, 1], repeat=len(undecided) + unseen):
        first = 3 + kinds.count(0)
        fit = undecided[range(4), kinds[:4]].prod()
        exact[first] += fit * math.factorial(first) * math.factorial(13 - first)
    draws = draw_counts(decided, undecided, unseen)
    assert (draws.sum(axis=1) == 13).all()
    drawn = np.bincount(draws[:, 0], minlength=14) / len(draws)
    assert drawn.cumsum() == pytest.approx(exact.cumsum() / exact.sum(), abs=0.05)
