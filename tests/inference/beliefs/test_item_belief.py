"""The exact belief, against sums over every hidden state."""

import itertools

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.datasets.galaxies import galaxy_zoo
from crowdbayes.inference.beliefs.belief import Belief
from crowdbayes.inference.beliefs.exact import NOISE, ExactBelief
from crowdbayes.inference.beliefs.item import Grid, ItemBelief
from crowdbayes.inference.learning.e_step import CodedResponses, expect, tempered
from crowdbayes.models.network.item_model import ItemModel

KEY = np.array([[1, 0, 1], [0, 1, 1], [0, 0, 0]])
NET = cb.NoisyOR(["a", "b", "c"], ["x", "y", "z"], KEY, [0.5, 0.3, 0.2], 0.0, departure=0.1, unlisted=0.2)


def enumerated(responses):
    """P(hypothesis, responses), summing over the noise rate and over what the item really shows."""
    share = KEY.mean(axis=0)
    rows = np.vstack([np.where(KEY, 0.9, 0.1), (3 * share + 1 - share) / 4])
    joint = np.zeros(4)
    for (rate, weight), shown in itertools.product(zip(*NOISE, strict=True), np.ndindex(2, 2, 2)):
        heard = np.prod([1 - rate if answer == shown[m] else rate for m, answer in responses])
        joint += weight * heard * np.where(shown, rows, 1 - rows).prod(axis=1)
    return joint * [0.4, 0.24, 0.16, 0.2]


@pytest.mark.parametrize("seed", range(3))
def test_belief_and_predictions_match_enumeration(seed):
    belief, responses = ExactBelief(NET), np.random.default_rng(seed).integers([3, 2], size=(7, 2)).tolist()
    for worker, (question, answer) in enumerate(responses):
        belief.update(worker, question, answer)
    joint = enumerated(responses)
    assert belief.probabilities == pytest.approx(joint / joint.sum())
    for question in range(3):
        assert belief.answers(None)[:, question, 1] == pytest.approx(
            enumerated([*responses, (question, 1)]) / joint
        )
    assert belief.chances(None) == pytest.approx(Belief.chances(belief, None))
    assert belief.information(None) == pytest.approx(Belief.information(belief, None))


def test_many_items_at_once_match_one_at_a_time():
    net, rng = galaxy_zoo(choices=True).replace(departure=0.05, unlisted=0.1), np.random.default_rng(0)
    plain = ItemModel.of(net)
    model, rates = ItemModel(plain.prior, plain.traits, plain.sizes, overlap=0.2), rng.uniform(0, 0.6, (5, 2))
    question = rng.integers(8, size=200)
    log = rng.integers(4, size=200), question, rng.integers(5, size=200), rng.integers(model.sizes[question])
    beliefs = [
        ItemBelief(net, model, lambda worker: tuple(rates[worker]), Grid.at(0), Grid.at(0)) for _ in range(4)
    ]
    for item, question, worker, answer in zip(*log, strict=True):
        beliefs[item].update(worker, question, answer)
    evidence = CodedResponses.sort(*log)
    together = tempered(expect(evidence, model, rates).likelihood, evidence, model)
    assert together == pytest.approx(np.array([belief.probabilities for belief in beliefs]))
    assert beliefs[0].answers(1).sum(axis=2) == pytest.approx(1)
    assert beliefs[0].information(1) == pytest.approx(Belief.information(beliefs[0], 1), abs=1e-9)


def test_asking_again_has_falling_value_only_where_items_depart():
    def after_twenty_yeses(departure):
        net = cb.NoisyOR.from_table(pd.DataFrame({"x": [1, 0]}), leak=0, departure=departure, unlisted=0)
        inquiry = cb.Inquiry(net, noise=0.2)
        for worker in range(20):
            inquiry.tell(worker, "x", True)
        return inquiry.belief[0]

    assert after_twenty_yeses(0.1) == pytest.approx(0.9)
    assert after_twenty_yeses(0.0) == pytest.approx(1)


def test_an_inquiry_can_end_on_none_of_these(world):
    net = world().net
    assert "none of these" not in cb.Inquiry(net.replace(unlisted=0)).belief
    inquiry = cb.Inquiry(net.replace(departure=0, unlisted=0.1), noise=0.01)
    for question in net.questions:
        inquiry.tell("ann", question, True)
    assert inquiry.answer == "none of these"


def test_a_dependent_question_waits_for_its_answer():
    net = galaxy_zoo(choices=True)
    inquiry = cb.Inquiry(net, noise=0.1)
    assert inquiry.ask("ann") == "shape"
    inquiry.tell("ann", "shape", "smooth")
    assert list(net.questions[inquiry.state.askable("bob")]) == ["shape", "roundness"]
