"""Every planner runs on every belief."""

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.datasets.crowds import simulated_crowds
from crowdbayes.evaluation.compare_planners import every_planner

NET = cb.datasets.random_key(6, 8, (2, 4))


class Watched:
    """Fails if the planner inside changes what it is shown."""

    def __init__(self, planner):
        self.planner = planner

    def choose(self, turn):
        def shown():
            belief = turn.belief
            return [
                a.copy() for a in (belief.probabilities, belief.answers(turn.worker), turn.open, turn.costs)
            ]

        before = shown()
        choice = self.planner.choose(turn)
        assert all(map(np.array_equal, before, shown()))
        return choice


@pytest.fixture(params=every_planner())
def planner(request):
    return every_planner()[request.param]


@pytest.mark.parametrize(
    "options", [{"noise": 0.1}, {}, {"belief": "gradient"}, {"exactly_one": False}], ids=str
)
def test_it_only_reads_repeats_itself_and_asks_a_worker_once(planner, options):
    crowd = simulated_crowds(NET, 1, 0.1)[0]
    first, second = (crowd.serve(cb.Inquiry(NET, Watched(planner), budget=15, **options)) for _ in range(2))
    assert first.done and len(first.responses) >= 3
    assert not first.responses.duplicated(["worker", "question"]).any()
    pd.testing.assert_frame_equal(first.responses, second.responses)


def test_it_finds_the_truth(planner):
    for crowd in simulated_crowds(NET, 3, noise=0):
        assert crowd.serve(cb.Inquiry(NET, planner, noise=0.1, belief="exact")).answer == crowd.truth


def test_it_follows_choices_and_dependent_questions(planner):
    net = cb.datasets.galaxy_zoo(choices=True)
    crowd = simulated_crowds(net, 1, noise=0)[0]
    inquiry = crowd.serve(cb.Inquiry(net, planner, noise=0.05, belief="exact", budget=100))
    assert inquiry.leader == crowd.truth
    told = set()
    for _, question, answer in inquiry.responses.itertuples(index=False):
        assert question == "shape" or told & set(net.requires[question])
        told.add((question, answer))


def test_it_ends_on_candidates_with_the_same_row(planner):
    key = pd.DataFrame([[1, 0], [1, 0], [0, 1]], ["twin", "other twin", "odd"], ["p", "q"])
    net = cb.NoisyOR.from_table(key)
    crowd = next(crowd for crowd in simulated_crowds(net, 9, 0) if crowd.truth == "twin")
    assert crowd.serve(cb.Inquiry(net, planner, noise=0.1)).answer == ("twin", "other twin")


def test_it_survives_exact_answers_and_a_single_question(planner):
    net = cb.NoisyOR.from_table(pd.DataFrame({"p": [1, 0]}, ["a", "b"]), leak=0)
    for crowd in simulated_crowds(net, 3, 0):
        assert crowd.serve(cb.Inquiry(net, planner, noise=0, belief="exact")).answer == crowd.truth
