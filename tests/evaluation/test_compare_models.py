"""Ranking models and links by held-out votes."""

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.datasets import simulated

ABILITY = pd.Series([2.0, 2.0, -2.0] * 10 + [2.0] * 10)
LABELS = simulated.labels(ABILITY, 200, n_classes=2, easiness=1.0).votes
DUELS = simulated.preferences(ABILITY, 5, 160, spread=2).votes
QUICK = {"folds": 2, "draws": 8}


def test_a_link_that_shares_what_is_shared_ranks_first():
    """Four votes each do not show who inverts, and the labels do. Only the table that all have is scored."""
    tasks = {"labels": cb.OneCoin(LABELS), "duels": cb.HBTL(DUELS)}
    models = {"alone": cb.HBTL(DUELS.frame), "shared": cb.Composite(tasks, "identical")}
    ranked = cb.compare_models(models, **QUICK)
    assert list(ranked.index) == ["shared", "alone"] and (ranked.votes == len(DUELS)).all()
    assert ranked.difference["alone"] == pytest.approx(np.diff(ranked.log_likelihood).item())
    assert ranked.difference["alone"] < -2 * ranked.difference_se["alone"] < 0


def test_a_model_without_ties_gains_nothing_from_them():
    frame = simulated.preferences(ABILITY[:2], 5, 300).votes.frame
    tied = cb.Preferences(frame.assign(label=frame.label.mask(frame.index % 3 == 0)))
    ranked = cb.compare_models({"ties": tied, "none": cb.BradleyTerry(tied)}, **QUICK)
    assert (ranked.votes == 200).all() and np.ptp(ranked.log_loss) < 0.03


@pytest.mark.parametrize(
    ("models", "options", "words"),
    [
        ([LABELS], {}, "by name"),
        ({"a": LABELS.frame}, {}, "expected a model"),
        ({"a": DUELS, "b": DUELS.take(slice(100))}, {}, "'b' lacks"),
        ({"a": DUELS}, {"folds": 1}, "folds"),
        ({"a": DUELS}, {"draws": 0}, "draws"),
        ({"a": DUELS}, {"seed": "x"}, "seed"),
    ],
)
def test_bad_input_is_named(models, options, words):
    with pytest.raises(cb.InputError, match=words):
        cb.compare_models(models, **options)
