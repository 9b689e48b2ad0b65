import numpy as np
import pandas as pd
import pytest

from crowdbayes.datasets.keys import random_key


class World:
    """Simulated items of known kinds, and workers with known rates of (false yes, false no)."""

    def __init__(self, items=60, rates=((0.1, 0.1),) * 8, departure=0.0, unlisted=0.0, seed=0):
        self.net = random_key(8, 16, (4, 6), seed=1).replace(departure=None, unlisted=None)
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
