"""Simulated campaigns against their targets: the saving over separate inquiries, and unlisted items."""

import sys

import numpy as np
import pandas as pd

import crowdbayes as cb
from crowdbayes.datasets.keys import random_key

ITEMS, WORKERS = 1000, 50


class World:
    """A 45 x 60 key; a fifth of the workers guess, and the rest err at a rate from 0.1 to 0.3."""

    def __init__(self, seed, missing_kinds=0, departure=0.0):
        self.rng = rng = np.random.default_rng(seed)
        whole = random_key(45 + missing_kinds, 60, (5, 7), seed).to_table().round()
        self.net = cb.NoisyOR.from_table(whole[:45], prior=1 / 45)
        self.noise = np.where(np.arange(WORKERS) % 5, rng.uniform(0.1, 0.3, WORKERS), 0.5)
        kinds = rng.integers(45, size=ITEMS)
        if missing_kinds:
            kinds[::10] = rng.integers(45, len(whole), size=ITEMS // 10)
        self.truth = pd.Series(np.where(kinds < 45, whole.index[kinds], "none of these"))
        self.traits = (whole.to_numpy()[kinds] > 0) ^ (rng.random((ITEMS, 60)) < departure)

    def answer(self, worker, item, question):
        return self.traits[item, self.net.question_index(question)] ^ (self.rng.random() < self.noise[worker])

    def campaign(self, **options):
        campaign, idle = cb.Campaign(self.net, range(ITEMS), **options), 0
        while idle < 10 * WORKERS:
            worker = self.rng.integers(WORKERS)
            idle += 1
            if asked := campaign.ask(worker):
                campaign.tell(worker, *asked, self.answer(worker, *asked))
                idle = 0
        return campaign

    def inquiries(self):
        for item in range(ITEMS):
            inquiry = cb.Inquiry(self.net, budget=300)
            while not inquiry.done:
                worker = self.rng.integers(WORKERS)
                while (question := inquiry.ask(worker)) is not None:
                    inquiry.tell(worker, question, self.answer(worker, item, question))
            yield inquiry.answer == self.truth[item], inquiry.spent


def describe(title, world, campaign):
    results, status = campaign.results, campaign.status
    right, decided = results.answer == world.truth, results.answer.notna()
    print(
        f"{title}: {right.mean():.1%} right, {decided.mean():.1%} decided, "
        f"{right[decided].mean():.1%} right when decided, {status.responses / ITEMS:.1f} responses an item; "
        f"learned departure {status.departure:.3f}, unlisted {status.unlisted:.3f}"
    )
    if (unlisted := world.truth == "none of these").any():
        print(f"  unlisted items that ended on a listed candidate: {(decided & ~right)[unlisted].mean():.1%}")


if __name__ == "__main__":
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    world = World(seed)
    describe("Campaign", world, campaign := world.campaign())
    right, responses = np.mean(list(world.inquiries()), axis=0)
    saving = 1 - campaign.status.responses / ITEMS / responses
    print(f"Separate inquiries: {right:.1%} right, {responses:.1f} responses an item; saving {saving:.1%}")
    describe("A budget of 10,000", world, world.campaign(budget=10_000))
    for title, world in {
        "A tenth of one unlisted kind": World(seed, missing_kinds=1),
        "A tenth of 100 unlisted kinds": World(seed, missing_kinds=100),
        "Departures at 0.03": World(seed, departure=0.03),
    }.items():
        describe(title, world, world.campaign())
