"""Renaming ids, or writing each pair the other way round, changes no result."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import crowdbayes as cb


@pytest.fixture
def renamed(crowds):
    """Gives shuffled votes under new names, and the new name of each old one."""
    name = pd.Series(crowds.random.permutation(1000))

    def rename(votes, *columns):
        votes = votes.assign(**{column: votes[column].map(name) for column in ("worker", *columns)})
        return votes.sample(frac=1, random_state=crowds.random), name

    return rename


def assert_same(old, new, name, atol=1e-3):
    np.testing.assert_allclose(new.loc[name[old.index]], old, atol=atol)


def test_labels(crowds, renamed):
    votes, _ = crowds.labels(150, workers=60)
    other, name = renamed(votes, "task", "label")
    old, new = cb.fit(cb.Labels(votes)), cb.fit(cb.Labels(other))
    assert_same(old.probabilities, new.probabilities[name[:3]], name)
    assert_same(old.workers.ability, new.workers.ability, name)


def test_ratings(crowds, renamed):
    votes = crowds.ratings(crowds.random.normal(5, 2, 100), 1.0).round()
    other, name = renamed(votes, "task")
    assert_same(cb.fit(cb.Ratings(votes)).ratings, cb.fit(cb.Ratings(other)).ratings, name)


def test_preferences(crowds, renamed):
    votes = crowds.duels(crowds.random.normal(size=12), *crowds.random.integers(12, size=(2, 600)), edge=0.5)
    votes["prompt"] = votes.index % 7
    other, name = renamed(votes, "left", "right", "label", "prompt")
    scores = cb.fit(cb.Preferences(votes)).scores
    assert_same(scores, cb.fit(cb.Preferences(other)).scores, name)
    turned = votes.rename(columns={"left": "right", "right": "left"})
    np.testing.assert_allclose(cb.fit(cb.Preferences(turned)).scores, scores, atol=0.01)


def test_similarities(crowds, renamed):
    left, right = crowds.random.integers(30, size=(2, 900))
    said = crowds.answers(left % 3 == right % 3, 0.8, 2)
    votes = pd.DataFrame({"worker": np.arange(900) % 12, "left": left, "right": right, "label": said})
    other, name = renamed(votes.rename(columns={"left": "right", "right": "left"}), "left", "right")
    old, new = (cb.fit(cb.Similarities(frame)).clusters for frame in (votes, other))
    assert adjusted_rand_score(old, new[name[old.index]]) == 1
