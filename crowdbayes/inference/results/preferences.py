"""The result of a model for preferences."""

from functools import cached_property

import numpy as np
import pandas as pd

from crowdbayes.inference.results.base import Fit


class PreferencesFit(Fit):
    """Each item's score, read from the model's site "score"."""

    @cached_property
    def scores(self) -> pd.Series:
        """In logits for a typical worker, with a mean of zero."""
        return pd.Series(self.mean("score", _centred), self.ids("items"), name="score")

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The items from best to worst, with a 90% interval for each score."""
        low, high = self.bounds("score", of=_centred)
        ranking = self.scores.to_frame().assign(low=low, high=high)
        ranking.insert(0, "rank", self.scores.rank(method="min", ascending=False).astype(int))
        return ranking.sort_values("rank", kind="stable")

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"ranking": self.ranking} | super().tables()


def _centred(score: np.ndarray) -> np.ndarray:
    return np.asarray(score - score.mean())
