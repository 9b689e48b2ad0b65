"""The intervals of `RatingModel`, and its corrections where tasks have few ratings."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from scipy.special import ndtri

from crowdbayes.core.calibration import Calibration
from crowdbayes.core.isolation import isolated
from crowdbayes.core.tensors.batch import Batch
from crowdbayes.models.ratings.noise import Clipped


@dataclass(frozen=True)
class LoneRatings(Calibration):
    """With one rating a task, only the prior would say how far to shrink it, so it is not shrunk."""

    name, corrects = "lone_ratings", "values"

    def fitted(self, fit: Any) -> Self | None:
        return self if not fit.model.is_checked and len(fit.table) == fit.table.n_tasks else None

    def __call__(self, fit: Any, values: np.ndarray) -> np.ndarray:
        votes = fit.table
        unbiased = votes.value - fit.model.unit * fit.mean("bias")[votes.worker]
        return np.asarray(unbiased.clip(votes.value.min(), votes.value.max()))


@dataclass(frozen=True)
class ShrinkageDoubt(Calibration):
    """Only second ratings tell noise from level, so with few of them a mode's intervals are widened."""

    name, corrects = "shrinkage_doubt", "variance"

    #: The prior spread of the log ratio of two variances: the noise's and the levels'.
    spread: float = 2.0

    def fitted(self, fit: Any) -> Self | None:
        return self if fit.posterior.at_mode else None

    def __call__(self, fit: Any, variance: np.ndarray) -> np.ndarray:
        seconds = (np.bincount(fit.table.task) - 1).clip(min=0).sum()
        shrunk_by = fit.mode("level") / (1 + fit.mode("precision") / _prior_precision(fit))
        return np.asarray(variance + shrunk_by**2 / (self.spread**-2 + seconds / 2))


def bounds(fit: Any) -> tuple[np.ndarray, np.ndarray]:
    """The ends of each value's 90% interval."""
    model, mean = fit.model, fit.mean
    variance = (
        fit.corrected("variance", _level_variance(fit)) if fit.posterior.at_mode else _drawn_variance(fit)
    )
    loc = mean("crowd_bias") + mean("level") + ndtri([[0.05], [0.5], [0.95]]) * np.sqrt(variance)
    noise = torch.tensor(mean("task_noise"))
    low, middle, high = Clipped(torch.tensor(loc), -noise.log(), None, model.ends).mean.numpy()
    below, above = middle - low, high - middle
    if model.has_gold:
        # What the whole crowd gets wrong, more votes don't mend.
        stretch, shared = mean("gold_stretch", np.exp), ndtri(0.95) * mean("gold_gap")
        middle = mean("gold_shift") + stretch * middle
        below, above = np.hypot(stretch * below, shared), np.hypot(stretch * above, shared)
    low, high = model.as_value(torch.tensor(np.stack([middle - below, middle + above]))).numpy()
    return low, high


def _level_variance(fit: Any) -> np.ndarray:
    """At the mode it has a closed form, which saves running the program for each draw."""
    votes, mode, model = fit.table, fit.mode, fit.model
    spread = mode("bias_spread") if "bias_spread" in fit.sites else mode("bias").std()  # an old file lacks it
    bias_variance = 1 / (spread**-2 + np.bincount(votes.worker, None, votes.n_workers) / mode("noise") ** 2)
    count = np.maximum(np.bincount(votes.task, None, votes.n_tasks), 1)
    variance = np.bincount(votes.task, bias_variance[votes.worker], votes.n_tasks) / count**2
    size = np.exp(model.growth(model.medians))
    return np.asarray(
        (variance + spread**2 / votes.n_workers) * size**2 + 1 / (mode("precision") + _prior_precision(fit))
    )


def _prior_precision(fit: Any) -> np.ndarray:
    with isolated():
        scale = fit.model.on(Batch(fit.table)).level_scale(torch.tensor(fit.mode("level_spread")))
    return np.asarray(scale.numpy() ** -2)


def _drawn_variance(fit: Any) -> np.ndarray:
    sums = np.zeros((2, fit.table.n_tasks))
    names = [fit.composite.prefix(fit.name) + site for site in ("crowd_bias", "level")]
    fit.posterior.visit(lambda draw: np.add(sums, [x := draw[names[0]] + draw[names[1]], x**2], out=sums))
    mean, square = sums / fit.posterior.n_draws
    return np.asarray(np.maximum(square - mean**2, 0))
