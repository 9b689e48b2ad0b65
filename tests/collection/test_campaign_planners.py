"""What a campaign asks next: its planner, its order, the items that it sets aside, and its rounds."""

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.evaluation.compare_planners import every_planner
from crowdbayes.planners import STOP, AsListed, Evenly, LeastCertain

NET = cb.datasets.random_key(6, 8, (2, 4))


class Choosing:
    def __init__(self, choose):
        self.choose = choose


class Ranking:
    def __init__(self, rank):
        self.rank = rank


def workforce(items, noise=(0.05,) * 6):
    return cb.datasets.Workforce(cb.datasets.simulated_crowds(NET, items, noise=0), noise)


def in_rounds(campaign, workers, named=True):
    """Rows for anybody go to a new person each."""
    answer, sizes = workers.answerer(), []
    while len(sheet := campaign.write_round(None, None, workers=range(len(workers.noise)) if named else ())):
        rows = [(int(row.worker) if named else 0, row.task, row.question) for row in sheet.itertuples()]
        campaign.read_round(sheet.assign(answer=[answer(*row) for row in rows]))
        sizes.append(len(sheet))
    return sizes


def reasons(campaign):
    with campaign._current():
        agenda = campaign._scheduler
    return [agenda.set_aside(item) for item in range(campaign.status.items)]


@pytest.mark.parametrize("way", ["live", "rounds for anybody"])
@pytest.mark.parametrize("name", every_planner())
def test_every_planner_finishes_a_campaign(name, way):
    workers, campaign = workforce(3, [0.0] * 6), cb.Campaign(NET, range(3), planner=every_planner()[name])
    workers.serve(campaign) if way == "live" else in_rounds(campaign, workers, named=False)
    assert campaign.done
    assert campaign.results.answer.tolist() == [crowd.truth for crowd in workers.crowds]


def test_a_planner_sees_the_item_as_an_inquiry():
    turns = []

    def choose(turn):
        turn.memory["turns"] = turn.memory.get("turns", 0) + 1
        turns.append(turn)
        return turn.best(np.zeros(8))

    campaign = cb.Campaign(
        NET, ["a", "b"], confidence=0.999, costs={"q7": 3}, planner=Choosing(choose), order=AsListed()
    )
    campaign.tell("bob", "a", "q5", True)
    campaign.tell("ann", "a", "q0", None)
    assert not campaign.done and not turns
    assert campaign.ask("cy") == ("a", "q0") and campaign.ask("ann") == ("a", "q1")
    turn = turns[-1]
    assert (turn.worker, turn.confidence, turn.memory) == ("ann", 0.999, {"turns": 2})
    assert turn.responses == [("bob", 5, 1), ("ann", 0, None)] and turn.pending == [0]
    assert turn.answered.nonzero()[0].tolist() == [0] and (turn.open == ~turn.answered).all()
    assert turn.costs[0] > 2 and turn.costs[1:].tolist() == [1] * 6 + [3]
    assert turn.belief.probabilities == pytest.approx(campaign.belief("a").to_numpy())


def test_a_sampling_planner_repeats_itself_however_often_the_campaign_is_looked_at():
    first, second = (cb.Campaign(NET, range(4), planner=cb.planners.Random()) for _ in range(2))
    asked = [first.ask(worker) for worker in range(8)]
    assert asked == [second.done or second.ask(worker) for worker in range(8)]
    assert len({question for _, question in asked}) > 2


def test_none_keeps_the_work_for_another_worker():
    planner = Choosing(lambda turn: turn.best(-turn.costs) if turn.worker == "expert" else None)
    campaign = cb.Campaign(NET, range(1000), planner=planner)
    assert campaign.ask("ann") is None and not campaign.done
    assert campaign.ask("expert").item == 0


@pytest.mark.parametrize("way", ["live", "named rounds", "rounds for anybody"])
def test_a_planner_that_asks_nobody_ends_the_campaign(way):
    campaign = cb.Campaign(NET, range(3), planner=Choosing(lambda turn: None))
    workforce(3).serve(campaign) if way == "live" else in_rounds(
        campaign, workforce(3), way == "named rounds"
    )
    assert campaign.done


@pytest.mark.parametrize("most", [0, 1])
def test_stop_sets_an_item_aside(most):
    planner = Choosing(lambda turn: STOP if len(turn.responses) >= most else turn.best(-turn.costs))
    campaign = workforce(40).serve(cb.Campaign(NET, range(40), planner=planner))
    assert campaign.done and (campaign.results.responses == most).all()
    assert set(reasons(campaign)) == {"the planner stopped"}


@pytest.mark.parametrize("choice", [8, -1, "q0", 1.0])
def test_a_bad_choice_gets_an_inquirys_error_and_loses_no_item(choice):
    choices = [0, choice]
    campaign = cb.Campaign(NET, ["a"], planner=Choosing(lambda turn: choices.pop()))
    with pytest.raises(cb.InputError) as lone:
        cb.Inquiry(NET, Choosing(lambda turn: choice)).ask("ann")
    with pytest.raises(cb.InputError) as shared:
        campaign.ask("ann")
    assert str(shared.value) == str(lone.value) and campaign.ask("ann") == ("a", "q0")


@pytest.mark.parametrize(
    "given", [{"planner": cb.planners.Random}, {"planner": Evenly()}, {"order": "listed"}]
)
def test_what_is_no_strategy_is_refused(given):
    with pytest.raises(cb.InputError, match="is an object with a"):
        cb.Campaign(NET, ["a"], **given)


def test_a_planner_that_goes_round_asks_different_questions_in_a_round():
    sheet = cb.Campaign(NET, ["a"], planner=cb.planners.Natural()).write_round(None, 4)
    assert sheet.question.tolist() == ["q0", "q1", "q2", "q3"]


def test_orders_spend_a_budget_as_they_say():
    def spend(order):
        return workforce(30).serve(cb.Campaign(NET, range(30), budget=90, order=order)).results

    nearest, listed = spend(None), spend(AsListed())
    assert nearest.answer.notna().sum() >= 5 and nearest.responses.iloc[-1] == 0
    assert listed.answer[:4].notna().all() and listed.responses.iloc[-1] == 0
    assert (spend(Evenly()).responses == 3).all()
    assert (spend(LeastCertain()).responses > 0).all()


def test_an_order_of_ones_own_ranks_new_and_added_items():
    campaign = cb.Campaign(NET, range(50), order=Ranking(lambda item: (item.pending, -item.position)))
    assert [campaign.ask(worker).item for worker in range(2)] == [49, 48]
    campaign.add([50])
    assert [campaign.ask(worker).item for worker in range(2, 4)] == [50, 47]


def test_a_choice_ranks_no_more_items_for_there_being_more():
    def ranked(items):
        seen, default = [], cb.planners.NearestFirst()
        order = Ranking(lambda item: seen.append(item) or default.rank(item))
        campaign = cb.Campaign(NET, range(items), order=order)
        for worker in range(10):
            campaign.tell(worker, *campaign.ask(worker), True)
        return len(seen) - items  # each is ranked once, when it is first listed

    assert ranked(20) == ranked(2000)


def test_it_says_why_an_item_is_set_aside():
    key = pd.DataFrame({"spots": [1, 0, 0], "mane": [0, 0.5, 0]}, ["leopard", "lion", "puma"])
    campaign = cb.Campaign(key, ["blurred", "maneless", "disputed", "new", "spotted"], confidence=0.95)
    rows = [("maneless", w, question, False) for w in range(12) for question in key]
    rows += [("spotted", w, question, question == "spots") for w in range(12) for question in key]
    rows += [("blurred", w, question, None) for w in range(3) for question in key]
    rows += [("disputed", f"new {w}", "spots", w % 2 == 0) for w in range(300)]
    campaign.read_round(pd.DataFrame(rows, columns=["task", "worker", "question", "answer"]).fillna("skip"))
    assert reasons(campaign) == [
        "workers skip its questions",
        "no question would settle it",
        "still unsure after 300 responses",
        "",
        "",
    ]


def test_like_items_get_different_questions_unless_the_key_is_exact():
    def first_questions(net):
        return cb.Campaign(net, range(30)).write_round(None, 30).question.nunique()

    assert first_questions(NET.replace(departure=None, unlisted=None)) > first_questions(NET) == 1


def test_a_rare_item_is_not_set_aside_because_most_are_told_at_a_glance():
    key = pd.DataFrame({"animal": [0, 1, 1], "mane": [0, 0.9, 0.85]}, ["empty", "lion", "puma"])
    campaign = cb.Campaign(key, range(20))
    rows = [(item, worker, "animal", item < 2) for item in range(20) for worker in range(8)]
    campaign.read_round(pd.DataFrame(rows, columns=["task", "worker", "question", "answer"]))
    assert campaign.answers.status[0] == "needs more answers"


def test_default_rounds_cost_little_more_than_asking_live():
    workers = workforce(80, [0.15] * 10)
    live, batched = workers.serve(cb.Campaign(NET, range(80))), cb.Campaign(NET, range(80))
    assert len(in_rounds(batched, workers)) < 30 and batched.done
    # The ratio averages about 1.1, and one campaign this small strays from that by 0.1.
    assert batched.status.responses < 1.35 * live.status.responses


def test_default_rounds_begin_with_a_pilot_on_a_few_items():
    assert cb.Campaign(NET, range(100)).write_round(None, 80).task.nunique() == 80  # not with a size
    campaign, answer, sheets = cb.Campaign(NET, range(100)), workforce(100).answerer(), []
    for _ in range(4):
        sheets.append(sheet := campaign.write_round(None, workers=range(6)))
        rows = [(int(row.worker), row.task, row.question) for row in sheet.itertuples()]
        campaign.read_round(sheet.assign(answer=[answer(*row) for row in rows]))
    assert sheets[0].task.value_counts().tolist() == [4] * 20 and sheets[1].task.nunique() == 20
    assert campaign.status.started == 100


def test_default_rounds_finish_what_a_budget_lets_them_start():
    campaign = cb.Campaign(NET, range(500), budget=400)
    in_rounds(campaign, workforce(500))
    assert campaign.status.spent == 400 and campaign.status.decided > 0.75 * campaign.status.started
