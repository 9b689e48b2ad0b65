"""Checking a fit of ratings."""

import numpy as np

from crowdbayes.core.results.checking.checker import Checker
from crowdbayes.models.ratings.model import RatingModel


class RatingChecker(Checker):
    def log_units(self) -> np.ndarray:
        """A clipped rating has a probability. Over one step of the scale, it compares with a density."""
        model, value = self.replay.model, self.table.value
        if not isinstance(model, RatingModel) or model.is_binary or not np.ptp(value):
            return super().log_units()
        step = np.median(np.diff(np.unique(value)))
        return -np.log(np.where((value <= model.piled[0]) | (value >= model.piled[1]), step, model.unit))
