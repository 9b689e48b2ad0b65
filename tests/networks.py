"""Fixtures for everything that asks on a network."""

import itertools
from fractions import Fraction
from math import log, prod

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb


class World:
    """Simulated items of known kinds, and workers with known rates of (false yes, false no)."""

    def __init__(self, items=60, rates=((0.1, 0.1),) * 8, departure=0.0, unlisted=0.0, seed=0):
        self.net = cb.datasets.random_key(8, 16, (4, 6), seed=1).replace(departure=None, unlisted=None)
        self.rng = np.random.default_rng(seed)
        self.rates = np.array(rates)
        kinds = self.rng.integers(8, size=items)
        self.traits = (self.net.link[kinds] > 0) ^ (self.rng.random((items, 16)) < departure)
        strangers = self.rng.random(items) < unlisted
        self.traits[strangers] = self.rng.random((strangers.sum(), 16)) < 0.3
        self.truth = pd.Series(np.where(strangers, "none of these", self.net.candidates[kinds]))

    def answer(self, worker, item, question):
        trait = self.traits[int(item), self.net.question_index(question)]
        return bool(trait ^ (self.rng.random() < self.rates[worker, int(trait)]))

    def responses(self, each=3):
        """`each` workers answer every question about every item."""
        rows = [
            (item, worker, question, self.answer(worker, item, question))
            for item in self.truth.index
            for worker in self.rng.choice(len(self.rates), each, replace=False)
            for question in self.net.questions.tolist()
        ]
        return pd.DataFrame(rows, columns=["task", "worker", "question", "answer"])

    def serve(self, campaign, most=10**9):
        idle = 0
        while idle < 12 * len(self.rates) and most:
            worker, idle = int(self.rng.integers(len(self.rates))), idle + 1
            if asked := campaign.ask(worker):
                campaign.tell(worker, *asked, self.answer(worker, *asked))
                idle, most = 0, most - 1
        return campaign


@pytest.fixture(scope="session")
def world():
    return World


@pytest.fixture(scope="session")
def make():
    """A seeded random network, and answers drawn without regard to it."""

    def make(seed, k=5, m=6, density=0.6, prior=(0.02, 0.6), leak=(0.001, 0.2), yes=0.6):
        rng = np.random.default_rng(seed)
        link = np.minimum(rng.uniform(0.05, 1.1, (k, m)), 1) * (rng.random((k, m)) < density)
        table = pd.DataFrame(link, [f"c{i}" for i in range(k)], [f"q{i}" for i in range(m)])
        network = cb.NoisyOR.from_table(table, rng.uniform(*prior, k), rng.uniform(*leak, m))
        return network, {question: bool(rng.random() < yes) for question in table}

    return make


@pytest.fixture(scope="session")
def fractions():
    """The log evidence and marginals, by enumeration in exact arithmetic."""

    def fractions(network, evidence):
        total, true = 0, [0] * len(network.prior)
        for state in itertools.product([0, 1], repeat=len(true)):
            joint = prod(
                Fraction(p) if x else 1 - Fraction(p) for p, x in zip(network.prior, state, strict=True)
            )
            for question, answer in evidence.items() if isinstance(evidence, dict) else evidence:
                m = network.questions.get_loc(question)
                no = prod(1 - Fraction(p) for p in (network.leak[m], *network.link[np.flatnonzero(state), m]))
                joint *= 1 - no if answer else no
            total, true = total + joint, [t + joint * x for t, x in zip(true, state, strict=True)]
        return log(total.numerator) - log(total.denominator), [float(t / total) for t in true]

    return fractions


@pytest.fixture
def galaxies():
    """Every kind of field: a choice, dependent questions, rates, and names that formats tend to spoil."""
    names = ["round é", "spiral <a&b>", "NA"]
    shape = pd.DataFrame(
        [[0.8, 0.15, 0.05], [0.1, 0.9, 0], [0.3, 0.1, 0.6]], columns=["smooth", "a disk", "star"]
    )
    edge = pd.DataFrame([[0.5, 0.5], [0.2, 0.8], [1, 0]], columns=["Yes", "No"])
    table = pd.DataFrame({"shape": 0, "edge-on": 0, "has arms": [0.1, 0.9, 0], "007": 0}, names)
    return cb.NoisyOR.from_table(
        table,
        prior=[0.5, 1 / 3, 0.1],
        leak=[0, 0, 0.01, 0],
        choices={"shape": cb.Choice.from_table(shape, leak=0.04), "edge-on": cb.Choice.from_table(edge)},
        requires={"edge-on": [("shape", "a disk")], "has arms": [("edge-on", "No")]},
        departure=0.02,
        unlisted=0.1,
    )
