"""The result of a model for ratings."""

from functools import cached_property

import numpy as np
import pandas as pd
import torch
from scipy.special import expit, logit, ndtri

from crowdbayes.core.results.fit import Fit
from crowdbayes.core.tensors.batch import Batch
from crowdbayes.core.workers.flags import Checked, judge_workers
from crowdbayes.models.ratings.model import RatingModel
from crowdbayes.models.ratings.noise import Clipped
from crowdbayes.models.ratings.votes import Ratings

#: The prior spread of the log ratio of two variances: the noise's and the levels'.
NOISE_SHARE_SPREAD = 2.0


class RatingsFit(Fit):
    """Each task's value, read from the model's site "value"."""

    shown = ("values", "ratings", "workers")

    @cached_property
    def values(self) -> pd.Series:
        """The rating to expect of a typical worker. With gold, the gold or its estimate."""
        votes, value = self.table, self.mean("value")
        if isinstance(self.model, RatingModel) and not self.model.is_checked and len(votes) == len(value):
            # With one rating a task, only the prior would say how far to shrink it.
            unbiased = votes.value - self.model.unit * self.mean("bias")[votes.worker]
            value = unbiased.clip(votes.value.min(), votes.value.max())
        return pd.Series(np.where(np.isnan(votes.gold), value, votes.gold), self.ids("tasks"), name="value")

    @cached_property
    def ratings(self) -> pd.DataFrame:
        """Each task's value with its 90% interval, and its number of votes."""
        value, (low, high) = self.values.to_numpy(), self._bounds()
        unknown = np.isnan(self.table.gold)
        return self.values.to_frame().assign(
            low=np.where(unknown, np.minimum(low, value), value),
            high=np.where(unknown, np.maximum(high, value), value),
            votes=np.bincount(self.table.task, minlength=len(value)),
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"ratings": self.ratings} | super().tables()

    def _bounds(self) -> tuple[np.ndarray, np.ndarray]:
        if not isinstance(model := self.model, RatingModel):
            return self.bounds("value")
        mean = self.mean
        variance = self._level_variance() if self.posterior.at_mode else self._drawn_variance()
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

    def _level_variance(self) -> np.ndarray:
        """At the mode it has a closed form, which saves running the program for each draw."""
        votes, mode = self.table, self.mode
        spread = mode("bias_spread") if "bias_spread" in self.sites else mode("bias").std()
        bias_variance = 1 / (
            spread**-2 + np.bincount(votes.worker, None, votes.n_workers) / mode("noise") ** 2
        )
        count = np.maximum(np.bincount(votes.task, None, votes.n_tasks), 1)
        variance = np.bincount(votes.task, bias_variance[votes.worker], votes.n_tasks) / count**2
        model = self.model.on(Batch(votes))
        size, prior = (
            model.log_size.exp().numpy(),
            model.level_scale(torch.tensor(mode("level_spread"))).numpy() ** -2,
        )
        variance = (variance + spread**2 / votes.n_workers) * size**2 + 1 / (mode("precision") + prior)
        # Only second ratings tell noise from level, so with few of them the shrinkage is itself in doubt.
        shrunk_by = mode("level") / (1 + mode("precision") / prior)
        return np.asarray(variance + shrunk_by**2 / (NOISE_SHARE_SPREAD**-2 + (count - 1).sum() / 2))

    def _drawn_variance(self) -> np.ndarray:
        sums = np.zeros((2, self.table.n_tasks))
        names = [self.composite.prefix(self.name) + site for site in ("crowd_bias", "level")]
        self.posterior.visit(
            lambda draw: np.add(sums, [x := draw[names[0]] + draw[names[1]], x**2], out=sums)
        )
        mean, square = sums / self.posterior.n_draws
        return np.asarray(np.maximum(square - mean**2, 0))

    def _traits(self) -> dict[str, np.ndarray]:
        unit = getattr(self.model, "unit", 1.0)
        return {site: unit * self.mean(site) for site in ("bias", "noise") if site in self.sites}

    def _verdicts(self) -> pd.DataFrame:
        """Judge each rating as high or low for its worker, against the same of the task's other raters."""
        votes = self.table
        high = _is_high(votes)
        slope = self.mode("slope") if "slope" in self.sites else np.ones(votes.n_workers)
        weight, said = np.abs(slope)[votes.worker] * self.model.voice, high == (slope > 0)[votes.worker]

        def others(own: np.ndarray) -> np.ndarray:
            return np.asarray(np.bincount(votes.task, own)[votes.task] - own)

        belief = (others(weight * said) + high.mean() / 2) / (others(weight) + 0.5)
        # The others' split understates how sure they are together.
        belief = expit(1.5 * logit(np.where(high, belief, 1 - belief).clip(1e-3, 1 - 1e-3)))
        rows = np.bincount(votes.task)[votes.task] > 1
        checked = Checked.of_two_answers(votes.worker[rows], high.view(np.int8)[rows], belief[rows])
        return judge_workers(checked, votes.n_workers, varied=True).drop(columns="informedness")


def _is_high(votes: Ratings) -> np.ndarray:
    """Whether each rating is above its worker's usual one, by rank, which no wild rating can sway."""
    rank, ordered = pd.Series(votes.value).rank().to_numpy(), np.sort(votes.value)
    usual = np.bincount(votes.worker, rank) / np.maximum(np.bincount(votes.worker), 1)
    # Workers whose usual rating is the crowd's must all count it the same way.
    usual[ordered[(usual - 1).astype(int)] == ordered[(len(votes) - 1) // 2]] = rank.mean()
    return np.asarray(rank > 0.99 * usual[votes.worker] + 0.01 * rank.mean())  # this settles a constant rater
