import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.datasets.galaxies import galaxy_zoo

RATES = [(0.1, 0.1)] * 6 + [(0.35, 0.05), (0.05, 0.35), (0.5, 0.5), (0.0, 1.0)]


@pytest.fixture(scope="module")
def finished(world):
    crowd = world(250, RATES, departure=0.03, unlisted=0.15)
    return crowd, crowd.serve(cb.Campaign(crowd.net, crowd.truth.index))


def test_decides_items_as_surely_as_it_says(finished):
    crowd, campaign = finished
    decided = campaign.results.dropna()
    assert campaign.done and len(decided) > 170
    assert (decided.answer == crowd.truth[decided.index]).mean() >= 0.96
    assert (decided.confidence >= 0.98).all()
    assert campaign.answers.equals(campaign.results)
    assert campaign.belief(0).max() == campaign.results.confidence[0]


def test_learns_the_rates_and_drops_useless_workers(finished):
    _, campaign = finished
    assert campaign.status.departure == pytest.approx(0.03, abs=0.02)
    assert campaign.status.unlisted == pytest.approx(0.15, abs=0.07)
    workers = campaign.workers.sort_index()
    assert workers[["false_yes", "false_no"]][:8].to_numpy() == pytest.approx(np.array(RATES[:8]), abs=0.09)
    assert list(workers.index[workers.flag != ""]) == [8, 9]
    assert workers.votes[8:].max() < workers.votes[:8].min() / 2


def test_the_same_responses_give_the_same_state_however_they_came(finished):
    crowd, campaign = finished
    rebuilt = cb.Campaign(crowd.net, crowd.truth.index)
    rebuilt.read_round(campaign.responses)
    pd.testing.assert_frame_equal(rebuilt.results, campaign.results)
    pd.testing.assert_frame_equal(rebuilt.workers, campaign.workers)


@pytest.mark.parametrize(
    ("seed", "items", "responses", "most"),
    [(0, 2, 300, 0), (1, 2, 300, 0), (0, 6, 500, 0), (1, 6, 500, 0), (2, 60, 1200, 3)],
)
def test_a_crowd_of_guessers_decides_next_to_nothing(world, seed, items, responses, most):
    crowd = world(items, [(0.5, 0.5)] * 10, seed=seed)
    assert crowd.serve(cb.Campaign(crowd.net, range(items)), most=responses).status.decided <= most


def test_a_small_campaign_is_decided_though_some_workers_invert(world):
    crowd = world(6, [(0.1, 0.1)] * 7 + [(0.9, 0.9)] * 3)
    assert crowd.serve(cb.Campaign(crowd.net, range(6))).results.answer.tolist() == crowd.truth.tolist()


def test_a_small_campaign_soon_clears_its_crowd_of_guessing(world):
    """Four items teach little of each worker, but show that one rate of error fits them all."""
    crowd = world(4, [(0.15, 0.15)] * 8)
    status = crowd.serve(cb.Campaign(crowd.net, range(4))).status
    assert status.decided == 4 and status.responses < 85


@pytest.mark.parametrize("in_rounds", [False, True])
def test_a_budget_finishes_items_instead_of_starting_all(world, in_rounds):
    crowd = world(200)
    campaign = cb.Campaign(crowd.net, range(200), budget=600)
    while in_rounds and len(sheet := campaign.write_round(None, 100, workers=range(8))):
        answers = [crowd.answer(int(row.worker), row.task, row.question) for row in sheet.itertuples()]
        campaign.read_round(sheet.assign(answer=answers))
    status = crowd.serve(campaign).status
    assert campaign.done and status.spent == 600 and status.decided >= 35
    campaign.budget = 601
    assert campaign.ask(0) and campaign.ask(1) is None  # the last unit is promised


def test_dear_questions_are_asked_less(world):
    crowd = world(20)
    favourite = cb.Campaign(crowd.net, [0]).ask(0).question
    campaign = crowd.serve(cb.Campaign(crowd.net, range(20), costs={favourite: 100}), most=50)
    assert favourite not in set(campaign.responses.question)


def test_answers_may_come_late_twice_unasked_or_never(world):
    campaign = cb.Campaign(world().net, ["007", 7], budget=1)
    lost = campaign.ask("ann")
    assert campaign.ask("ann") == lost and campaign.ask("bob") is None
    campaign.release()
    assert campaign.ask("bob", lease=0) and campaign.ask("cy")
    assert campaign.tell("ann", *lost, "yes")
    assert not campaign.tell("ann", *lost, "yes") and not campaign.tell("ann", *lost, "no")
    assert campaign.tell(1, "7", "q3", None) and campaign.tell("1", 7, "q3", False)
    assert campaign.responses.to_numpy().tolist() == [
        ["007", "ann", lost.question, True],
        [7, 1, "q3", None],
        [7, "1", "q3", False],
    ]


def test_one_worker_is_never_asked_the_same_twice(world):
    crowd = world(5, [(0.3, 0.3)])
    campaign, asked = cb.Campaign(crowd.net, range(5)), []
    while (offer := campaign.ask(0) or campaign.ask(0)) and len(asked) <= 80:
        asked.append(offer)
        campaign.tell(0, *offer, crowd.answer(0, *offer))
    assert 10 < len(asked) == len(set(asked))
    assert campaign.done


def test_an_item_that_everybody_skips_is_set_aside():
    campaign = cb.Campaign(pd.DataFrame({"x": [1, 0]}), ["blurred"])
    for worker in range(10):
        if offer := campaign.ask(worker):
            campaign.tell(worker, *offer, None)
    assert campaign.done and campaign.status.responses == 3 and campaign.results.answer.isna().all()


def test_twins_end_as_a_group(world):
    crowd = world(30)
    key = crowd.net.to_table()
    campaign = crowd.serve(cb.Campaign(pd.concat([key, key[:1].rename({"c0": "twin"})]), range(30)))
    assert set(campaign.results.answer[crowd.truth == "c0"]) == {("c0", "twin")}


def test_follows_a_tree_of_multiple_choices():
    net, path = galaxy_zoo(choices=True), {"shape": "smooth", "roundness": "cigar"}
    campaign = cb.Campaign(net, ["galaxy"])
    for worker in range(30):
        if offer := campaign.ask(worker):
            campaign.tell(worker, *offer, path[offer.question])
    assert campaign.results.answer["galaxy"] == "smooth, cigar"


def test_skill_can_start_from_an_aggregation(world):
    known = pd.DataFrame({"ability": [2.0, 1.0, -1.5], "votes": 100}, ["able", "usual", "contrary"])
    net, support = world().net, {}
    for worker in known.index:
        campaign = cb.Campaign(net, [0], workers=known)
        campaign.tell(worker, 0, "q0", True)
        support[worker] = campaign.belief(0)[:-1][net.link[:, 0] > 0].sum()
    assert support["able"] > support["usual"] > net.link[:, 0].mean() > support["contrary"]


def test_runs_on_a_learned_key(world):
    past, crowd = world(80), world(40, seed=1)
    campaign = crowd.serve(cb.Campaign(cb.NoisyOR.learn(past.responses(), past.truth), range(40)))
    assert (campaign.results.answer == crowd.truth).mean() >= 0.9


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (("ann", "elsewhere", "q0", True), "no item 'elsewhere'"),
        (("ann", 0, "q99", True), "Unknown question"),
        (("ann", 0, "q0", "maybe"), "true or false"),
        ((None, 0, "q0", True), "needs an id"),
    ],
)
def test_a_bad_response_is_named_and_not_recorded(world, response, message):
    campaign = cb.Campaign(world().net, [0])
    with pytest.raises(cb.InputError, match=message):
        campaign.tell(*response)
    assert campaign.responses.empty
