"""The result of a model for labels."""

from functools import cached_property

import numpy as np
import pandas as pd

from crowdbayes.inference.results.base import Fit


class LabelsFit(Fit):
    """Each task's most probable class, read from the model's site "label_logits"."""

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """Task x class."""
        return pd.DataFrame(self.mean("label_logits", _softmax), self.ids("tasks"), self.ids("classes"))

    @cached_property
    def labels(self) -> pd.Series:
        best = self.probabilities.to_numpy().argmax(1)
        return pd.Series(self.table.classes[best], self.ids("tasks"), name="label")

    @cached_property
    def confidence(self) -> pd.Series:
        return self.probabilities.max(axis=1).rename("confidence")

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"labels": pd.concat([self.labels, self.confidence], axis=1)} | super().tables()


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return np.asarray(odds / odds.sum(1, keepdims=True))
