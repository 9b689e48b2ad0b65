"""Ordinary designs, on which a ranking must be no worse than plain Bradley-Terry's and its intervals true."""

import numpy as np
import pandas as pd
import pytest
from pyro.distributions import LogNormal
from sklearn.linear_model import LogisticRegression

import crowdbayes as cb

MODELS = [cb.PreferenceModel, cb.BradleyTerry, cb.HBTL, cb.CrowdBT]


def against_plain(votes, quality, model=cb.PreferenceModel):
    """The gain in Kendall's tau over a logistic regression, and the intervals' coverage."""
    ranking, truth = cb.fit(model(votes)).ranking.sort_index(), pd.Series(quality - quality.mean())
    design = np.eye(len(quality))[votes.left] - np.eye(len(quality))[votes.right]
    plain = LogisticRegression(C=25, fit_intercept=False, tol=1e-7, max_iter=2000)
    plain.fit(design, votes.label == votes.left)
    ours, theirs = (truth.corr(x, method="kendall") for x in (ranking.score, pd.Series(plain.coef_[0])))
    return ours - theirs, truth.between(ranking.low, ranking.high).mean()


def ladder(crowds, items, reach):
    lower = crowds.random.integers(items - reach, size=100 * items)
    quality = np.linspace(-2, 2, items)
    sides = crowds.either_side(lower, lower + crowds.random.integers(1, reach + 1, len(lower)))
    return crowds.duels(quality, *sides), quality


def round_robin(prompts, items):
    prompt, left, right = np.indices((prompts, items, items)).reshape(3, -1)
    return prompt[left != right], left[left != right], right[left != right]


def test_random_pairs(crowds):
    results = []
    for items in (15, 30, 60):
        quality = crowds.random.normal(size=items)
        votes = crowds.duels(quality, *crowds.random.integers(items, size=(2, 60 * items)))
        results.append(against_plain(votes, quality))
    gain, coverage = np.mean(results, 0)
    assert gain > -0.03 and coverage > 0.8


def test_passers_by_do_not_stretch_the_scores(crowds):
    """At a plain mode, each one's ability would bend to excuse their surprising votes."""
    quality = crowds.random.normal(size=20)
    votes = crowds.duels(quality, *crowds.random.integers(20, size=(2, 1800)), workers=1500)
    assert cb.fit(cb.HBTL(votes)).scores.std() == pytest.approx(quality.std(), rel=0.25)


def test_a_few_random_pairs_are_not_taken_for_a_ladder(crowds):
    pairs = crowds.random.integers(200, size=(2, 400)).repeat(10, 1)
    votes = crowds.duels(crowds.random.normal(size=200), *crowds.either_side(*pairs))
    assert not cb.PreferenceModel(votes).bends.size


def test_the_search_begins_with_a_ladders_ends_apart(crowds):
    model = cb.PreferenceModel(ladder(crowds, 25, 1)[0])
    assert np.diff(model.start()["score"].view(5, 5).mean(1)[[0, -1]]) > 1.5


def test_plenty_of_votes_spare_the_search_for_a_spread(crowds):
    votes = crowds.duels(crowds.random.normal(size=20), *crowds.random.integers(20, size=(2, 10_000)))
    plain, learned = (
        cb.fit(cb.BradleyTerry(votes, priors=x)) for x in (None, {"score_spread": LogNormal(0.0, 0.7)})
    )
    np.testing.assert_allclose(plain.scores, learned.scores, atol=0.05)
    assert plain.diagnostics.steps < learned.diagnostics.steps


def test_scores_predict_the_votes_of_a_crowd_with_guessers(crowds):
    quality, pairs = crowds.random.normal(0, 1.5, 15), crowds.random.integers(15, size=(2, 4000))
    votes, guessed = crowds.duels(quality, *pairs), crowds.duels(0 * quality, *pairs)
    votes["label"] = votes.label.mask(votes.worker < 8, guessed.label)
    chance = cb.fit(cb.Preferences(votes)).win_probability(votes.left, votes.right)
    favourite_won = (votes.label == votes.left) == (chance > 0.5)
    assert np.maximum(chance, 1 - chance).mean() == pytest.approx(favourite_won.mean(), abs=0.02)


@pytest.mark.parametrize("model", MODELS[:3])
def test_a_ladder_on_which_only_neighbours_meet(crowds, model):
    sizes = [(25, 1), (40, 2), (60, 3), (60, 1), (30, 3), (50, 2)]
    gain, coverage = np.mean([against_plain(*ladder(crowds, *size), model) for size in sizes], 0)
    assert gain > -0.05 and coverage > 0.65


def test_a_ladder_that_is_only_roughly_in_order(crowds):
    results = []
    for _ in range(5):
        quality, lower = (
            crowds.random.normal(np.linspace(-2, 2, 40), 0.4),
            crowds.random.integers(39, size=4000),
        )
        results.append(against_plain(crowds.duels(quality, *crowds.either_side(lower, lower + 1)), quality))
    gain, coverage = np.mean(results, 0)
    assert gain > -0.05 and coverage > 0.65


def test_the_planner_does_not_claim_a_ladder_that_it_lacks(crowds):
    misses = []
    for _ in range(4):
        votes, quality = ladder(crowds, 50, 1)
        fit = cb.fit(cb.Preferences(votes))
        right = (1 + fit.scores.sort_index().corr(pd.Series(quality), method="kendall")) / 2
        misses.append(cb.planners.PairPlanner(tolerance=0).expected_accuracy(fit) - right)
    assert np.mean(misses) < 0.15


def test_the_planners_own_design_keeps_intervals_true(crowds):
    planner, covered = cb.planners.PairPlanner(accuracy=1.0, tolerance=0), []
    for _ in range(3):
        quality, rounds = crowds.random.normal(0, 1.5, 40), []
        asked = planner.first(range(40), 400)
        for _ in range(8):
            rounds.append(crowds.duels(quality, asked.left.to_numpy(), asked.right.to_numpy()))
            asked = planner.next(cb.fit(cb.Preferences(votes := pd.concat(rounds))), 400)
        covered.append(against_plain(votes, quality)[1])
    assert np.mean(covered) > 0.75


@pytest.mark.parametrize("design", ["checkpoints", "baseline", "ours and theirs"])
def test_sides_that_follow_the_items_are_not_taken_for_a_leaning(crowds, design):
    quality, some = np.linspace(-1.5, 1.5, 15), crowds.random.integers(14, size=3000)
    sides = {
        "checkpoints": (some + 1, some),
        "baseline": (some + 1, 0 * some),
        "ours and theirs": (10 + some % 5, crowds.random.integers(10, size=3000)),
    }
    fit = cb.fit(cb.Preferences(crowds.duels(quality, *sides[design])))
    np.testing.assert_allclose(fit.scores.sort_index(), quality, atol=0.8)
    assert fit.side_advantage == 0 and "assume none" in fit.summary()


def test_the_favourite_on_the_left_of_a_sparse_table(crowds):
    quality = np.sort(crowds.random.normal(size=150))
    worse, better = np.sort(crowds.random.integers(150, size=(2, 1200)), axis=0)
    gain, coverage = against_plain(crowds.duels(quality, better, worse), quality)
    assert gain > -0.03 and coverage > 0.75


def test_a_leaning_is_found_where_a_few_votes_swap_the_sides(crowds):
    swapped = 1 * (np.arange(3000) < 200)
    fit = cb.fit(cb.Preferences(crowds.duels(np.zeros(2), swapped, 1 - swapped, edge=1.0)))
    assert np.ptp(fit.scores) < 0.3


def test_leagues_that_seldom_meet_keep_their_distance(crowds):
    quality = np.repeat([-2.0, 0.0, 2.0], 10) + crowds.random.normal(0, 0.3, 30)
    within = crowds.random.integers(10, size=(2, 4000)) + 10 * crowds.random.integers(3, size=4000)
    below = crowds.random.integers(20, size=120)
    sides = np.hstack([within, crowds.either_side(below, below + 10)])
    scores = cb.fit(cb.Preferences(crowds.duels(quality, *sides))).scores.sort_index()
    assert scores[20:].mean() - scores[:10].mean() == pytest.approx(4, abs=1.5)


@pytest.mark.parametrize("model", MODELS)
def test_a_newcomer_who_beats_the_best_ranks_high(crowds, model):
    quality = np.linspace(2, -2, 60)
    shown = np.exp(quality) / np.exp(quality).sum()
    votes = crowds.duels(quality, *crowds.random.choice(60, (2, 10_000), p=shown))
    rivals = np.arange(12) % 10
    debut = pd.DataFrame({"worker": range(12), "left": 60, "right": rivals, "label": [60] * 9 + [9, 0, 1]})
    assert cb.fit(model(pd.concat([votes, debut]))).ranking.at[60, "rank"] <= 10


def test_a_judge_who_sees_both_orders_casts_two_votes(crowds):
    prompt, left, right = round_robin(200, 5)
    votes = crowds.duels(np.zeros(5), left, right, workers=1, edge=1.0).assign(prompt=prompt)
    fit = cb.fit(cb.Preferences(votes))
    assert len(fit.table) == len(votes)
    assert np.ptp(fit.scores) < 0.3
    assert fit.side_advantage == pytest.approx(1.0, abs=0.15)


def test_intervals_allow_for_votes_that_share_a_prompt(crowds):
    (prompt, left, right), covered = round_robin(40, 8), []
    for _ in range(15):
        knack = crowds.random.normal(size=(40, 8))
        votes = crowds.duels(np.zeros(8), left, right, 200, knack[prompt, left] - knack[prompt, right])
        ranking = cb.fit(cb.Preferences(votes.assign(prompt=prompt))).ranking
        covered.append((ranking.low < 0) & (ranking.high > 0))
    assert 0.8 <= np.mean(covered) <= 0.97


@pytest.mark.parametrize("others", ["lean left", "always left", "have another taste"])
def test_sharp_judges_who_agree_are_no_ring(crowds, others):
    quality, taste = crowds.random.normal(size=(2, 25))
    pairs = crowds.random.integers(25, size=(2, 330))
    own, rest, edge = {
        "lean left": (30 * quality, quality, 1.5),
        "always left": (30 * quality, quality, 50),
        "have another taste": (3 * quality, 3 * taste, 0),
    }[others]
    judges = [crowds.duels(own, *pairs) for _ in range(4)] + [
        crowds.duels(rest, *pairs, 1, edge) for _ in range(5)
    ]
    model = cb.PreferenceModel(pd.concat(votes.assign(worker=k) for k, votes in enumerate(judges)))
    assert (model.voice == 1).all()


def test_judges_who_copy_one_another_are_one_voice(crowds):
    (prompt, left, right), quality = round_robin(15, 6), np.linspace(-2, 2, 6)
    honest = [crowds.duels(quality, left, right).assign(worker=k) for k in range(5)]
    sheet = crowds.duels(np.zeros(6), left, right)
    votes = pd.concat([*honest, *(sheet.assign(worker=k) for k in range(5, 12))])
    fit = cb.fit(cb.Preferences(votes.assign(prompt=np.tile(prompt, 12))))
    assert fit.workers.flag.tolist() == [""] * 5 + ["copies"] * 7
    assert fit.scores.sort_index().is_monotonic_increasing
