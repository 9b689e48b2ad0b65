"""Awkward tables of labels, from the frame to the result."""

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb


def frame(rows):
    return pd.DataFrame(rows, columns=["task", "worker", "label"])


def test_ids_and_classes_stay_as_written():
    said = {"007": "None", "7": "task", "NA": "worker"}
    fit = cb.fit(cb.Labels(frame([(task, worker, label) for task, label in said.items() for worker in said])))
    assert fit.labels.to_dict() == said
    assert set(fit.workers.index) == set(said)
    assert set(fit.probabilities.columns) == set(said.values())


def test_spellings_of_one_class_vote_together():
    rows = [(1, "a", "Cat"), (1, "b", "cat "), (1, "c", "cat"), (1, "d", "dog"), (1, "e", "dog")]
    fit = cb.fit(cb.MajorityVote(frame(rows)))
    assert fit.labels[1].lower() == "cat"
    assert fit.table.notes


@pytest.mark.parametrize("dtype", ["str", "category", "boolean", "Int64", "int64[pyarrow]"])
def test_the_type_of_a_column_changes_nothing(crowd, dtype):
    votes, _ = crowd([0.8, 0.7, 0.6], tasks=30)
    typed = cb.fit(cb.Labels(votes.astype({"label": dtype})))
    np.testing.assert_allclose(typed.probabilities, cb.fit(cb.Labels(votes)).probabilities)


def test_a_tie_is_flagged_and_broken_the_same_way_in_any_order(model):
    votes = frame([(0, "a", "x"), (0, "b", "y")] + [(t, w, "xy"[t % 2]) for t in range(1, 9) for w in "cd"])
    first, second = cb.fit(model(votes)), cb.fit(model(votes[::-1]))
    pd.testing.assert_frame_equal(first.items, second.items)
    assert first.tied.tolist() == [True] + [False] * 8
    assert first.labels[0] == "x"


def test_five_votes_from_one_worker_lose_to_three_workers(model):
    fit = cb.fit(model(frame([(1, "keen", "x")] * 5 + [(1, worker, "y") for worker in "abc"])))
    assert fit.labels[1] == "y"
    assert fit.items["votes"][1] == 4


def test_anonymous_votes_count_and_empty_labels_do_not():
    fit = cb.fit(cb.Labels(frame([(1, None, "x")] * 3 + [(1, "a", "y"), (1, "b", None), (1, "c", "")])))
    assert (fit.labels[1], fit.items["votes"][1]) == ("x", 4)


def test_gold_with_ids_of_another_type_is_used(crowd):
    votes, truth = crowd([0.9] * 3, tasks=30)
    assert cb.fit(cb.Labels(votes, gold={"4": 1 - truth[4]})).labels[4] == 1 - truth[4]


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.9, 0.1], [0.8, 0.15, 0.05]])
def test_one_worker_is_believed_but_not_surely(model, crowd, shares):
    votes, _ = crowd([1.0], tasks=100, classes=len(shares), shares=shares)
    fit = cb.fit(model(votes))
    assert fit.labels.tolist() == votes["label"].tolist()
    assert fit.expected_errors.high >= 10
    assert fit.confidence.mean() < (0.95 if model is cb.LabelModel else 0.99)
    assert fit.workers["flag"].tolist() == [""]


def test_one_class_gives_a_result_that_claims_nothing_of_the_workers(model):
    fit = cb.fit(model(frame([(task, worker, "x") for task in range(12) for worker in "abc"])))
    assert set(fit.labels) == {"x"}
    assert set(fit.workers["flag"]) == {""}
    assert "cannot show" in fit.summary()
    assert np.isnan(fit.agreement)


def test_no_rows_is_an_error(model):
    with pytest.raises(cb.InputError):
        model(frame([]))


@pytest.mark.parametrize("name", ["LabelModel", "DawidSkene"])
def test_a_thousand_classes_need_no_confusion_table(name, crowd):
    votes, truth = crowd(np.linspace(0.3, 0.9, 50), tasks=2000, classes=1000, each=5)
    fit = cb.fit(getattr(cb, name)(votes))
    assert (fit.labels == truth).mean() > (cb.fit(cb.MajorityVote(votes)).labels == truth).mean()
    assert max(fit.mode(site).size for site in fit.sites if site != "label_logits") <= 1000


@pytest.mark.parametrize("name", ["OneCoin", "GLAD", "MACE", "LabelModel"])
@pytest.mark.parametrize("each", [1, 3])
def test_workers_with_a_vote_or_three_do_as_well_as_their_majority(name, each, crowd):
    votes, truth = crowd([0.7] * 5, tasks=300, classes=3)
    fit = cb.fit(getattr(cb, name)(votes.assign(worker=np.random.default_rng(0).permutation(1500) // each)))
    majority = pd.crosstab(votes["task"], votes["label"]).idxmax(axis=1)
    assert (fit.labels == truth).mean() >= (majority == truth).mean() - 0.02
    assert fit.confidence.mean() == pytest.approx((fit.labels == truth).mean(), abs=0.08)


def test_always_saying_the_common_class_is_uninformative(model, crowd):
    votes, _ = crowd([0.85] * 6, tasks=300, shares=[0.88, 0.12])
    votes.loc[votes["worker"] == 0, "label"] = 0
    workers = cb.fit(model(votes)).workers
    assert workers["flag"].tolist() == ["constant"] + [""] * 5
    assert workers["informedness"][0] < 0.15 < 0.5 < workers["informedness"][1:].min()


def test_the_default_gives_a_constant_worker_the_least_ability(crowd):
    votes, _ = crowd([0.85] * 6, tasks=300, shares=[0.88, 0.12])
    votes.loc[votes["worker"] == 0, "label"] = 0
    ability = cb.fit(cb.Labels(votes)).workers["ability"]
    assert ability[0] < 0.5 * ability[1:].min()


def test_two_right_votes_earn_a_wide_interval_and_not_the_top(crowd):
    votes, truth = crowd(np.linspace(0.6, 0.95, 8))
    workers = cb.fit(cb.Labels(pd.concat([votes, frame([(t, 99, truth[t]) for t in (0, 1)])]))).workers
    width = workers["high"] - workers["low"]
    assert width.idxmax() == 99
    assert 99 not in (workers["ability"].idxmax(), workers["informedness"].idxmax())


@pytest.mark.parametrize("name", ["OneCoin", "GLAD", "MACE", "DawidSkene", "LabelModel"])
@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.8, 0.2]])
def test_gold_settles_which_side_inverts(name, shares, crowd):
    votes, truth = crowd([0.9, 0.9, 0.1, 0.1, 0.1], tasks=300, shares=shares)
    fit = cb.fit(getattr(cb, name)(cb.Labels(votes, gold=truth[:10])))
    assert (fit.labels == truth).mean() > 0.88
    assert fit.workers["flag"].tolist() == ["", "", "inverted", "inverted", "inverted"]


def test_more_probabilities_than_could_be_held_are_refused():
    free_text = pd.DataFrame({"task": range(50_000), "worker": 1, "label": range(50_000)})
    with pytest.raises(cb.InputError, match="50,000 tasks of 50,000 classes are past the limit"):
        cb.fit(cb.Labels(free_text))
