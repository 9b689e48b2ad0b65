import itertools
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.datasets.crowds import simulated_crowds

KEY = pd.DataFrame(
    {"spots": [1, 0, 0], "stripes": [0, 1, 0], "mane": [0, 0, 0.5]}, index=["leopard", "tiger", "lion"]
)
NET = cb.NoisyOR.from_table(KEY, leak=0, departure=0, unlisted=0)


def test_the_belief_is_bayes_rule():
    inquiry = cb.Inquiry(NET, noise=0.25)
    for response in (("ann", "mane", True), ("ann", "spots", "no"), ("bob", "mane", np.True_)):
        inquiry.tell(*response)
    wrong, right = Fraction(1, 4), Fraction(3, 4)
    # Both workers see the one lion, which has a mane or has not.
    joint = [wrong**3, wrong**2 * right, (right**2 + wrong**2) / 2 * right]
    assert inquiry.belief.tolist() == pytest.approx([float(p / sum(joint)) for p in joint])
    assert inquiry.belief.index.tolist() == KEY.index.tolist()
    assert (inquiry.leader, inquiry.answer, inquiry.done) == ("lion", None, False)


def test_a_pgmpy_network_is_taken_directly():
    inquiry = cb.Inquiry(NET.to_pgmpy(), noise=0)
    inquiry.tell("ann", "stripes", True)
    assert inquiry.answer == "tiger" and inquiry.ask("bob") is None


@pytest.mark.parametrize("candidates", [4, 16])
def test_independent_causes_agree_with_infer(candidates):
    net = cb.datasets.random_key(candidates, 12)
    net = net.replace(link=0.8 * net.link, prior=np.linspace(0.002, 0.03, candidates), leak=0.02)
    evidence = {"q0": True, "q1": False, "q2": True, "q7": False}
    inquiry = cb.Inquiry(net, noise=0, exactly_one=False)
    for question, answer in evidence.items():
        inquiry.tell("ann", question, answer)
    expected = cb.infer(net, evidence).marginals.to_numpy()
    assert inquiry.belief.to_numpy() == pytest.approx(expected, abs=1e-9 if candidates == 4 else 1e-3)


def test_independent_causes_end_on_a_set():
    inquiry = cb.Inquiry(NET.replace(prior=0.2, link=np.eye(3)), noise=0.05, exactly_one=False)
    for worker in range(50):
        while (question := inquiry.ask(worker)) is not None:
            inquiry.tell(worker, question, question != "mane")
    assert inquiry.answer == ("leopard", "tiger")


def test_too_many_likely_sets_are_refused():
    with pytest.raises(cb.InputError, match="Too many sets"):
        cb.Inquiry(cb.datasets.random_key(100, 4000).replace(prior=0.5), exactly_one=False)


def kept_question(**options):
    """An inquiry whose one good question has been answered by ann and bob."""
    net = cb.NoisyOR.from_table(pd.DataFrame({"good": [1, 0], "weak": [0.6, 0.4]}))
    inquiry = cb.Inquiry(net, noise=0.2, **options)
    for worker, answer in (("ann", True), ("bob", False)):
        assert inquiry.ask(worker) == "good"
        inquiry.tell(worker, "good", answer)
    return inquiry


def test_the_best_question_is_kept_for_the_next_worker():
    inquiry = kept_question()
    assert [inquiry.ask(worker) for worker in ("ann", "ann", "cy")] == [None, None, "good"]


def test_a_pool_that_comes_round_again_gets_the_next_best():
    inquiry = kept_question()
    assert [inquiry.ask(worker) for worker in ("ann", "bob", "ann")] == [None, None, "weak"]


def test_a_limit_on_workers_uses_them_up_and_ends():
    inquiry = kept_question(workers=2)
    for worker in ("bob", "ann"):
        assert not inquiry.done and inquiry.ask(worker) == "weak"
        inquiry.tell(worker, "weak", True)
    assert inquiry.ask("ann") is None and inquiry.done and inquiry.answer is None
    inquiry = kept_question(workers=2)
    assert inquiry.ask("cy") is None and inquiry.done


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({}, "decided"),
        ({"budget": 1}, "budget spent"),
        ({"workers": 1}, "its workers have no more to give"),
        ({"planner": cb.planners.InformationGain(least=9)}, "the planner stopped"),
    ],
)
def test_its_answers_are_a_campaigns_for_one_item(options, status):
    inquiry, campaign = cb.Inquiry(KEY[:2], noise=0.2, **options), cb.Campaign(KEY[:2], [0])
    assert inquiry.answers.status.item() == campaign.answers.status.item() == "not started"
    assert inquiry.answers.dtypes.equals(campaign.answers.dtypes)
    simulated_crowds(inquiry.net, 1, noise=0)[0].serve(inquiry)
    row = [inquiry.answer, inquiry.leader, inquiry.confidence, len(inquiry.responses), status]
    assert inquiry.answers.loc[0].tolist() == row


def test_an_offer_stands_until_a_response_comes():
    inquiry = cb.Inquiry(cb.datasets.random_key(6, 40), cb.planners.Random())
    assert len({inquiry.ask("ann") for _ in range(5)}) == 1


@pytest.mark.parametrize("skip", [None, np.nan, pd.NA, "skip"])
def test_a_question_that_all_skip_is_given_up(skip):
    inquiry = cb.Inquiry(NET, noise=0.1)
    first = inquiry.ask(0)
    inquiry.tell(0, first, skip)
    assert inquiry.belief.tolist() == pytest.approx([1 / 3] * 3) and inquiry.spent == 1
    assert inquiry.ask(1) not in (first, None)


def test_a_budget_is_never_passed_and_ends_undecided():
    inquiry = cb.Inquiry(NET, noise=0.4, costs={"spots": 0.1, "stripes": 5, "mane": 5}, budget=0.3)
    simulated_crowds(NET, 1)[0].serve(inquiry)
    assert inquiry.responses["question"].tolist() == ["spots"] * 3
    assert inquiry.done and inquiry.answer is None


def test_withdrawing_every_question_that_can_be_reached_ends_it():
    inquiry = cb.Inquiry(cb.datasets.galaxy_zoo(choices=True))
    inquiry.withdraw(inquiry.ask("ann"))
    assert inquiry.ask("ann") is None and inquiry.done


def test_a_repeat_counts_once_and_a_changed_answer_is_refused():
    inquiry = cb.Inquiry(NET)
    assert [inquiry.tell("ann", "spots", True) for _ in range(3)] == [True, False, False]
    with pytest.raises(cb.InputError, match="already"):
        inquiry.tell("ann", "spots", False)
    assert len(inquiry.responses) == 1


@pytest.mark.parametrize(
    ("question", "answer", "message"),
    [("spot", True, "spots"), ("mane", "maybe", "maybe"), ("mane", 0.7, "0.7"), ("stripes", True, "stripes")],
)
def test_a_bad_response_is_named_and_changes_nothing(question, answer, message):
    inquiry = cb.Inquiry(NET, noise=0)
    inquiry.tell("ann", "spots", True)
    with pytest.raises(cb.InputError, match=message):
        inquiry.tell("ann", question, answer)
    assert inquiry.belief.tolist() == [1, 0, 0] and len(inquiry.responses) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"confidence": 98},
        {"noise": 0.7},
        {"noise": 0.7, "belief": "gradient"},
        {"budget": -1},
        {"workers": 0},
        {"costs": {"spots": 0}},
        {"costs": {"tail": 1}},
        {"costs": [1, 2, 3]},
        {"belief": "vague"},
        {"planner": cb.planners.Random},
    ],
    ids=str,
)
def test_bad_options_are_refused(options):
    with pytest.raises(cb.InputError):
        cb.Inquiry(NET, **options)


def test_a_users_planner_is_one_method():
    class Always:
        def __init__(self, choice):
            self.choose = lambda turn: choice

    assert cb.Inquiry(NET, Always(2)).ask("ann") == "mane"
    with pytest.raises(cb.InputError, match="Always chose 'mane'"):
        cb.Inquiry(NET, Always("mane")).ask("ann")


def test_guessers_leave_it_undecided():
    table = cb.compare_planners(
        cb.datasets.random_key(10, 15),
        [cb.planners.InformationGain()],
        noise=0.5,
        noise_known=False,
        trials=25,
        budget=100,
    )
    assert table["undecided"].item() >= 0.8


def test_it_explains_what_moved_it_and_what_is_next():
    inquiry = cb.Inquiry(NET, noise=0.1)
    inquiry.tell("ann", "mane", False)
    inquiry.tell("bob", "stripes", True)
    question, why = inquiry.ask("cy"), inquiry.explain("cy")
    assert why.leader == "tiger" and why.next == question == why.questions.index[0]
    assert why.responses["evidence"].iloc[1] == pytest.approx(np.log(9))
    assert "'bob' said True to 'stripes'" in repr(why).splitlines()[1]
    inquiry.tell("cy", question, True)
    assert tuple(why.outcomes.loc[True, ["leader", "belief"]]) == (
        inquiry.leader,
        pytest.approx(inquiry.confidence),
    )
    assert "0 responses" in repr(cb.Inquiry(NET).explain())


def test_information_is_the_expected_fall_in_entropy_when_noise_is_unknown():
    from scipy.stats import entropy

    def after(*more):
        inquiry = cb.Inquiry(NET)
        for worker, (question, answer) in enumerate(
            [("spots", True), ("spots", True), ("mane", True), *more]
        ):
            inquiry.tell(worker, question, answer)
        return inquiry

    state, left = after().state, np.zeros(3)
    for (m, question), answer in itertools.product(enumerate(KEY), (0, 1)):
        left[m] += state.chances(None)[m, answer] * entropy(after((question, answer)).belief)
    assert state.information(None) == pytest.approx(entropy(state.probabilities) - left)


def test_asking_imports_neither_torch_nor_pgmpy():
    code = (
        "import sys, crowdbayes as cb; cb.Inquiry(cb.datasets.galaxy_zoo()).ask(0); cb.compare_planners;"
        "cb.Campaign(cb.datasets.galaxy_zoo(), [1]).ask(0); import crowdbayes.inference.learning.network;"
        "sys.exit(bool({'torch', 'pgmpy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_it_ends_when_only_useless_questions_are_left():
    inquiry = cb.Inquiry(cb.NoisyOR.from_table(KEY.assign(furry=1)))
    for question in KEY:
        inquiry.withdraw(question)
    assert inquiry.ask("ann") is None and inquiry.done
