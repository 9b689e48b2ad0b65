import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import crowdbayes as cb
from crowdbayes.models.preferences.planner import _choose

PairPlanner = cb.planners.PairPlanner


def unordered(pairs):
    return {frozenset(pair) for pair in pairs.to_numpy()}


def test_the_first_choice_is_the_best_by_brute_force():
    random = np.random.default_rng(0)
    score, root = random.normal(size=6), random.normal(size=(6, 6))
    precision, pairs = root @ root.T + 5 * np.eye(6), np.transpose(np.triu_indices(6, 1))
    contrasts = np.eye(6)[pairs[:, 0]] - np.eye(6)[pairs[:, 1]]
    gap = contrasts @ score

    def variances(matrix):
        return np.einsum("pi,ij,pj->p", contrasts, np.linalg.inv(matrix), contrasts)

    before = variances(precision)
    weight = np.exp(-(gap**2) / before / 2) / np.sqrt(before)
    gains = [
        weight @ (before - variances(precision + expit(d) * expit(-d) * np.outer(c, c)))
        for c, d in zip(contrasts, gap, strict=True)
    ]
    ((gain, *pair),) = _choose(score, precision, np.zeros((6, 6), bool), 1)
    assert pair == list(pairs[np.argmax(gains)])
    assert gain == pytest.approx(max(gains))


def test_it_stops_when_the_ranking_is_as_right_as_it_says():
    random = np.random.default_rng(0)
    score, planner, rounds = random.normal(size=25), PairPlanner(accuracy=0.95, tolerance=0.0), []
    asked = planner.first(range(25), 300)
    while len(asked) and len(rounds) < 40:
        won = random.random(len(asked)) < expit(score[asked.left] - score[asked.right])
        rounds.append(asked.assign(label=asked.left.where(won, asked.right)))
        fit = cb.fit(cb.BradleyTerry(pd.concat(rounds)))
        asked = planner.next(fit, 300)
    assert 1 < len(rounds) < 40
    assert planner.done(fit)
    assert (1 + fit.scores.corr(pd.Series(score), method="kendall")) / 2 == pytest.approx(0.95, abs=0.03)


def test_it_joins_groups_and_places_new_items(duels):
    other = duels([-1.0, 0, 1], 500)
    other[["left", "right", "label"]] += 10
    fit = cb.fit(cb.BradleyTerry(pd.concat([duels([-1.0, 0, 1], 500), other])))
    best = PairPlanner().next(fit, 5).iloc[0]
    assert fit.groups[best.left] != fit.groups[best.right]
    assert any("new" in pair for pair in unordered(PairPlanner().next(fit, 3, new_items=["new", 1])))


def test_excluded_pairs_are_not_asked(duels):
    fit = cb.fit(cb.BradleyTerry(duels(np.zeros(3), 20)))
    barred = pd.DataFrame({"left": [1, 0], "right": [0, 2]})
    assert unordered(PairPlanner().next(fit, 7, exclude=barred)) == {frozenset((1, 2))}


def test_many_items_are_planned_in_blocks(duels):
    fit = cb.fit(cb.BradleyTerry(duels(np.linspace(-2, 2, 500), 3000)))
    asked = PairPlanner().next(fit, 101)
    assert len(asked) == 101
    assert (
        np.abs(fit.scores[asked.left].to_numpy() - fit.scores[asked.right].to_numpy()).mean()
        < fit.scores.std()
    )


def test_first_shows_every_item_equally_often():
    asked = PairPlanner().first(list("abcde"), 15)
    assert set(pd.concat([asked.left, asked.right]).value_counts()) == {6}
    assert (asked.left != asked.right).all()


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: PairPlanner(accuracy=95),
        lambda: PairPlanner().first(["a"], 5),
        lambda: PairPlanner().first(["a", "b"], -1),
        lambda: PairPlanner().next(pd.DataFrame()),
    ],
)
def test_misuse_gets_a_clear_error(misuse):
    with pytest.raises(cb.InputError):
        misuse()
