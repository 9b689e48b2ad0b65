"""A lone inquiry on a key that does not declare itself exact."""

import itertools

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import NoisyORCPD, TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

import crowdbayes as cb


def truthfully(net, shows):
    inquiry = cb.Inquiry(net, budget=200)
    for worker in itertools.takewhile(lambda _: not inquiry.done, range(300)):
        while (question := inquiry.ask(worker)) is not None:
            inquiry.tell(worker, question, bool(shows[question]))
    assert inquiry.done
    return inquiry


def test_every_worker_sees_the_same_lion():
    key = pd.DataFrame({"spots": [1, 0, 0], "mane": [0, 0.5, 0]}, ["leopard", "lion", "puma"])
    inquiry = truthfully(cb.NoisyOR.from_table(key), {"spots": 0, "mane": 0})
    assert (inquiry.leader, inquiry.answer) == ("puma", None)
    assert inquiry.confidence == pytest.approx(2 / 3, abs=0.04)


def test_a_patient_with_no_symptom_is_given_no_illness():
    net = DiscreteBayesianNetwork([("flu", "fever"), ("flu", "cough"), ("cold", "cough")])
    for cause, prior in {"flu": 0.05, "cold": 0.2}.items():
        net.add_cpds(TabularCPD(cause, 2, [[prior], [1 - prior]], state_names={cause: ["True", "False"]}))
    net.add_cpds(NoisyORCPD("fever", [0.9], ["flu"]), NoisyORCPD("cough", [0.6, 0.7], ["flu", "cold"]))
    inquiry = truthfully(net, {"fever": 0, "cough": 0})
    assert inquiry.leader == ()
    assert inquiry.belief["cold"] == pytest.approx(0.2 * 0.3 / (0.2 * 0.3 + 0.8), abs=0.02)


def test_items_that_depart_from_their_rows_are_seldom_misnamed():
    rng, answers = np.random.default_rng(0), []
    for _ in range(40):
        key = pd.DataFrame(rng.random((25, 30)) < 0.3).astype(int)
        answers.append(truthfully(cb.NoisyOR.from_table(key), key.loc[0] ^ (rng.random(30) < 0.1)).answer)
    assert answers.count(0) >= 26 and answers.count(0) + answers.count(None) >= 38


def test_traits_that_vary_together_do_not_make_it_too_sure():
    """Each of eight traits shows in five questions."""
    rng, surplus = np.random.default_rng(0), []
    shares = rng.uniform(0.1, 0.9, (10, 8))
    net = cb.NoisyOR.from_table(shares.repeat(5, axis=1))
    for kind in rng.integers(10, size=60):
        inquiry = cb.Inquiry(net, noise=0.05)
        for question, shown in enumerate((rng.random(8) < shares[kind]).repeat(5)):
            inquiry.tell("ann", question, shown)
        surplus.append(inquiry.confidence - (inquiry.leader == kind))
    assert np.mean(surplus) < 0.25


def test_it_gives_up_on_an_item_that_no_question_would_settle():
    key = pd.DataFrame({"spots": [1, 0, 0], "mane": [0, 0.5, 0]}, ["leopard", "lion", "puma"])
    inquiry = truthfully(key, {"spots": 0, "mane": 0})
    assert inquiry.answer is None and inquiry.spent < 10
