"""The result of a model for responses."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import softmax

from crowdbayes.core.results.fit import Fit
from crowdbayes.models.network.traits import NONE_OF_THESE
from crowdbayes.models.responses.checking import ResponseChecker
from crowdbayes.models.responses.model import ResponseModel
from crowdbayes.models.responses.votes import Responses


class ResponsesFit(Fit[Responses]):
    """Each task's most probable candidate, read from the model's output "candidate_logits"."""

    reads = "candidate_logits"
    correctable = ("abilities", "logits")
    checker = ResponseChecker
    shown = ("probabilities", "workers")
    model: ResponseModel

    @property
    def answers(self) -> pd.DataFrame:
        """By task: label and confidence."""
        return pd.concat([self.labels, self.confidence], axis=1)

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """Task x candidate, and "none of these" where the network allows for it."""
        listed = self.model.net.candidates.tolist()
        names = listed + [NONE_OF_THESE] * bool(self.model.items.prior[len(listed) :].any())
        belief = self.mean(
            "candidate_logits", lambda logits: softmax(self.corrected("logits", logits), axis=1)
        )
        return pd.DataFrame(
            belief[:, : len(names)], self.ids("tasks"), pd.Index(names, name="candidate", tupleize_cols=False)
        )

    @cached_property
    def labels(self) -> pd.Series:
        """Candidates that no question separates come as one tuple."""
        members = self.probabilities.columns.groupby(self._groups)
        names = {group: tuple(own) if len(own) > 1 else own[0] for group, own in members.items()}
        return self._support.idxmax(axis=1).map(lambda group: names[group]).rename("label")

    @cached_property
    def confidence(self) -> pd.Series:
        return self._support.max(axis=1).rename("confidence")

    def _verdicts(self) -> pd.DataFrame:
        """None: answers to different questions do not lie on one scale."""
        return pd.DataFrame(index=range(self.table.n_workers))

    @cached_property
    def _questions_asked(self) -> np.ndarray:
        asked = pd.Series(self.table.question).groupby(self.table.task).nunique()
        return np.asarray(asked.reindex(range(self.table.n_tasks), fill_value=1), float)

    @cached_property
    def _groups(self) -> np.ndarray:
        """For each candidate, the first that no question separates from it."""
        groups = self.model.net.groups
        return np.append(groups, len(groups))[: self.probabilities.shape[1]]

    @cached_property
    def _support(self) -> pd.DataFrame:
        return self.probabilities.T.groupby(self._groups).sum().T
