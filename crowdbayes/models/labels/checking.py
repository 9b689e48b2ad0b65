"""Checking a fit of labels: the likelihood vote by vote, and the chances of a new vote."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from crowdbayes.core.calibration import Calibration
from crowdbayes.core.results.mixture import Mixture, taken_apart
from crowdbayes.models.labels.confusion_votes import ConfusionVotes
from crowdbayes.models.labels.latent_class import LatentClassVotes
from crowdbayes.models.labels.one_coin_votes import HitOrMissVotes
from crowdbayes.models.labels.tally import tally


@taken_apart.register
def _with_matrices(fn: ConfusionVotes, label: Tensor) -> Mixture:
    return _mixture(fn, fn.log_confusion[fn.votes.worker, label])


@taken_apart.register
def _hit_or_miss(fn: HitOrMissVotes, label: Tensor) -> Mixture:
    worker, n_classes = fn.votes.worker.long(), fn.votes.n_classes
    row = {"vote": slice(None), "worker": worker, "answer": worker * n_classes + label}[fn.rows]
    strength, miss = (odds.T[row, :, None] for odds in fn.odds(label))
    return _mixture(fn, miss + strength * (label[:, None, None] == torch.arange(n_classes)))


def _mixture(fn: LatentClassVotes, log_given: Tensor) -> Mixture:
    """`log_given` is votes x kinds of task x true classes."""
    gold = fn.votes.checks[:, None, None]
    possible = (gold < 0) | (gold == torch.arange(fn.votes.n_classes))
    log_prior = torch.where(possible, fn.log_shares[:, None] + fn.log_prevalence, -math.inf)
    return Mixture.of(fn.votes.task, log_prior.flatten(1).log_softmax(1), log_given.flatten(1))


@dataclass(frozen=True)
class VoteCounts(Calibration):
    """A new vote's chances lean to the task's own votes, as far as that predicts those left out in turn.

    A task can be ambiguous in a way of its own, which no true class explains. So its chances are Dirichlet,
    about a blend of the model's and the whole crowd's shares. Both weights are 0 if the model is right.
    """

    name, corrects = "vote_counts", "predictive"

    def __call__(self, fit: Any, chances: pd.DataFrame) -> pd.DataFrame:
        from scipy.optimize import minimize

        if fit._new_votes.left_out is None:
            return chances
        table, counts = fit.table, tally(fit.table)
        votes, shares = counts.sum(1), (counts.sum(0) + 1 / table.n_classes) / (len(table) + 1)
        others = counts[table.task, table.label] - 1, votes[table.task] - 1
        left_out = fit._new_votes.left_out, shares[table.label], *others

        def blend(weights: Any, model: Any, crowd: Any, same: Any, total: Any) -> Any:
            plain, own = weights
            return ((1 - plain) * model + plain * crowd + own * same) / (1 + own * total)

        best = minimize(
            lambda weights: -np.log(blend(weights, *left_out) + 1e-12).mean(),
            [0, 0],
            bounds=[(0, 1), (0, 10)],
        )
        return blend(best.x, chances, shares, counts[votes > 0], votes[votes > 0, None])
