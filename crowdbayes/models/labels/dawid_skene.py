"""Dawid-Skene: a confusion matrix for each worker."""

import numpy as np
import pyro
import torch
from pyro.distributions import Normal
from torch import Tensor

from crowdbayes.models.batch import Batch
from crowdbayes.models.labels.base import LabelTask
from crowdbayes.models.labels.layout import Layout
from crowdbayes.models.labels.matrix_votes import MatrixVotes
from crowdbayes.models.labels.one_coin_votes import OneCoinVotes
from crowdbayes.models.labels.tally import tally

MOST_CELLS = 1_000_000
#: The prior spread of a worker's log odds of each mistake, around what their ability implies.
FREEDOM = 1.8


class DawidSkene(LabelTask):
    """Dawid and Skene 1979. Each worker's matrix is free, with a prior that centres on their ability.

    The site "confusion" holds the log odds of each vote against the right one; its diagonal is unused.
    Past a million cells of workers x classes x classes only ability is fitted, as in `OneCoin`.

        cb.fit(cb.DawidSkene(frame)).labels
    """

    def program(self, ability: Tensor) -> None:
        """P(vote | truth) = softmax(confusion[worker, vote, truth]), with mistakes around -ability"""
        votes, wrong = self.votes, 1 - torch.eye(self.table.n_classes if self._has_matrices else 1)
        strength = self.earned(ability) * self.typical_strength()
        if not self._has_matrices:
            OneCoinVotes(strength.gather(0, votes.worker), votes, self.prevalence()).observe()
            return
        with pyro.plate("workers", votes.n_workers):
            confusion = pyro.sample(
                "confusion", Normal(-strength[:, None, None] * wrong, FREEDOM).to_event(2)
            )
        MatrixVotes((confusion * wrong)[:, :, None], votes, self.prevalence()).observe()

    def start(self) -> dict[str, Tensor]:
        """A few rounds of the classical EM from the vote shares, which cost far less than a gradient each."""
        if not self._has_matrices:
            return {}
        table, n_classes = self.table, self.table.n_classes
        votes, right = Batch(table), np.eye(n_classes)
        by_task, by_answer = Layout(votes, votes.label).incidence
        belief = tally(table) + 0.01
        for _ in range(8):
            belief /= (belief @ np.ones(n_classes))[:, None]
            counts = (by_answer @ belief).reshape(-1, n_classes, n_classes) + right + 1 / n_classes
            prevalence = np.log(np.ones(len(belief)) @ belief + 1)
            evidence = by_task @ np.log(counts / counts.sum(1, keepdims=True)).reshape(-1, n_classes)
            belief = torch.from_numpy(evidence + prevalence).softmax(1).numpy()
        confusion = np.log(counts / counts.diagonal(axis1=1, axis2=2)[:, None])
        return {
            "confusion": torch.as_tensor(confusion),
            "prevalence": torch.as_tensor(prevalence - prevalence.mean()),
        }

    def rival_start(self) -> dict[str, Tensor] | None:
        rival = super().rival_start()
        if rival is None or not self._has_matrices:
            return rival
        right = torch.eye(self.table.n_classes)
        return rival | {
            "confusion": 2 * rival["ability"][:, None, None] * (right - 1),
            "prevalence": 0 * right[0],
        }

    @property
    def _has_matrices(self) -> bool:
        return self.confusion_cells <= MOST_CELLS
