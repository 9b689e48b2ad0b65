"""Dawid-Skene: a confusion matrix for each worker."""

import pyro
import torch
from pyro.distributions import Normal
from torch import Tensor

from crowdbayes.models.labels.base import LabelTask
from crowdbayes.models.labels.matrix_votes import MatrixVotes
from crowdbayes.models.labels.one_coin_votes import OneCoinVotes

MOST_CELLS = 1_000_000


class DawidSkene(LabelTask):
    """Dawid and Skene 1979. Each worker's matrix is free, with a prior whose diagonal is their ability.

    Past a million cells of workers x classes x classes only that diagonal is fitted, as in `OneCoin`.

        cb.fit(cb.DawidSkene(frame)).labels
    """

    def program(self, ability: Tensor) -> None:
        """P(vote | truth) = softmax(ability * (vote == truth) + confusion[worker, vote, truth])"""
        votes, n_classes = self.votes, self.table.n_classes
        strength = self.earned(ability) * self.typical_strength()
        if self.confusion_cells > MOST_CELLS:
            OneCoinVotes(strength.gather(0, votes.worker), votes, self.prevalence()).observe()
            return
        with pyro.plate("workers", votes.n_workers):
            logits = pyro.sample(
                "confusion", Normal(strength[:, None, None] * torch.eye(n_classes), 1.0).to_event(2)
            )
        MatrixVotes(logits[:, :, None], votes, self.prevalence()).observe()

    def rival_start(self) -> dict[str, Tensor] | None:
        rival = super().rival_start()
        if rival is None or self.confusion_cells > MOST_CELLS:
            return rival
        return rival | {"confusion": 2 * rival["ability"][:, None, None] * torch.eye(self.table.n_classes)}
