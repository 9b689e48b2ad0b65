"""Each planner against a slow statement of what it computes."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from scipy.stats import entropy

import crowdbayes as cb
from crowdbayes import planners
from crowdbayes.datasets.crowds import simulated_crowds
from crowdbayes.inference.beliefs.gradient import GradientBelief
from crowdbayes.planners.outlook import Outlook, Paths
from crowdbayes.planners.pmc import partition
from crowdbayes.planners.value_preferences import value_gradient


def soft_key(seed, candidates=5, questions=6):
    rng = np.random.default_rng(seed)
    link = pd.DataFrame(rng.beta(0.4, 0.4, (candidates, questions)).clip(0.01, 0.99))
    return cb.NoisyOR.from_table(
        link, prior=rng.uniform(0.1, 0.5, candidates), leak=0, departure=0, unlisted=0
    )


def first_turn(net, **options):
    class Spy:
        def choose(self, turn):
            self.turn = turn

    inquiry = cb.Inquiry(net, Spy(), **options)
    inquiry.ask("ann")
    return inquiry.planner.turn


def expected_entropy(net, weights, steps):
    """Left after the steps, each a question or None for the best one."""
    if not steps:
        return entropy(weights)
    if steps[0] is None:
        return min(expected_entropy(net, weights, (m, *steps[1:])) for m in net.questions)
    yes = net.link[:, steps[0]]
    joints = [weights / weights.sum() * side for side in (yes, 1 - yes)]
    return sum(joint.sum() * expected_entropy(net, joint, steps[1:]) for joint in joints)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("depth", [1, 2, 3])
def test_lookahead_is_expectimax(seed, depth):
    net = soft_key(seed, questions=4)
    left = [expected_entropy(net, net.prior, (m, *[None] * (depth - 1))) for m in net.questions]
    assert left[cb.Inquiry(net, planners.Lookahead(depth), noise=0).ask("ann")] == pytest.approx(min(left))


@pytest.mark.parametrize("seed", range(4))
def test_the_default_maximises_information_per_cost(seed):
    net, costs = soft_key(seed), np.random.default_rng(seed).uniform(0.2, 5, 6)
    gains = np.array([entropy(net.prior) - expected_entropy(net, net.prior, (m,)) for m in net.questions])
    assert cb.Inquiry(net, noise=0, costs=pd.Series(costs)).ask("ann") == (gains / costs).argmax()


@pytest.mark.parametrize("seed", range(4))
def test_pruned_search_finds_the_best_sequence(seed):
    net = soft_key(seed)
    found = planners.MCEVASearch(width=6).search(Outlook.of(first_turn(net, noise=0)))
    best = min(expected_entropy(net, net.prior, steps) for steps in itertools.combinations(range(6), 3))
    assert expected_entropy(net, net.prior, found) == pytest.approx(best)


def test_imagined_paths_average_to_the_exact_confidence():
    net = soft_key(0)
    outlook = Outlook.of(first_turn(net, noise=0, confidence=1))
    draws = np.random.default_rng(0).random((2, 20_000))
    paths = outlook.imagine(lambda step, going, values: np.full(len(going), step), draws)
    sides = [(1 - yes, yes) for yes in net.link.T[:2]]
    exact = sum((outlook.weights * a * b).max() for a, b in itertools.product(*sides))
    assert paths.confidence[1].mean() == pytest.approx(exact, abs=0.005)


def test_mc_voi_backs_up_the_better_of_stopping_and_going_on():
    # After a first no, going on is worth 0.8 - 0.1 against 0.6; after a yes, 0.9 - 0.1 against 0.85.
    confidence = np.array([[0.6, 0.6, 0.85, 0.85], [0.9, 0.7, 0.9, 0.9]])
    paths = Paths(confidence, np.ones((2, 4)), np.array([[0, 0, 1, 1], [0, 1, 0, 1]]))
    worth = planners.MCVOI(cost=0.1)._back_up(paths, np.zeros(4, int))
    assert worth == pytest.approx([(0.7 + 0.85) / 2 - 0.1])


@pytest.mark.parametrize("kind", [planners.MCVOI, planners.MCEVA, planners.MCEVASearch, planners.PMCCnts])
def test_samplers_stop_sooner_as_responses_cost_more(kind):
    net = cb.datasets.random_key(6, 12)
    table = cb.compare_planners(net, [kind(cost=cost, horizon=10) for cost in (0.001, 0.06, 1)], trials=5)
    assert table["responses"].iloc[0] > table["responses"].iloc[1] > table["responses"].iloc[2] == 0
    assert table["undecided"].iloc[2] == 1


def test_mc_eva_keeps_its_order_and_skips_what_is_settled():
    key = pd.DataFrame(
        {"useless": [1, 1, 1, 1], "fair": [1, 0, 0, 0], "best": [1, 1, 0, 0], "last": [1, 0, 1, 0]}
    )
    inquiry, asked = cb.Inquiry(cb.NoisyOR.from_table(key), planners.MCEVA(), noise=0.3), []
    for _ in range(3):
        asked.append(inquiry.ask("ann"))
        inquiry.tell("ann", asked[-1], False)
    assert asked == ["fair", "best", "last"]


def test_the_partition_separates_unconnected_blocks():
    yes = np.kron(np.eye(3), np.ones((2, 4)))
    parts = partition(np.stack([1 - yes, yes], axis=2), 3).reshape(3, 4)
    assert (parts == parts[:, :1]).all() and len(set(parts[:, 0])) == 3


def test_simple_orders():
    net = soft_key(1)
    crowd = simulated_crowds(net, 1)[0]

    def asked(planner):
        return crowd.serve(cb.Inquiry(net, planner, confidence=1, budget=12)).responses["question"].tolist()

    assert asked(planners.Natural()) == [*range(6)] * 2
    shuffled = asked(planners.Random())
    assert sorted(shuffled[:6]) == sorted(shuffled[6:]) and shuffled[:6] != shuffled[6:]
    assert asked(planners.Greedy())[0] == (net.prior @ net.link).argmax()


def differences(function, at):
    return np.array([(function(at + step) - function(at - step)) / 2e-6 for step in 1e-6 * np.eye(len(at))])


@pytest.mark.parametrize("scale", [1, 500])
def test_the_value_gradient_matches_finite_differences(scale):
    rng = np.random.default_rng(0)
    values, beta, said = scale * rng.normal(size=7), rng.random(7), rng.integers(3, size=(4, 7))
    yes, no, pairs = (said == 1) * 1.0, (said == 0) * 1.0, ~np.eye(7, dtype=bool)

    def objective(s):
        gaps = (np.add.outer(beta, beta) * np.subtract.outer(s, s))[pairs]
        return (yes.T @ no)[pairs] @ (gaps - logsumexp(gaps)) - 0.3 / 2 * s @ s

    assert value_gradient(values, beta, yes, no, 0.3) == pytest.approx(
        differences(objective, values), abs=1e-3
    )


def test_the_ranker_puts_first_what_got_a_yes():
    net = cb.datasets.random_key(6, 8)
    inquiry = cb.Inquiry(net, planners.BiOHMC())
    while (question := inquiry.ask("ann")) is not None:
        inquiry.tell("ann", question, question == "q5")
    assert len(inquiry.responses) == 8 and inquiry.ask("bob") == "q5"


@pytest.mark.parametrize("newest_only", [False, True])
@pytest.mark.parametrize("answer", [0, 1])
def test_the_gradient_belief_climbs_the_enumerated_likelihood(newest_only, answer):
    link = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1], [1, 1, 1.0]])
    belief = GradientBelief(cb.NoisyOR.from_table(pd.DataFrame(link), leak=0.05), newest_only=newest_only)
    for response in (("bob", 0, 0), ("ann", 0, 1), ("ann", 1, 0)):
        belief.update(*response)
    record = {2: answer} if newest_only else {0: 1, 1: 0, 2: answer}

    def log_likelihood(theta):
        prior, links, total = theta[:4], np.column_stack([before, theta[4:]]), 0
        for present in map(np.array, itertools.product([0, 1], repeat=4)):
            no = 0.95 * (1 - links * present[:, None]).prod(axis=0)
            seen = np.prod([1 - no[m] if said else no[m] for m, said in record.items()])
            total += np.where(present, prior, 1 - prior).prod() * seen
        return np.log(total)

    before, theta = belief.link[:, :2].copy(), np.concatenate([belief.probabilities, belief.link[:, 2]])
    steps = np.concatenate([0.01 * link[:, 2], 0.02 * link[:, 2]])  # only the question's parents move
    expected = theta + steps * differences(log_likelihood, theta)
    belief.update("ann", 2, answer)
    assert np.concatenate([belief.probabilities, belief.link[:, 2]]) == pytest.approx(expected, abs=1e-8)


def test_the_gradient_belief_takes_yeses_too_entangled_for_exact_gradients():
    belief = GradientBelief(cb.NoisyOR.from_table(pd.DataFrame(np.ones((3, 40)))))
    for question in range(40):
        belief.update("ann", question, 1)
    assert (belief.probabilities > 1 / 3).all()


def test_algorithm_1_finds_the_truth_when_no_row_holds_another():
    net = cb.datasets.random_key(6, 12, (4, 4))
    table = cb.compare_planners(net, [planners.BiOHMC()], trials=6, noise=0.05, budget=2000)
    assert (table["accuracy"].item(), table["undecided"].item()) == (1, 0)


def test_algorithm_1_gives_up_after_its_rounds():
    net = cb.datasets.random_key(6, 8)
    inquiry = simulated_crowds(net, 1)[0].serve(cb.Inquiry(net, planners.BiOHMC(rounds=2)))
    assert inquiry.done and inquiry.answer is None and len(inquiry.responses) == 16
