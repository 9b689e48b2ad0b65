"""The short cuts that a large, sparse key allows, against the plain sums."""

import tracemalloc

import numpy as np
import pytest
from scipy.special import entr, softmax

import crowdbayes as cb
from crowdbayes.inference.beliefs.belief import Belief
from crowdbayes.inference.beliefs.exact import ExactBelief
from crowdbayes.planners.outlook import Outlook
from crowdbayes.planners.value_preferences import value_gradient

KEY = cb.datasets.random_key(250, 400)
KEYS = {
    "plain": KEY,
    "departures": KEY.replace(departure=0.03, unlisted=0.1),
    "uneven leaks": KEY.replace(leak=np.linspace(0, 0.1, 400)),
    "choices": cb.datasets.galaxy_zoo(choices=True).replace(departure=0.03),
}


class Watcher:
    def choose(self, turn):
        self.turn = turn
        return turn.best(turn.belief.information(turn.worker))


def turn_after_some_responses(net, noise):
    watcher = Watcher()
    cb.datasets.simulated_crowds(net, 1)[0].serve(cb.Inquiry(net, watcher, 1, noise, budget=6))
    return watcher.turn


@pytest.mark.parametrize("noise", [None, 0.0, 0.2])
@pytest.mark.parametrize("name", KEYS)
def test_a_beliefs_quick_ways_agree_with_its_table_of_answers(name, noise):
    belief = turn_after_some_responses(KEYS[name], noise).belief
    np.testing.assert_allclose(belief.information(0), Belief.information(belief, 0), atol=1e-8)
    np.testing.assert_allclose(belief.chances(0), Belief.chances(belief, 0), atol=1e-12)
    some = np.arange(len(belief.options))[::-3]
    np.testing.assert_array_equal(belief.answers_to(0, some), belief.answers(0)[:, some])


@pytest.mark.parametrize("noise", [None, 0.2])
def test_an_outlook_on_a_sparse_key_values_questions_by_mutual_information(noise):
    turn = turn_after_some_responses(KEY, noise)
    outlook = Outlook.of(turn)
    assert outlook._sparse is not None
    beliefs = np.random.default_rng(0).dirichlet(np.full(len(outlook.weights), 0.05), 4)
    answers = turn.belief.answers(turn.worker)[:, outlook.questions]
    expected = entr(np.tensordot(beliefs, answers, 1)).sum(2) - beliefs @ entr(answers).sum(2)
    np.testing.assert_allclose(outlook.values(beliefs), expected, atol=1e-12)


def test_the_value_gradient_counts_each_of_several_like_questions():
    random = np.random.default_rng(0)
    values, beta = random.choice([-1.0, 0.5, 2.0], 300), random.choice([0.1, 0.7], 300)
    yes = (random.random((3, 300)) < 0.3).astype(float)
    wins, weight = yes.T @ (1 - yes), beta[:, None] + beta
    chance = softmax(np.where(np.eye(300), -np.inf, weight * (values[:, None] - values)))
    surplus = weight * (wins - wins.sum() * chance)
    expected = surplus.sum(1) - surplus.sum(0) - 0.1 * values
    np.testing.assert_allclose(value_gradient(values, beta, yes, 1 - yes, 0.1), expected)


def test_beliefs_about_many_items_hold_no_copy_of_the_key():
    def told():
        belief = ExactBelief(KEYS["departures"], 0.1)
        belief.update("ann", 0, 1)
        belief.information("ann")
        return belief

    told()
    tracemalloc.start()
    beliefs = [told() for _ in range(20)]
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held / len(beliefs) < KEY.link.nbytes / 10
