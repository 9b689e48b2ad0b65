"""The result of a model for ratings."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from crowdbayes.inference.results.base import Fit
from crowdbayes.inference.results.flags import judge_workers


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
        value, (low, high) = self.values.to_numpy(), self.bounds("value")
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

    def _flags(self) -> np.ndarray:
        """Judge each rating as high or low for its worker, against the same of the task's other raters."""
        votes = self.table
        high = votes.value > pd.Series(votes.value).groupby(votes.worker).transform(
            "mean"
        ).to_numpy() + 1e-9 * np.ptp(votes.value)
        slope = self.mode("slope")[votes.worker] if "slope" in self.sites else np.ones(len(votes))
        said, weight = np.abs(slope) * np.where(slope > 0, high, ~high), np.abs(slope)
        said, weight = (np.bincount(votes.task, own)[votes.task] - own for own in (said, weight))
        belief = (said + high.mean() / 2) / (weight + 0.5)
        belief = np.where(high, belief, 1 - belief)
        return judge_workers(votes.worker, high.astype(np.int64), belief, votes.n_workers, 2)[1]
