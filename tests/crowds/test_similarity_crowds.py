"""Similarity votes that points in space do not quite explain."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import crowdbayes as cb


def said(crowds, left, right, logit, workers=30):
    worker = crowds.random.integers(workers, size=len(left))
    votes = pd.DataFrame({"worker": worker, "left": left, "right": right})
    return cb.Similarities(votes.assign(label=crowds.random.logistic(logit) > 0)[left != right])


def test_abilities_do_not_swell_to_shrink_the_embedding(crowds):
    left, right = crowds.random.integers(150, size=(2, 3000))
    fit = cb.fit(said(crowds, left, right, np.where(left % 3 == right % 3, 1.5, -1.5), workers=10))
    assert fit.mode("ability").mean() == pytest.approx(1, abs=0.15)


def test_one_odd_pair_with_many_votes_does_not_bend_the_embedding(crowds):
    left, right = np.hstack([crowds.random.integers(20, size=(2, 800)), np.tile([[0], [1]], 300)])
    alike = (left % 2 == right % 2) | (left + right == 1)
    fit = cb.fit(said(crowds, left, right, np.where(alike, 2.5, -2.5)))
    across = [fit.similarity(item, list(range(3 - item, 20, 2))).mean() for item in (0, 1)]
    assert np.mean(across) < 0.28


def test_duplicates_among_lookalikes_are_judged_pair_by_pair(crowds):
    pairs = np.hstack([[range(200), range(200, 400)], crowds.random.integers(400, size=(2, 1200))])
    left, right = pairs.repeat(3, 1)
    clusters = cb.fit(said(crowds, left, right, np.where(left % 200 == right % 200, 1.5, -2.5))).clusters
    assert adjusted_rand_score(clusters.index % 200, clusters) > 0.6
