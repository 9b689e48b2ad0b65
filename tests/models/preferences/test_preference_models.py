import numpy as np
import pandas as pd
import pytest
import torch
from pyro.distributions import Normal
from scipy.optimize import minimize
from scipy.special import expit, log_expit

import crowdbayes as cb
from crowdbayes.models.preferences.outcomes import Davidson
from crowdbayes.models.preferences.score_errors import design_effect, normal_errors, precision

SCORES = np.linspace(-1.5, 1.5, 12)


def frame(*rows):
    return pd.DataFrame(rows, columns=["worker", "left", "right", "label"])


def test_bradley_terry_finds_the_mode_of_the_votes_taken_one_by_one(duels):
    votes = duels(SCORES, 600)
    votes["label"] = votes.label.astype(object).mask(votes.index % 7 == 0, None)
    won = np.where(votes.label.isna(), 0.5, votes.label == votes.left)

    def loss(score):
        gap = score[votes.left] - score[votes.right]
        return score @ score / 8 - won @ log_expit(gap) - (1 - won) @ log_expit(-gap)

    fit = cb.fit(cb.BradleyTerry(votes, priors={"score": Normal(0.0, 2.0)}))
    np.testing.assert_allclose(fit.scores, minimize(loss, np.zeros(12)).x, atol=0.01)


def test_bradley_terry_agrees_with_choix_on_plenty_of_votes(duels):
    choix = pytest.importorskip("choix")
    votes = duels(SCORES[::3], 4000)
    loser = votes.left + votes.right - votes.label
    theirs = choix.ilsr_pairwise(4, list(zip(votes.label, loser, strict=True)))
    np.testing.assert_allclose(cb.fit(cb.BradleyTerry(votes)).scores, theirs, atol=0.01)


def test_davidson_draws_what_it_scores():
    outcome = Davidson(torch.full((40_000,), 1.0), torch.full((40_000,), 0.3))
    odds = np.exp([-0.5, 0.3, 0.5])
    with torch.random.fork_rng():
        torch.manual_seed(0)
        drawn = outcome.sample()
    for value, chance in zip((0.0, 0.5, 1.0), odds / odds.sum(), strict=True):
        assert outcome.log_prob(torch.tensor(value)).exp()[0] == pytest.approx(chance, abs=1e-6)
        assert (drawn == value).double().mean() == pytest.approx(chance, abs=0.01)


@pytest.mark.parametrize("model", [cb.PreferenceModel, cb.BradleyTerry])
def test_a_model_recovers_what_it_simulates(duels, model):
    votes = duels(SCORES, 4000)
    votes["label"] = votes.label.astype(object).mask(votes.index == 0, None)
    simulation = model(votes).simulate(given={"score": SCORES})
    assert np.corrcoef(cb.fit(model(simulation.table)).scores, SCORES)[0, 1] > 0.98


def test_a_newcomer_barely_moves_the_others(duels):
    votes = duels(SCORES, 14_000)
    before = cb.fit(cb.Preferences(votes))
    after = cb.fit(cb.Preferences(pd.concat([votes, frame((0, 99, 11, 99))]))).ranking
    assert np.ptp(after.score.drop(99) - before.scores) < 0.03
    width = after.high - after.low
    assert width[99] > 5 * width.drop(99).max()


@pytest.mark.parametrize("model", [cb.PreferenceModel, cb.BradleyTerry])
def test_an_item_that_never_loses_has_a_finite_score_and_a_wide_interval(duels, model):
    unbeaten = frame(*[(k, 99, k, 99) if k % 2 else (k, k, 99, 99) for k in range(12)])
    ranking = cb.fit(model(pd.concat([duels(SCORES, 1500), unbeaten]))).ranking
    width = ranking.high - ranking.low
    assert 1 < ranking.score[99] < 5
    assert width[99] > 2 * width.drop(99).max()


def test_groups_that_were_never_compared_are_ranked_apart(duels):
    small = duels(SCORES[::4], 300)
    small[["left", "right", "label"]] += 100
    fit = cb.fit(cb.Preferences(pd.concat([duels(SCORES, 1500), small])))
    apart = fit.ranking[fit.ranking.group == 1]
    assert list(apart.index) == [102, 101, 100]
    assert list(apart["rank"]) == [1, 2, 3]
    assert apart.worst_rank.max() == 3
    assert apart.score.sum() == pytest.approx(0, abs=1e-9)
    assert fit.win_probability(11, 100) == 0.5
    assert "2 groups" in fit.summary()


def test_a_favoured_side_is_reported_and_not_credited_to_the_item():
    random = np.random.default_rng(0)
    a_left, left_won = random.random(4000) < 0.9, random.random(4000) < expit(1.0)
    left, right = np.where(a_left, "a", "b"), np.where(a_left, "b", "a")
    votes = {
        "worker": np.arange(4000) % 40,
        "left": left,
        "right": right,
        "label": np.where(left_won, left, right),
    }
    fit = cb.fit(cb.Preferences(pd.DataFrame(votes)))
    assert abs(fit.scores["a"] - fit.scores["b"]) < 0.1
    assert fit.side_advantage == pytest.approx(1.0, abs=0.15)
    assert "left item wins" in fit.summary()


def test_winners_all_written_on_the_left_are_no_side_bias(duels):
    votes = duels(SCORES, 1500)
    written = votes.assign(left=votes.label, right=votes.left + votes.right - votes.label)
    fit = cb.fit(cb.Preferences(written))
    np.testing.assert_allclose(fit.scores, cb.fit(cb.Preferences(votes)).scores, atol=0.1)
    assert set(fit.workers.flag) == {""}


def test_bad_workers_are_flagged_with_their_reasons(duels):
    ability, side = np.ones(40), np.zeros(40)
    ability[:2], side[2] = (0, -1), 50
    votes = duels(SCORES, 4000, 40, side, ability)
    votes["label"] = votes.label.astype(object).mask(votes.worker == 3, None)
    fit = cb.fit(cb.Preferences(votes))
    assert list(fit.workers.flag) == ["guessing", "inverted", "one-sided", "constant"] + [""] * 36
    assert fit.workers.high[1] < 0
    assert fit.win_probability(11, 0, worker=1) < 0.3 < 0.8 < fit.win_probability(11, 0, worker="nobody")


def test_win_probabilities_take_lists_and_name_an_unknown_item(duels):
    fit = cb.fit(cb.HBTL(duels(SCORES, 600)))
    gaps = fit.scores[[3, 9]].to_numpy() - fit.scores[5]
    np.testing.assert_allclose(fit.win_probability([3, 9], "5"), expit(gaps))
    np.testing.assert_allclose(fit.win_probability([3, 9], 5, 2), expit(fit.workers.ability[2] * gaps))
    with pytest.raises(cb.InputError, match="'zebra'"):
        fit.win_probability("zebra", 1)
    with pytest.raises(cb.InputError, match="level"):
        fit.intervals(90)


@pytest.mark.parametrize("taste", [0.0, 1.0])
def test_intervals_cover_the_truth_when_workers_have_tastes(duels, taste):
    covered = []
    for seed in range(4):
        random = np.random.default_rng(seed)
        score = random.normal(size=40)
        votes = duels(score + taste * random.normal(size=(10, 40)), 4000, 10, seed=seed)
        ranking = cb.fit(cb.Preferences(votes)).ranking.sort_index()
        truth = (score - score.mean()) / np.sqrt(1 + 0.7 * taste**2)  # tastes blur the crowd's votes
        covered.append((ranking.low <= truth) & (truth <= ranking.high))
    assert 0.82 < np.mean(covered) < 0.96


def test_votes_cast_five_times_over_have_five_times_the_variance(duels):
    table = cb.Preferences(pd.concat([duels(np.zeros(30), 3000, 2000)] * 5))
    information = np.full(len(table), 0.25)
    total = precision(table, information, 1.0).diagonal()
    assert design_effect(table, table.left_won - 0.5, information, total).mean() == pytest.approx(5, rel=0.1)


def test_errors_of_many_items_have_nearly_the_exact_variance(duels):
    table = cb.Preferences(duels(np.zeros(2100), 40_000))
    matrix = precision(table, np.full(len(table), 0.2), 1.0)
    exact = np.diag(np.linalg.inv(matrix.toarray()))
    assert np.mean(normal_errors(matrix, np.arange(2100)).var(1) / exact) == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("label", ["a", None])
def test_one_vote_gives_honest_doubt(label):
    fit = cb.fit(cb.Preferences(frame(("ann", "a", "b", label))))
    assert (fit.ranking.low < 0).all()
    assert (fit.ranking.high > 0).all()
    assert list(fit.ranking.worst_rank) == [2, 2]
    assert fit.workers.flag["ann"] == ""


def test_the_order_of_rows_changes_nothing(duels):
    votes = duels(SCORES, 500)
    rankings = [cb.fit(cb.Preferences(rows)).ranking for rows in (votes, votes[::-1])]
    pd.testing.assert_frame_equal(*rankings)


def test_readinglevel(data):
    scores = cb.fit(cb.Preferences(pd.read_csv(data / "preference/readinglevel/labels.csv"))).scores
    truth = pd.read_csv(data / "preference/readinglevel/truth.csv", index_col="item").score[scores.index]
    ours, true = (np.subtract.outer(x.to_numpy(), x.to_numpy()) for x in (scores, truth))
    assert (ours[true > 0] > 0).mean() > 0.683  # the best peer's
