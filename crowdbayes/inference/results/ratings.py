"""The result of a model for ratings."""

from functools import cached_property

import numpy as np
import pandas as pd
import torch
from scipy.special import expit, logit, ndtri

from crowdbayes.inference.results.base import Fit
from crowdbayes.inference.results.flags import judge_workers
from crowdbayes.models.rating_noise import Clipped
from crowdbayes.models.ratings import BIAS_SPREAD, RatingModel

#: The prior spread of the log ratio of two variances: the noise's and the levels'.
NOISE_SHARE_SPREAD = 2.0


class RatingsFit(Fit):
    """Each task's value, read from the model's site "value"."""

    @cached_property
    def values(self) -> pd.Series:
        """The rating to expect of a typical worker. With gold, the gold or its estimate."""
        gold = self.table.gold
        return pd.Series(np.where(np.isnan(gold), self.mean("value"), gold), self.ids("tasks"), name="value")

    @cached_property
    def ratings(self) -> pd.DataFrame:
        """Each task's value with its 90% interval, and its number of votes."""
        value, (low, high) = self.values.to_numpy(), self._bounds()
        # What the whole crowd gets wrong, more votes don't mend.
        shared = ndtri(0.95) * self.mean("gold_gap") * self.model.unit if "gold_gap" in self.sites else 0.0
        unknown = np.isnan(self.table.gold)
        return self.values.to_frame().assign(
            low=value - unknown * np.hypot(np.maximum(value - low, 0), shared),
            high=value + unknown * np.hypot(np.maximum(high - value, 0), shared),
            votes=np.bincount(self.table.task, minlength=len(value)),
        )

    @cached_property
    def workers(self) -> pd.DataFrame:
        """Votes, ability, bias and noise in the ratings' own units, and a `flag` or ""."""
        unit = getattr(self.model, "unit", 1.0)
        traits = {site: unit * self.mean(site) for site in ("bias", "noise") if site in self.sites}
        return super().workers.assign(**traits, flag=self._flags())

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"ratings": self.ratings} | super().tables()

    def _bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The default model's mode has a closed form, which saves running its program for each draw."""
        if not (self.posterior.at_mode and isinstance(self.model, RatingModel)):
            return self.bounds("value")
        votes, mode = self.table, self.mode
        bias_variance = 1 / (
            BIAS_SPREAD**-2 + np.bincount(votes.worker, None, votes.n_workers) / mode("noise") ** 2
        )
        count = np.maximum(np.bincount(votes.task, None, votes.n_tasks), 1)
        variance = np.bincount(votes.task, bias_variance[votes.worker], votes.n_tasks) / count**2
        variance += 1 / (mode("precision") + mode("level_spread") ** -2) + BIAS_SPREAD**2 / votes.n_workers
        # Only second ratings tell noise from level, so with few of them the shrinkage is itself in doubt.
        shrunk_by = mode("level") / (1 + mode("precision") * mode("level_spread") ** 2)
        variance += shrunk_by**2 / (NOISE_SHARE_SPREAD**-2 + (count - 1).sum() / 2)
        loc = mode("crowd_bias") + mode("level") + ndtri([[0.05], [0.5], [0.95]]) * np.sqrt(variance)
        rating = Clipped(
            torch.tensor(loc), -torch.tensor(mode("task_noise")).log(), None, self.model.ends
        ).mean.numpy()
        stretch = np.exp(mode("gold_stretch")) if self.model.has_gold else 1.0
        low, _, high = mode("value") + self.model.unit * stretch * (rating - rating[1])
        return low, high

    def _flags(self) -> np.ndarray:
        """Judge each rating as high or low for its worker, against the same of the task's other raters."""
        votes = self.table
        usual = np.bincount(votes.worker, votes.value) / np.maximum(np.bincount(votes.worker), 1)
        bar = 0.99 * usual + 0.01 * votes.value.mean()  # the crowd settles a constant rating
        high = votes.value > bar[votes.worker]
        slope = self.mode("slope") if "slope" in self.sites else np.ones(votes.n_workers)
        weight, said = np.abs(slope)[votes.worker], high == (slope > 0)[votes.worker]

        def others(own: np.ndarray) -> np.ndarray:
            return np.asarray(np.bincount(votes.task, own)[votes.task] - own)

        belief = (others(weight * said) + high.mean() / 2) / (others(weight) + 0.5)
        # The others' split understates how sure they are together.
        belief = expit(1.5 * logit(np.where(high, belief, 1 - belief).clip(1e-3, 1 - 1e-3)))
        return judge_workers(votes.worker, high.view(np.int8), belief, votes.n_workers, 2)[1]
