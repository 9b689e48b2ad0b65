"""Ordinary crowds, on which the labels must be no worse than a majority's and their confidence true."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import crowdbayes as cb
from crowdbayes.models.labels.dependence import Dependence


def accuses(fit):
    """Whether each worker has a flag or is in a ring, without the cost of their intervals."""
    return (fit.verdicts.flag != "") | (fit.model.rings.ring >= 0)


def assert_sound(votes, truth, gold=0, least_gain=-0.015, gap=0.08, bad=(), model=cb.LabelModel):
    fit, rest = cb.fit(model(cb.Labels(votes, gold=truth[:gold] if gold else None))), truth[gold:]
    backing = votes.value_counts(["task", "label"]).rename("n").reset_index().query("task >= @gold")
    leaders = backing[backing.n == backing.groupby("task").n.transform("max")]
    majority = (leaders.label == leaders.task.map(truth)).groupby(leaders.task).mean().mean()
    right = (fit.labels[rest.index] == rest).mean()
    assert right - majority >= least_gain
    assert fit.confidence[rest.index].mean() == pytest.approx(right, abs=gap)
    assert accuses(fit).drop(list(bad)).mean() <= 0.05
    return fit


def copying(votes, ring, sheet):
    return votes.assign(label=np.where(votes.worker.isin(ring), sheet[votes.task], votes.label))


@pytest.mark.parametrize(("classes", "each"), [(2, 3), (3, 7), (5, 4), (40, 3), (150, 3)])
def test_a_plain_crowd(crowds, classes, each):
    assert_sound(*crowds.labels(1000, classes, each, accuracy=(0.6, 0.9)))


@pytest.mark.parametrize("model", [cb.LabelModel, cb.GLAD, cb.OneCoin, cb.DawidSkene, cb.MACE])
def test_passers_by_of_three_votes_each(crowds, model):
    assert_sound(*crowds.labels(1000, 2, 3, workers=1000, accuracy=(0.65, 0.9)), model=model)


def test_careful_workers_are_not_flagged_where_a_class_is_rare(crowds):
    assert_sound(*crowds.labels(2000, 2, accuracy=(0.88, 0.97), shares=[0.993, 0.007]))


def test_a_rare_class_keeps_its_share(crowds):
    votes, rare = crowds.shifts(6000, 3, 10), crowds.random.random(6000) < 0.025
    ticked = crowds.random.random(len(votes)) < np.where(rare[votes.task], 0.8, 0.005)
    fit = cb.fit(cb.Labels(votes.assign(label=ticked * 1)))
    assert 0.7 < fit.probabilities[1].sum() / rare.sum() < 1.4
    assert set(fit.workers.flag) == {""}


def test_doubt_does_not_swell_a_rare_class(crowds):
    votes, (rare, hard) = crowds.shifts(4000, 5, 10), crowds.random.random((2, 4000)) < [[0.02], [0.15]]
    chance = np.select([rare, hard], [0.8, 0.15], 0.005)[votes.task]
    table = cb.Labels(votes.assign(label=1 * (crowds.random.random(len(votes)) < chance)))
    stated, own = (cb.fit(table, calibration=x).probabilities[1].sum() for x in ("default", None))
    assert stated < 1.04 * own


def test_related_votes_count_for_less_and_never_prove_a_label(crowds):
    truth, votes = crowds.random.integers(2, size=300), crowds.shifts(300, 12, 12)
    votes["label"] = crowds.answers(truth[votes.task], np.where(votes.task % 4, 0.97, 0.5), 2)
    votes = votes[(votes.task < 200) | (votes.index % 4 == 0)]
    fit = cb.fit(cb.Labels(votes), calibration=[Dependence(lure=0)])
    unanimous = fit.items.query("agreement == 1")
    evidence = logit(unanimous.confidence).groupby(unanimous.votes).mean()
    assert 1.3 < evidence[12] / evidence[3] < 2.5  # independent votes would give 4
    assert fit.confidence.max() > 0.995 > 0.98 > cb.fit(cb.Labels(votes)).confidence.max()


def test_a_few_stray_votes_for_a_new_class_change_little(crowds):
    changes = []
    for _ in range(3):
        votes, _ = crowds.labels(1000, 2, 6, workers=6, accuracy=(0.8, 0.95), shares=[0.8, 0.2])
        strayed = votes.assign(label=votes.label.mask(votes.index.isin([10, 2000, 4000]), 2))
        before, after = (cb.fit(cb.Labels(frame)).confidence for frame in (votes, strayed))
        changes.append((before - after).abs().mean())
    assert np.mean(changes) < 0.01


@pytest.mark.parametrize("classes", [2, 3])
def test_constant_bots_do_not_outvote_fewer_honest_workers(crowds, classes):
    votes, truth = crowds.labels(classes=classes, each=7, accuracy=(0.8, 0.95))
    bots = range(18)
    fit = assert_sound(copying(votes, bots, np.zeros(500, int)), truth, least_gain=0.25, bad=bots)
    assert set(fit.workers.flag[bots]) == {"constant"}
    assert (fit.workers.ability[bots] == 0).all()


@pytest.mark.parametrize(("model", "classes"), [(cb.LabelModel, 2), (cb.DawidSkene, 3)])
def test_bots_that_only_mostly_give_one_answer_are_outweighed(crowds, model, classes):
    votes, truth = crowds.labels(classes=classes, each=7, accuracy=(0.8, 0.95))
    guessed = votes.label.mask(votes.worker < 21, crowds.random.integers(classes, size=len(votes)))
    habit = (votes.worker < 21) & (crowds.random.random(len(votes)) < 0.8)
    assert (cb.fit(model(votes.assign(label=guessed.mask(habit, 0)))).labels == truth).mean() > 0.8


def test_no_shared_confusion_lets_two_classes_trade_places(crowds):
    swap = np.array([[0, 5, 0], [5, 0, 0], [0, 0, 0]], float)
    given = {"confusion": swap, "level": 0.5, "ability": np.ones(30), "prevalence": np.zeros(3)}
    drawn = cb.LabelModel(crowds.labels()[0]).simulate(given=given)
    counts = pd.crosstab(np.asarray(drawn.truth["truth"])[drawn.table.task], drawn.table.label)
    assert counts.idxmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("gold", [0, 50])
@pytest.mark.parametrize("sheet_accuracy", [0.35, 0.6])
def test_a_shared_answer_sheet_is_one_voice(crowds, sheet_accuracy, gold):
    (votes, truth), ring = crowds.labels(), range(11)
    votes = copying(votes, ring, crowds.answers(truth, sheet_accuracy, 3))
    workers = assert_sound(votes, truth, gold, least_gain=0.02, bad=ring).workers
    assert set(workers.flag[ring]) == {"copies"}
    assert workers.evidence[ring].str.contains("Gave the same answer as").all()


@pytest.mark.parametrize("others", [(0.4, 0.6), (0.65, 0.8)])
def test_experts_who_agree_are_not_taken_for_copies(crowds, others):
    votes, truth = crowds.labels(each=7, accuracy=others)
    votes.loc[votes.worker < 8, "label"] = pd.Series(crowds.answers(truth[votes.task], 0.98, 3))
    fit = cb.fit(cb.Labels(votes))
    assert "copies" not in set(fit.workers.flag)
    assert fit.workers.ability[:8].min() > fit.workers.ability[8:].max()


def test_gold_finds_the_one_judge_who_resists_a_lure(crowds):
    truth = pd.Series(crowds.random.integers(2, size=400))
    votes, lure = crowds.shifts(400, 6, 6), crowds.answers(truth, 0.5, 2)
    follows = np.where(votes.worker == 5, truth[votes.task], lure[votes.task])
    votes["label"] = crowds.answers(follows, 0.9, 2)
    assert_sound(votes, truth, gold=50, least_gain=0.2, gap=0.1, bad=range(5))


def test_gold_does_no_harm_to_a_sound_crowd(crowds):
    votes, truth = crowds.labels(1500)
    without, with_gold = (cb.fit(cb.Labels(votes, gold=gold)).labels for gold in (None, truth[:50]))
    assert (with_gold == truth)[50:].mean() >= (without == truth)[50:].mean() - 0.005


@pytest.mark.parametrize(("classes", "count"), [(2, 20), (2, 50), (3, 30)])
def test_gold_that_only_corrects_wrong_labels_does_not_condemn_the_crowd(crowds, classes, count):
    votes, truth = crowds.labels(1000, classes, 3)
    before = cb.fit(cb.Labels(votes))
    gold = truth[before.labels != truth][:count]
    after = cb.fit(cb.Labels(votes, gold=gold))
    assert "correct wrong labels" in after.table.notes[0]
    assert (after.labels[gold.index] == gold).all()
    np.testing.assert_allclose(after.confidence.drop(gold.index), before.confidence.drop(gold.index))


def test_gold_that_sides_with_one_judge_is_not_taken_for_corrections(crowds):
    truth = pd.Series(crowds.random.integers(2, size=400))
    votes, lure = crowds.shifts(400, 6, 6), crowds.answers(truth, 0.6, 2)
    follows = np.where(votes.worker == 5, truth[votes.task], lure[votes.task])
    votes["label"] = crowds.answers(follows, 0.95, 2)
    table = cb.Labels(votes, gold=truth[lure != truth][:50])
    assert np.count_nonzero(table.checks >= 0) == 50


def test_gold_that_corrects_lone_votes_does_not_test_the_crowd(crowds):
    votes, truth = crowds.labels(500, 2, 1, 20)
    assert (cb.Labels(votes, gold=truth[votes.label != truth][:20]).checks < 0).all()


def test_a_little_gold_against_the_larger_of_two_camps_still_tests_the_crowd(crowds):
    for _ in range(20):
        votes, truth = crowds.labels(300, 2, 5, 5, accuracy=(0.85, 0.95))
        table = cb.Labels(votes.assign(label=(votes.label + (votes.worker < 3)) % 2), gold=truth[:5])
        assert np.count_nonzero(table.checks >= 0) == 5


def test_gold_turns_the_fit_itself_round_where_most_workers_invert(crowds):
    votes, truth = crowds.labels(300, 2, 5, 5, accuracy=(0.85, 0.95))
    table = cb.Labels(votes.assign(label=(votes.label + (votes.worker < 3)) % 2), gold=truth[:10])
    assert (cb.fit(table, calibration=None).labels == truth).mean() > 0.95


def test_gold_on_the_doubtful_tasks_still_tests_the_crowd(crowds):
    votes, truth = crowds.labels(1000, 3, 3)
    table = cb.Labels(votes, gold=truth[cb.fit(cb.Labels(votes)).doubtful(100).index])
    assert np.count_nonzero(table.checks >= 0) == 100


@pytest.mark.parametrize("others", [0, 5])
def test_gold_of_one_class_does_not_swell_that_class(crowds, others):
    votes, truth = crowds.labels(1000, 2, 3)
    fit = cb.fit(cb.Labels(votes, gold=pd.concat([truth[truth == 0][:100], truth[truth == 1][:others]])))
    assert fit.probabilities[0].mean() == pytest.approx((truth == 0).mean(), abs=0.05)


@pytest.mark.parametrize("model", [cb.LabelModel, cb.DawidSkene, cb.MACE])
@pytest.mark.parametrize(("classes", "purity"), [(2, 1.0), (2, 0.9), (5, 0.9)])
def test_batches_that_are_mostly_of_one_class(crowds, classes, purity, model):
    truth = pd.Series(crowds.answers(np.arange(1000) // 50 % classes, purity, classes))
    teams = crowds.shifts(20, 3, 60).rename(columns={"task": "batch"})
    votes = pd.DataFrame({"task": truth.index, "batch": truth.index // 50}).merge(teams).drop(columns="batch")
    assert_sound(votes.assign(label=crowds.answers(truth[votes.task], 0.9, classes)), truth, model=model)


@pytest.mark.parametrize("model", [cb.LabelModel, cb.DawidSkene, cb.OneCoin, cb.MACE])
def test_with_one_vote_a_task_the_labels_are_the_votes(crowds, model):
    votes, truth = crowds.labels(1000, 2, 1, 20, accuracy=(0.85, 0.95))
    votes = copying(votes, range(3), np.zeros(1000, int))
    assert cb.fit(model(votes)).labels.tolist() == votes.label.tolist()
    with_gold = cb.fit(model(cb.Labels(votes, gold=truth[truth == 1][:30]))).labels
    assert (with_gold == truth).mean() >= (votes.label == truth).mean() - 0.02


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.9, 0.1]])
@pytest.mark.parametrize(("corrected", "confirmed"), [(6, 0), (20, 10)])
def test_a_few_corrections_leave_the_other_labels_sound(crowds, shares, corrected, confirmed):
    votes, truth = crowds.labels(500, 2, 3, 20, shares=shares)
    right = cb.fit(cb.Labels(votes)).labels == truth
    gold = pd.concat([truth[~right][:corrected], truth[right][:confirmed]])
    after = cb.fit(cb.Labels(votes, gold=gold)).labels == truth
    assert after.drop(gold.index).mean() >= right.drop(gold.index).mean() - 0.04


def test_experts_who_resist_a_common_trap_are_not_accused(crowds):
    (votes, truth), trap = crowds.labels(1000, 4, 9, 9), crowds.random.random(1000) < 0.15
    expert = votes.worker < 3
    seen = (truth[votes.task] + (trap[votes.task] & ~expert).to_numpy()) % 4
    fit = cb.fit(cb.Labels(votes.assign(label=crowds.answers(seen, np.where(expert, 0.99, 0.8), 4))))
    assert set(fit.workers.flag) == {""}


def test_a_flagged_guesser_of_few_votes_has_no_ability(crowds):
    """The prior alone would leave them much like the rest."""
    votes, truth = crowds.labels(400, workers=100, accuracy=(0.85, 0.9))
    votes = votes[votes.worker > 0]
    guesses = pd.DataFrame({"task": range(27), "worker": 0, "label": (truth[:27] + np.arange(27)) % 3})
    votes = pd.concat([votes, guesses])
    fit = cb.fit(cb.OneCoin(votes))
    assert fit.workers.flag[0] == "guessing"
    assert abs(fit.workers.ability[0]) < 0.3 < fit.mode("ability")[0]


def test_ability_intervals_cover_the_models_own_simulations(crowds):
    model, covered = cb.GLAD(crowds.labels(1000, workers=40)[0]), []
    for seed in crowds.random.integers(10_000, size=12):
        drawn = model.simulate(seed=int(seed))
        workers = cb.fit(cb.GLAD(drawn.table)).workers
        covered.append(pd.Series(drawn.truth["ability"], workers.index).between(workers.low, workers.high))
    assert 0.82 <= np.mean(covered) <= 0.98


@pytest.mark.parametrize("model", [cb.LabelModel, cb.GLAD, cb.OneCoin])
def test_a_simulated_guesser_of_few_votes_guesses(crowds, model):
    table = cb.Labels(crowds.labels(1500, 2, 2, workers=2000)[0])
    drawn = model(table).simulate(seed=1, given={"ability": np.zeros(table.n_workers)})
    agree = drawn.table.label == np.asarray(drawn.truth["truth"])[drawn.table.task]
    assert agree.mean() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("classes", [3, 4])
def test_mixing_up_two_classes_is_not_guessing(crowds, classes):
    votes, _ = crowds.labels(600, classes, workers=12, accuracy=(0.85, 0.95))
    votes.loc[votes.worker == 0, "label"] = votes.label.replace({0: 1, 1: 0})
    muddled = cb.fit(cb.Labels(votes)).workers.loc[0]
    assert muddled.flag == ""
    assert muddled.confuses.startswith(("Said 1 for 0", "Said 0 for 1"))


def test_llm_judges_are_corrected_by_gold(data):
    votes = pd.read_csv(data / "judges/llmbar/labels.csv")
    truth = pd.read_csv(data / "judges/llmbar/truth.csv", index_col="task").label
    accuracy = []
    for seed in range(5):
        gold = truth.sample(50, random_state=seed)
        rest = truth.drop(gold.index)
        accuracy.append((cb.fit(cb.Labels(votes, gold=gold)).labels[rest.index] == rest).mean())
    assert np.mean(accuracy) >= 0.8


@pytest.mark.parametrize("tag", ["hate", "aggressive", "offensive"])
def test_annotators_of_rare_tags_in_hsbrexit_are_not_flagged(data, tag):
    votes = pd.read_csv(data / "tags/hsbrexit/labels.csv.gz")
    assert not accuses(cb.fit(cb.Labels(votes[["task", "worker"]].assign(label=votes[tag])))).any()


def test_annotators_of_rare_tags_in_convabuse_are_not_flagged(data):
    votes = pd.read_csv(data / "tags/convabuse/labels.csv.gz")
    tags = votes.label.str.get_dummies("|")
    fits = (cb.fit(cb.Labels(votes[["task", "worker"]].assign(label=tags[tag]))) for tag in tags)
    assert tags.shape[1] > 5
    assert not any(accuses(fit).any() for fit in fits)
