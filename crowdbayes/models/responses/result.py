"""The result of a model for responses."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import softmax

from crowdbayes.core.results.fit import Fit
from crowdbayes.inference.beliefs.exact import ExactBelief


class ResponsesFit(Fit):
    """Each task's most probable candidate, read from the model's site "candidate_logits"."""

    shown = ("probabilities", "workers")

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """Task x candidate, and "none of these" where the network allows for it."""
        names = pd.Index(list(self._blank.by_candidate()), name="candidate", tupleize_cols=False)
        belief = self.mean("candidate_logits", lambda logits: softmax(logits, axis=1))
        return pd.DataFrame(belief[:, : len(names)], self.ids("tasks"), names)

    @cached_property
    def labels(self) -> pd.Series:
        """Candidates that no question separates come as one tuple."""
        names = {group: self._blank.name(group) for group in self._support.columns}
        return self._support.idxmax(axis=1).map(lambda group: names[group]).rename("label")

    @cached_property
    def confidence(self) -> pd.Series:
        return self._support.max(axis=1).rename("confidence")

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"labels": pd.concat([self.labels, self.confidence], axis=1)} | super().tables()

    @cached_property
    def _blank(self) -> ExactBelief:
        return ExactBelief(self.model.net)

    @cached_property
    def _support(self) -> pd.DataFrame:
        groups = np.asarray(self._blank.groups[: self.probabilities.shape[1]])
        return self.probabilities.T.groupby(groups).sum().T
