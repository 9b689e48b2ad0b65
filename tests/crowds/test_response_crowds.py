"""Responses whose errors on different questions go together."""

import pandas as pd
import pytest

import crowdbayes as cb


def test_questions_that_tell_the_same_are_not_counted_twice(crowds):
    traits, truth = crowds.random.random((10, 8)) < 0.5, pd.Series(crowds.random.integers(10, size=300))
    seen = traits[truth] ^ (crowds.random.random((300, 8)) < 0.2)
    key = pd.DataFrame(1 * traits.repeat(5, 1)).add_prefix("q")
    cells = pd.DataFrame(seen.repeat(5, 1), columns=key.columns).rename_axis(index="task", columns="question")
    votes = cells.stack().reset_index(name="answer").assign(worker=lambda x: x.task % 10)
    net = cb.NoisyOR.learn(votes[votes.task < 200], truth[:200], key=key)
    fit = cb.fit(cb.ResponseModel(votes[votes.task >= 200], net))
    assert fit.confidence.mean() == pytest.approx((fit.labels == truth[200:]).mean(), abs=0.18)
