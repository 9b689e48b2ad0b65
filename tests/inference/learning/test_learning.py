import json

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.datasets.crowds import simulated_crowds

RATES = [(0.05, 0.05)] * 4 + [(0.3, 0.05), (0.05, 0.3), (0.5, 0.5)]


@pytest.fixture(scope="module")
def past(world):
    past = world(200, RATES, departure=0.04, unlisted=0.1)
    past.frame = past.responses()
    return past


@pytest.fixture(scope="module")
def learned(past):
    return cb.NoisyOR.learn(past.frame, past.truth)


def wrong_cells(net, true):
    return int(((net.to_table().loc[true.candidates, true.questions] > 0.5) != (true.link > 0)).sum().sum())


def test_recovers_the_key_the_rates_and_the_workers(past, learned):
    assert wrong_cells(learned, past.net) == 0
    assert 0.02 <= learned.departure <= 0.07
    assert learned.unlisted == pytest.approx((past.truth == "none of these").mean(), abs=0.015)
    shares = past.truth[past.truth != "none of these"].value_counts(normalize=True)
    assert learned.prior == pytest.approx(shares[learned.candidates].to_numpy(), abs=0.025)
    assert learned.learned.workers[["false_yes", "false_no"]].to_numpy() == pytest.approx(
        np.array(RATES), abs=0.07
    )
    assert learned.learned.overlap < 0.05


def test_links_and_leaks_predict_real_answers(past, learned):
    seen = past.frame.groupby([past.frame.task.map(past.truth), "question"]).answer.mean().unstack()
    seen = seen.loc[learned.candidates, learned.questions].to_numpy()
    assert np.abs(learned.answer_table()[..., 1] - seen).mean() < 0.04


def test_truth_for_a_few_items_is_enough(past):
    few = past.truth[past.truth != "none of these"].groupby(past.truth).head(1)
    net = cb.NoisyOR.learn(past.frame, few)
    assert wrong_cells(net, past.net) == 0
    assert 0.03 < net.unlisted < 0.2


def test_a_rough_key_is_mended_without_truth(past):
    rough = past.net.replace(link=np.abs(past.net.link - np.eye(8, 16)))
    assert wrong_cells(cb.NoisyOR.learn(past.frame, key=rough), past.net) == 0


def test_finds_the_kinds_with_neither_truth_nor_key(world):
    past = world(120)
    net = cb.NoisyOR.learn(past.responses())
    rows = {tuple(row) for row in (net.to_table()[past.net.questions] > 0.5).to_numpy()}
    assert rows == {tuple(row) for row in past.net.link > 0}


def test_a_key_from_little_data_is_less_sure(world):
    def belief(items):
        past = world(200)
        truth = past.truth.groupby(past.truth).head(items)
        frame = past.responses(each=2)
        inquiry = cb.Inquiry(cb.NoisyOR.learn(frame[frame.task.isin(truth.index)], truth))
        for question, link in zip(past.net.questions, past.net.link[0], strict=True):
            inquiry.tell("new", question, bool(link))
        return inquiry.belief["c0"]

    assert 1 - belief(1) > 3 * (1 - belief(20))


def test_questions_that_repeat_each_other_count_for_less(world):
    past = world(120, [(0.2, 0.2)] * 5)
    frame = past.responses(each=1)
    copies = pd.concat(frame.assign(question=frame.question + f" copy {n}") for n in range(4))
    assert 64 ** cb.NoisyOR.learn(copies, past.truth).learned.overlap == pytest.approx(4, rel=0.35)


def test_overlap_is_raised_where_items_are_hard_to_tell_apart(world):
    def overlap(error):
        past = world(80, [(error, error)] * 5)
        frame = past.responses(each=1)
        copies = pd.concat([frame, frame.assign(question=frame.question + " again")])
        return cb.NoisyOR.learn(copies, past.truth).learned.overlap

    assert overlap(0.4) > overlap(0.15) + 0.15


def test_a_learned_key_allows_for_a_crowd_of_guessers(past, learned):
    ended = [crowd.serve(cb.Inquiry(learned, budget=30)) for crowd in simulated_crowds(past.net, 100, 0.5)]
    assert sum(inquiry.answer is not None for inquiry in ended) < 28


def test_few_items_are_expected_to_be_unlisted_where_gold_shows_none(world):
    past = world(20)
    assert cb.NoisyOR.learn(past.responses(each=1), gold=past.truth).unlisted < 0.01


def test_one_item_a_candidate_does_not_make_a_second_opinion_fresh_evidence():
    """Half of the people saw the one past lion's mane. The next lion may plainly have none."""
    rows = [("lion", worker, "mane", worker % 2 == 0) for worker in range(20)]
    rows += [("puma", worker, "mane", False) for worker in range(20)]
    past = pd.DataFrame(rows, columns=["task", "worker", "question", "answer"])
    inquiry = cb.Inquiry(cb.NoisyOR.learn(past, {"lion": "lion", "puma": "puma"}))
    for worker in range(100, 110):
        inquiry.tell(worker, "mane", False)
    assert inquiry.belief["lion"] > 0.15


def test_learns_multiple_choices_and_identifies_with_them():
    rng, colours = np.random.default_rng(0), ["red", "green", "blue"]
    truth = pd.Series(rng.choice(colours, 90))
    rows = [
        (task, worker, "colour", colour if rng.random() < 0.7 else rng.choice(colours))
        for task, colour in truth.items()
        for worker in range(6)
    ]
    net = cb.NoisyOR.learn(pd.DataFrame(rows, columns=["task", "worker", "question", "answer"]), truth)
    assert net.options("colour") == ("blue", "green", "red")
    assert np.diag(net.answer_table()[:, 0]) == pytest.approx(0.8, abs=0.07)
    answers = [
        (crowd.serve(cb.Inquiry(net, confidence=0.9)).answer, crowd.truth)
        for crowd in simulated_crowds(net, 30, 0)
    ]
    assert np.mean([answer == true for answer, true in answers]) > 0.8


def test_a_saved_key_keeps_its_uncertainty(learned):
    inquiries = [cb.Inquiry(net) for net in (learned, cb.NoisyOR.from_text(learned.to_text()))]
    for inquiry in inquiries:
        inquiry.tell(4, "q1", True)
    pd.testing.assert_series_equal(inquiries[0].belief, inquiries[1].belief)
    damaged = json.loads(learned.to_text())
    damaged["learned"]["weights"][0][0][0] = 7
    with pytest.raises(cb.InputError, match="damaged"):
        cb.NoisyOR.from_text(json.dumps(damaged))


def test_bad_input_is_named(past):
    with pytest.raises(cb.InputError, match="matches no task"):
        cb.NoisyOR.learn(past.frame, pd.Series({"elsewhere": "c0"}))
    with pytest.raises(cb.InputError, match="none of the responses' questions"):
        cb.NoisyOR.learn(past.frame, key=pd.DataFrame({"other": [1, 0]}))


def test_a_single_response_gives_a_network_that_knows_little():
    frame = pd.DataFrame({"task": [1], "worker": ["ann"], "question": ["x"], "answer": [True]})
    assert 0.5 < cb.NoisyOR.learn(frame, {1: "a"}).answer_table()[0, 0, 1] < 0.9
