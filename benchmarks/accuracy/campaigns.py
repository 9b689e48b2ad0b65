"""Simulated campaigns: the saving over separate inquiries, and unlisted items."""

import numpy as np
import pandas as pd

import crowdbayes as cb

ITEMS, WORKERS = 1000, 50


class World:
    """A 45 x 60 key; a fifth of the workers guess, and the rest err at a rate from 0.1 to 0.3."""

    def __init__(self, seed, missing_kinds=0, departure=0.0):
        self.rng = rng = np.random.default_rng(seed)
        whole = cb.datasets.random_key(45 + missing_kinds, 60, (5, 7), seed).to_table().round()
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


def outcome(title, world, **options):
    campaign = world.campaign(**options)
    results, status = campaign.results, campaign.status
    right, decided = results.answer == world.truth, results.answer.notna()
    return {
        "campaign": title,
        "right": right.mean(),
        "responses an item": status.responses / ITEMS,
        "decided": decided.mean(),
        "right if decided": right[decided].mean(),
        "learned departure": status.departure,
        "learned unlisted": status.unlisted,
        "unlisted items given a listed candidate": (decided & ~right)[world.truth == "none of these"].mean(),
    }


def saving(seeds=(0,)):
    """One campaign on 1,000 simulated items, against a separate inquiry for each."""
    for seed in seeds:
        world = World(seed)
        yield (whole := outcome("no budget", world))
        right, responses = np.mean(list(world.inquiries()), axis=0)
        yield outcome("a budget of 10,000", world, budget=10_000)
        yield {
            "separate inquiries: right": right,
            "responses an item": responses,
            "saving": 1 - whole["responses an item"] / responses,
        }


def faults(seeds=(0,)):
    """Campaigns on 1,000 simulated items, some of which the key does not describe."""
    for seed in seeds:
        yield outcome("a tenth of one unlisted kind", World(seed, missing_kinds=1))
        yield outcome("a tenth of 100 unlisted kinds", World(seed, missing_kinds=100))
        yield outcome("departures at 0.03", World(seed, departure=0.03))


SECTIONS = [saving, faults]
