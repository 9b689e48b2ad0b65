from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import crowdbayes as cb
from crowdbayes.datasets import simulated

ABILITY = simulated.abilities(8)[0]
LABELS, TRUTH = simulated.labels(ABILITY, 60, votes_per_task=3)
DUELS = simulated.preferences(ABILITY, 6, 200).votes


@dataclass(frozen=True)
class Halved(cb.Calibration):
    """Evidence counts for a share."""

    name, corrects = "halved", "logits"

    share: float = 0.5

    def __call__(self, fit, logits):
        return self.share * logits


def test_with_none_the_results_are_the_programs_own():
    joint = cb.fit({"a": cb.Labels(LABELS.frame, TRUTH[:20]), "b": DUELS}, calibration=None)
    assert not joint.calibration
    np.testing.assert_allclose(
        joint["a"].probabilities[20:], softmax(joint["a"].mode("label_logits"), 1)[20:]
    )
    score = joint["b"].mode("score")
    np.testing.assert_allclose(joint["b"].scores, score - score.mean())
    pd.testing.assert_series_equal(joint["a"].workers.ability, joint["a"].site("ability").ability)


def test_each_prints_and_can_be_kept_or_dropped_by_name():
    table = cb.Labels(LABELS.frame, TRUTH[:20])
    fit = cb.fit(table)
    assert list(fit.calibration)[:4] == ["dependence", "ties", "gold_temperature", "gold_regression"]
    assert f"(temperature {fit.calibration['gold_temperature'].temperature:.3g})" in repr(fit.calibration)
    assert list(cb.fit(table, calibration=["ties"]).calibration) == ["ties"]
    without = cb.fit(table, calibration={"dependence": None})
    assert list(without.calibration) == list(fit.calibration)[1:]
    with pytest.raises(cb.InputError, match="no calibration 'hedge': it has 'dependence'"):
        cb.fit(table, calibration=["hedge"])


def test_the_choice_outlives_saving_and_goes_to_a_new_batch(tmp_path):
    fit = cb.fit(DUELS, calibration=["related_votes"])
    fit.save(tmp_path / "fit.npz")
    again = cb.load(tmp_path / "fit.npz")
    pd.testing.assert_frame_equal(again.intervals(0.5), fit.intervals(0.5))
    assert repr(again.calibration) == repr(fit.calibration)
    assert list(again.score(DUELS).calibration) == ["related_votes"]


def test_a_users_own_is_applied_and_still_prints_when_opened(tmp_path, monkeypatch):
    fit = cb.fit(LABELS, calibration=[Halved()])
    np.testing.assert_allclose(fit.probabilities, softmax(fit.logits() / 2, 1))
    fit.save(tmp_path / "fit.npz")
    again = cb.load(tmp_path / "fit.npz")
    assert repr(again.calibration) == "halved: Evidence counts for a share. (share 0.5)"
    pd.testing.assert_frame_equal(again.probabilities, fit.probabilities)
    assert again.score(LABELS).calibration == fit.calibration

    monkeypatch.setattr(Halved, "name", "not defined here")
    again = cb.load(tmp_path / "fit.npz")
    assert list(again.calibration) == ["halved"]
    with pytest.raises(cb.InputError, match="define its class"):
        again.score(LABELS)


def test_one_with_nothing_to_correct_is_refused():
    with pytest.raises(cb.InputError, match="halved corrects 'logits', but this fit has only 'abilities'"):
        cb.fit(DUELS, calibration=[Halved()])


@pytest.mark.parametrize(
    ("model_type", "site"),
    [(cb.LabelModel, "bias"), (cb.DawidSkene, "confusion"), (cb.PreferenceModel, "side")],
)
def test_a_model_prints_the_form_that_it_has(model_type, site):
    if model_type.takes is cb.Labels:
        tables = LABELS, LABELS.frame.drop_duplicates("task")
    else:
        tables = DUELS, DUELS.frame.assign(label=DUELS.frame.left)
    models = [model_type(table) for table in tables]
    assert (
        [site in model.simulate().truth for model in models]
        == [site in repr(model) for model in models]
        == [True, False]
    )
