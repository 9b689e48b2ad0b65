"""The result of a model for ratings."""

from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from crowdbayes.core.results.fit import Fit
from crowdbayes.core.workers import high_or_low
from crowdbayes.models.ratings import intervals
from crowdbayes.models.ratings.checking import RatingChecker
from crowdbayes.models.ratings.model import RatingModel
from crowdbayes.models.ratings.votes import Ratings


class RatingsFit(Fit[Ratings]):
    """Each task's value, read from the model's output "value"."""

    reads = "value"
    traits: ClassVar = {"bias": "how far above the crowd they rate", "noise": "the scatter of their ratings"}
    correctable = ("abilities", "values", "variance")
    checker = RatingChecker
    shown = ("values", "ratings", "workers")

    @property
    def answers(self) -> pd.DataFrame:
        """The same as `ratings`."""
        return self.ratings

    @cached_property
    def values(self) -> pd.Series:
        """The rating to expect of a typical worker. With gold, the gold or its estimate."""
        votes, value = self.table, self.corrected("values", self.mean("value"))
        return pd.Series(np.where(np.isnan(votes.gold), value, votes.gold), self.ids("tasks"), name="value")

    @cached_property
    def ratings(self) -> pd.DataFrame:
        """Each task's value with its 90% interval, and its number of votes."""
        low, high = intervals.bounds(self) if isinstance(self.model, RatingModel) else self.bounds("value")
        value, unknown = self.values.to_numpy(), np.isnan(self.table.gold)
        return self.values.to_frame().assign(
            low=np.where(unknown, np.minimum(low, value), value),
            high=np.where(unknown, np.maximum(high, value), value),
            votes=np.bincount(self.table.task, minlength=len(value)),
        )

    def _trait(self, site: str) -> np.ndarray:
        return np.asarray(self.mean(site) * (self.model.unit if isinstance(self.model, RatingModel) else 1.0))

    def _verdicts(self) -> pd.DataFrame:
        slope = self.mode("slope")[self.table.worker] if "slope" in self.outputs else 1.0
        return high_or_low.verdicts(self.table, slope * self.model.voice)
