"""Ordinary ratings, whose values must be no worse than their means, and duplicates."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from sklearn.metrics import adjusted_rand_score

import crowdbayes as cb


def error(values, truth):
    return np.sqrt(np.mean((values.sort_index() - truth) ** 2))


@pytest.mark.parametrize("skew", [0.8, 1.5])
def test_counts_with_a_long_tail(crowds, skew):
    ratios = []
    for _ in range(3):
        log_truth = crowds.random.normal(3, skew, 300)
        votes = crowds.ratings(log_truth, 0.1).eval("label = exp(label)").round()
        fit, truth = cb.fit(cb.Ratings(votes)), np.exp(log_truth)
        ratios.append(error(fit.values, truth) / error(votes.groupby("task").label.mean(), truth))
        assert set(fit.workers.flag) == {""}
    assert np.mean(ratios) < 1.15


def test_intervals_are_wider_where_errors_grow_with_the_value(crowds):
    log_truth = crowds.random.normal(3, 0.6, 150)
    ratings = cb.fit(cb.Ratings(crowds.ratings(log_truth, 0.1).eval("label = exp(label)"))).ratings
    width = (ratings.high - ratings.low).to_numpy()[log_truth.argsort()]
    sizes = np.exp(np.sort(log_truth))
    assert width[-30:].mean() / width[:30].mean() == pytest.approx(
        sizes[-30:].mean() / sizes[:30].mean(), rel=0.3
    )


def test_raters_who_agree_on_a_far_value_are_believed(crowds):
    truth = np.r_[2000, crowds.random.normal(50, 15, 199)]
    assert cb.fit(cb.Ratings(crowds.ratings(truth, 6))).values[0] == pytest.approx(2000, abs=15)


def test_one_pasted_number_harms_no_value_and_no_worker(crowds):
    truth = crowds.random.normal(50, 15, 300)
    votes = crowds.ratings(truth, 6).round()
    clean = votes.groupby("task").label.mean()
    votes.loc[7, "label"] = 4_412_345_678
    fit = cb.fit(cb.Ratings(votes))
    assert error(fit.values, truth) < 1.1 * error(clean, truth)
    assert set(fit.workers.flag) == {""}


def test_gold_keeps_values_on_the_scale(crowds):
    level = crowds.random.normal(4.6, 0.8, 400)
    votes = crowds.ratings(level - 1.2, 0.6, each=4, workers=6)
    votes["label"] = votes.label.round().clip(1, 5)
    ratings = cb.fit(cb.Ratings(votes, gold=pd.Series(level[:80]).clip(1, 5))).ratings
    assert ratings.low.min() >= 1 and ratings.high.max() <= 5
    assert error(ratings.value, level.clip(1, 5)) < 0.35


def test_gold_from_the_top_of_the_scale_does_not_cut_off_the_bottom(crowds):
    level = np.r_[1.0, crowds.random.normal(4.6, 0.8, 299)]
    votes, stars = crowds.ratings(level, 0.6), pd.Series(level).round().clip(1, 5)
    fit = cb.fit(cb.Ratings(votes.assign(label=votes.label.round().clip(1, 5)), gold=stars[stars >= 4][:15]))
    assert fit.values[0] < 2.5


def test_gold_from_both_ends_of_the_scale(crowds):
    level = pd.Series(crowds.random.normal(3, 1, 200))
    votes = crowds.ratings(level.to_numpy(), 0.7, each=3)
    gold = pd.concat([0 * level.nlargest(10) + 5, 0 * level.nsmallest(10) + 1])
    fit = cb.fit(cb.Ratings(votes.assign(label=votes.label.round().clip(1, 5)), gold=gold))
    assert error(fit.values, level.clip(1, 5)) < 0.55


@pytest.mark.parametrize("each", [3, 10])
def test_ratings_of_0_and_1(crowds, each):
    share, votes = crowds.random.random(400), crowds.shifts(400, each, 20)
    votes["label"] = 1.0 * (crowds.random.random(len(votes)) < share[votes.task])
    ratings = cb.fit(cb.Ratings(votes)).ratings
    assert error(ratings.value, share) < error(votes.groupby("task").label.mean(), share)
    assert pd.Series(share).between(ratings.low, ratings.high).mean() > 0.8


def test_a_lone_rating_is_not_shrunk(crowds):
    votes = crowds.ratings(crowds.random.normal(50, 10, 60), 6, each=1, workers=3)
    assert cb.fit(cb.Ratings(votes)).values.std() == pytest.approx(votes.label.std(), rel=0.05)


def test_prices_with_one_rating_each(crowds):
    log_truth = crowds.random.normal(4, 1.5, 200)
    votes, truth = crowds.ratings(log_truth, 0.2, each=1).eval("label = exp(label)"), np.exp(log_truth)
    values = cb.fit(cb.Ratings(votes)).values
    assert values.min() > 0
    assert error(values, truth) < 1.1 * error(votes.label, truth)


def test_a_pasted_number_does_not_stretch_the_scale(crowds):
    votes = crowds.ratings(crowds.random.normal(4.6, 0.8, 300), 0.6)
    stars = votes.label.round().clip(1, 5)
    assert cb.fit(cb.Ratings(votes.assign(label=stars.mask(votes.index == 5, 55)))).ratings.high.max() <= 5


def test_exact_ratings_with_slips_are_taken_at_their_word(crowds):
    truth, votes = crowds.random.integers(10, size=300), crowds.shifts(300, 5, 20)
    votes["label"] = crowds.answers(truth[votes.task], 0.9, 10)
    mean = votes.groupby("task").label.mean()
    assert error(cb.fit(cb.Ratings(votes)).values, truth) < 0.6 * error(mean, truth)


def test_small_counts_on_which_raters_agree(crowds):
    log_truth = crowds.random.normal(1, 0.8, 300)
    votes, truth = crowds.ratings(log_truth, 0.1).eval("label = exp(label)").round(), np.exp(log_truth)
    ratings = cb.fit(cb.Ratings(votes)).ratings
    assert error(ratings.value, truth) < 1.2 * error(votes.groupby("task").label.mean(), truth)
    assert pd.Series(truth).between(ratings.low, ratings.high).mean() > 0.8


@pytest.mark.parametrize("noise", [0.35, 0.8])
def test_intervals_on_stars_cover(crowds, noise):
    level = crowds.random.normal(3, 0.6, 400)
    votes = crowds.ratings(level, noise)
    ratings = cb.fit(cb.Ratings(votes.assign(label=votes.label.round().clip(1, 5)))).ratings
    assert 0.82 < pd.Series(level).between(ratings.low, ratings.high).mean() < 0.98


def test_intervals_cover_where_stars_pile_up_at_the_top(crowds):
    level = crowds.random.normal(4.9, 0.8, 600)
    votes = crowds.ratings(level, 0.6)
    ratings = cb.fit(cb.Ratings(votes.assign(label=votes.label.round().clip(1, 5)))).ratings
    expected = pd.Series(1 + ndtr((level[:, None] - [1.5, 2.5, 3.5, 4.5]) / 0.6).sum(1))
    assert expected.between(ratings.low, ratings.high).mean() > 0.86


def test_a_camp_that_shares_its_errors_does_not_take_over(crowds):
    truth, shared = crowds.random.normal(size=(2, 200))
    votes = crowds.ratings(truth, 0.8, each=6, workers=10)
    votes["label"] = votes.label.mask(
        votes.worker < 4, crowds.random.normal((truth + 0.7 * shared)[votes.task], 0.4)
    )
    assert error(cb.fit(cb.Ratings(votes)).values, truth) < 1.25 * error(
        votes.groupby("task").label.mean(), truth
    )


def test_raters_who_copy_one_another_are_one_voice(crowds):
    level, sheet = crowds.random.normal(3, 1, (2, 400))
    votes = crowds.ratings(level, 0.4, each=7)
    votes["label"] = np.where(votes.worker < 7, sheet[votes.task], votes.label).round().clip(1, 5)
    fit = cb.fit(cb.Ratings(votes))
    assert fit.workers.flag.tolist() == ["copies"] * 7 + [""] * 13
    assert error(fit.values, level.clip(1, 5)) < 0.35


@pytest.mark.parametrize("others", [80, 500])
def test_one_right_vote_a_pair_finds_the_duplicates(crowds, others):
    left, right = np.hstack([[range(200), range(200, 400)], crowds.random.integers(400, size=(2, others))])
    votes = pd.DataFrame({"left": left, "right": right, "label": left % 200 == right % 200})[left != right]
    clusters = cb.fit(cb.Similarities(votes.assign(worker=votes.index % 10))).clusters
    assert adjusted_rand_score(clusters.index % 200, clusters) > 0.9


def test_among_many_noisy_raters_the_unluckiest_are_not_flagged(crowds):
    truth, task = crowds.random.normal(size=1200), np.repeat(np.arange(1200), 5)
    worker, label = crowds.random.integers(300, size=len(task)), crowds.random.normal(truth[task], 3)
    fit = cb.fit(cb.Ratings(pd.DataFrame({"task": task, "worker": worker, "label": label})))
    assert (fit.verdicts.flag != "").sum() <= 3
