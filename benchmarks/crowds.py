"""Simulated crowds, made without the package. The tests of ordinary crowds use them too."""

import numpy as np
import pandas as pd


class Crowds:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def shifts(self, tasks, each, workers):
        """`each` different workers for every task."""
        chosen = self.random.permuted(np.tile(np.arange(workers), (tasks, 1)), axis=1)[:, :each]
        return pd.DataFrame({"task": np.arange(tasks).repeat(each), "worker": chosen.ravel()})

    def answers(self, truth, accuracy, classes):
        truth = np.asarray(truth)
        wrong = self.random.random(len(truth)) > accuracy
        return (truth + wrong * self.random.integers(1, classes, len(truth))) % classes

    def labels(self, tasks=500, classes=3, each=5, workers=30, accuracy=(0.65, 0.9), shares=None):
        truth = pd.Series(self.random.choice(classes, tasks, p=shares))
        votes, skill = self.shifts(tasks, each, workers), self.random.uniform(*accuracy, workers)
        return votes.assign(label=self.answers(truth[votes.task], skill[votes.worker], classes)), truth

    def duels(self, quality, left, right, workers=20, edge=0.0):
        """Bradley-Terry votes. `edge` is added to the left item's logit."""
        won = self.random.logistic(quality[left] - quality[right] + edge) > 0
        votes = pd.DataFrame({"left": left, "right": right, "label": np.where(won, left, right)})
        return votes.assign(worker=self.random.integers(workers, size=len(votes)))[left != right]

    def either_side(self, one, other):
        return self.random.permuted(np.column_stack([one, other]), axis=1).T

    def ratings(self, truth, noise, each=5, workers=20):
        votes = self.shifts(len(truth), each, workers)
        return votes.assign(label=self.random.normal(truth[votes.task], noise))
