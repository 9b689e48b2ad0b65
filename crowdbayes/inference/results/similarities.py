"""The result of a model for similarities."""

from functools import cached_property

import pandas as pd

from crowdbayes.inference.results.base import Fit


class SimilaritiesFit(Fit):
    """A point for each item, read from the model's site "embedding"."""

    @cached_property
    def embedding(self) -> pd.DataFrame:
        """Item x dimension, at the mode: a mean over draws would average over rotations."""
        return pd.DataFrame(self.mode("embedding"), self.ids("items"))

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"embedding": self.embedding} | super().tables()
