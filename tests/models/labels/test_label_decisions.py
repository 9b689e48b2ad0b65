"""Flags, agreement, doubtful labels and the planner."""

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.models.labels.agreement import krippendorff_alpha


def test_alpha_matches_the_definition_pair_by_pair(crowd):
    votes = crowd([0.8, 0.7, 0.6, 0.5], tasks=25, classes=3)[0].sample(frac=0.6, random_state=0)
    votes = votes[votes.duplicated("task", keep=False) | (votes["label"] == 0)]
    paired = votes[votes.duplicated("task", keep=False)].assign(
        n=lambda v: v.groupby("task")["task"].transform("size")
    )
    pairs = paired.merge(paired, how="cross").query("task_x != task_y or worker_x != worker_y")
    differ = pairs["label_x"] != pairs["label_y"]
    observed = (differ / (pairs["n_x"] - 1))[pairs["task_x"] == pairs["task_y"]].sum() / len(paired)
    assert krippendorff_alpha(cb.Labels(votes)) == pytest.approx(1 - observed / differ.mean())


@pytest.mark.parametrize("classes", [2, 5])
def test_each_kind_of_bad_worker_gets_its_reason(crowd, classes):
    votes, _ = crowd([1 / classes, 0.02, 0.8, *np.linspace(0.7, 0.95, 27)], 400, classes, each=6)
    votes.loc[votes["worker"] == 2, "label"] = 1
    assert (
        cb.fit(cb.Labels(votes)).workers["flag"].tolist() == ["guessing", "inverted", "constant"] + [""] * 27
    )


def test_honest_workers_with_short_records_are_seldom_flagged(crowd):
    votes, _ = crowd(np.linspace(0.65, 0.95, 200), tasks=900, each=5)
    assert (cb.fit(cb.Labels(votes)).workers["flag"] != "").mean() <= 0.02


def test_one_answer_throughout_is_fine_where_it_is_right(crowd):
    votes, truth = crowd([0.85] * 6)
    specialist = pd.DataFrame({"task": truth.index[truth == 0], "worker": 99, "label": 0})
    assert cb.fit(cb.Labels(pd.concat([votes, specialist]))).workers["flag"][99] == ""


@pytest.fixture(scope="module")
def fitted(crowd):
    votes, truth = crowd(np.linspace(0.6, 0.9, 9), tasks=400, classes=3, each=3)
    lone = pd.DataFrame({"task": [400], "worker": 8, "label": 0})
    return cb.fit(cb.Labels(pd.concat([votes, lone]), gold=truth[:5])), truth


def test_doubtful_labels_hold_the_errors(fitted):
    fit, truth = fitted
    doubtful, wrong = fit.doubtful(40).drop(400, errors="ignore"), fit.labels[:400] != truth
    assert doubtful["confidence"].is_monotonic_increasing
    assert wrong[doubtful.index].mean() > 2.5 * wrong.mean()
    second = fit.probabilities.loc[doubtful.index].to_numpy().argsort(1)[:, -2]
    assert doubtful["runner_up"].tolist() == second.tolist()


def test_the_planner_respects_its_limits(fitted):
    fit, planner = fitted[0], cb.planners.ItemPlanner
    batch = planner().next(fit, 10)
    assert (len(batch), batch.index[0]) == (10, 400)
    assert batch["gain"][1:].is_monotonic_decreasing
    assert planner().next(fit, 9, exclude=["400"]).index.equals(batch.index[1:])
    assert planner(max_votes=3).next(fit).index.tolist() == [400]
    assert planner(min_gain=0).next(fit).index.sort_values().tolist() == list(range(5, 401))
    assert planner(min_gain=0.5, min_votes=1).done(fit)
    with pytest.raises(cb.InputError, match="max_votes"):
        planner(min_votes=3, max_votes=2)


def test_planned_votes_beat_the_same_number_spread_evenly(crowd):
    votes, truth = crowd([0.72] * 25, tasks=1000)
    turn, shown = votes.groupby("task").cumcount(), pd.Series(2, truth.index)
    planner = cb.planners.ItemPlanner(max_votes=25)
    while not planner.done(fit := cb.fit(cb.MajorityVote(votes[turn < votes["task"].map(shown)]))):
        shown[planner.next(fit).index] += 1
    even = cb.fit(cb.MajorityVote(votes[turn < np.ceil(shown.mean())]))
    assert (fit.labels == truth).mean() > (even.labels == truth).mean() + 0.02
