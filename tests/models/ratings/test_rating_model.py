import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

import crowdbayes as cb
from crowdbayes.models.ratings.noise import Clipped

TRUTH = pd.Series(np.random.default_rng(1).normal(50, 10, 150))


def rated(per_task, bias=0.0, noise=6.0, gain=1.0, n_workers=10):
    random = np.random.default_rng(0)
    task = TRUTH.index.repeat(per_task)
    worker = random.random((len(TRUTH), n_workers)).argsort(1)[:, :per_task].ravel()
    bias, noise, gain = (np.broadcast_to(trait, n_workers)[worker] for trait in (bias, noise, gain))
    label = 50 + bias + gain * (TRUTH[task].to_numpy() - 50) + noise * random.normal(size=len(task))
    return pd.DataFrame({"task": task, "worker": worker, "label": label})


def error(values):
    return ((values - TRUTH) ** 2).mean() ** 0.5


def test_clipped_errors_match_scipy():
    loc, scale, tail = torch.tensor([[0.3] * 3, [1.2] * 3, [2.0] * 3], dtype=torch.float64)
    theirs = stats.johnsonsu(0, 2.0, 0.3, 2.4)
    ours = Clipped(loc, -scale.log(), tail, (-1.0, 2.0)).log_prob(loc.new_tensor([-1.0, 0.9, 2.0]))
    np.testing.assert_allclose(ours, [theirs.logcdf(-1), theirs.logpdf(0.9), theirs.logsf(2)])
    mean = stats.norm(0.3, 1.2).expect(lambda x: np.clip(x, -1, 2))
    np.testing.assert_allclose(Clipped(loc, -scale.log(), tail, (-1.0, 2.0)).mean, mean, atol=1e-6)


def test_bias_and_noise_are_recovered_and_beat_the_mean():
    bias, noise = np.tile([-6.0, 6.0], 5), np.geomspace(2, 14, 10)
    votes = rated(5, bias, noise)
    fit = cb.fit(cb.Ratings(votes))
    assert error(fit.values) < 0.7 * error(votes.groupby("task").label.mean())
    assert np.corrcoef(fit.workers.bias, bias)[0, 1] > 0.95
    assert np.corrcoef(fit.workers.noise, noise)[0, 1] > 0.85
    assert np.corrcoef(fit.workers.ability, noise)[0, 1] < -0.5


@pytest.mark.parametrize("per_task", [1, 2, 6])
def test_intervals_cover_the_truth_however_few_the_ratings(per_task):
    ratings = cb.fit(cb.Ratings(rated(per_task))).ratings
    assert 0.8 < TRUTH.between(ratings.low, ratings.high).mean() <= 0.98


def test_likert_values_stay_on_the_scale():
    votes = rated(5)
    fit = cb.fit(cb.Ratings(votes.assign(label=(votes.label / 6 - 5).round().clip(1, 5))))
    assert 1 <= fit.ratings.low.min() < fit.ratings.high.max() <= 5
    assert fit.values.corr(TRUTH) > 0.9


def test_typing_slips_are_forgiven():
    votes = rated(5)
    slipped = votes.assign(label=votes.label.mask(votes.index % 97 == 0, 5000))
    assert error(cb.fit(cb.Ratings(slipped)).values) < 1.1 * error(slipped.groupby("task").label.median())


def test_gold_corrects_a_crowd_that_is_off_together():
    fit = cb.fit(cb.Ratings(rated(5, bias=12.0, gain=0.5, noise=2.0), gold=TRUTH[:20]))
    pd.testing.assert_series_equal(fit.values[:20], TRUTH[:20], check_names=False, check_index=False)
    assert error(fit.values) < 2.5
    assert TRUTH.between(fit.ratings.low, fit.ratings.high).mean() > 0.85


def test_gold_settles_who_inverts():
    votes = rated(5, gain=[-1, -1, -1, 1, 1], n_workers=5)
    fit = cb.fit(cb.Ratings(votes, gold=TRUTH[:15]))
    assert fit.values.corr(TRUTH) > 0.9
    assert list(fit.workers.flag) == ["inverted"] * 3 + [""] * 2


def test_bad_workers_are_flagged_and_discounted():
    gain, noise = np.r_[0, -1, 0, np.ones(9)], np.r_[12, 4, 0, np.full(9, 4)]
    fit = cb.fit(cb.Ratings(rated(10, 0.0, noise, gain, 12)))
    assert list(fit.workers.flag) == ["guessing", "inverted", "constant"] + [""] * 9
    assert error(fit.values) < 3.5


@pytest.mark.parametrize("labels", [[3], [3, 3, 3], [0.1, 0.1, 0.1]])
def test_identical_ratings_give_that_rating(labels):
    fit = cb.fit(cb.Ratings(pd.DataFrame({"task": "a", "worker": range(len(labels)), "label": labels})))
    assert fit.values["a"] == pytest.approx(labels[0], abs=0.01)
    assert fit.ratings.low["a"] < fit.ratings.high["a"]


def test_ratings_join_a_composite(duels):
    trait = np.r_[0, np.ones(9)]
    tasks = {
        "stars": cb.Ratings(rated(5, gain=trait)),
        "duels": cb.Preferences(duels(np.arange(5.0), 900, 10, 0, trait)),
    }
    joint = cb.fit(cb.Composite(tasks))
    assert joint["stars"].values.corr(TRUTH) > 0.9
    assert joint.workers.ability.idxmin() == 0


def test_on_snows_ratings_it_beats_the_mean_and_is_never_far_behind(data):
    gains = []
    for name in ["anger", "disgust", "fear", "joy", "sadness", "surprise", "valence", "wordsim"]:
        votes = pd.read_csv(data / f"composite/snow2008/{name}.csv")
        truth = pd.read_csv(data / f"composite/snow2008/{name}.truth.csv", index_col="task").label
        plain = votes.groupby("task").label.mean().corr(truth)
        gains.append(cb.fit(cb.Ratings(votes)).values.corr(truth) - plain)
    assert np.mean(gains) > 0.005
    assert min(gains) > -0.015
