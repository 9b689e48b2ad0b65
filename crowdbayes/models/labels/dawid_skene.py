"""Dawid-Skene: a confusion matrix for each worker."""

from collections.abc import Mapping
from typing import Any

import pyro
import torch
from pyro.distributions import Distribution, LogNormal, Normal
from torch import Tensor

from crowdbayes.models.labels.base import LabelTask
from crowdbayes.models.labels.confusion_votes import ConfusionVotes
from crowdbayes.models.labels.one_coin_votes import OneCoinVotes
from crowdbayes.models.labels.tally import beyond_habit, tally
from crowdbayes.models.labels.vote_matrix import VoteMatrix

MOST_CELLS = 1_000_000


class DawidSkene(LabelTask):
    """Dawid and Skene 1979. Each worker's matrix departs from their ability as far as the votes show.

    The site "confusion" holds the log odds of each vote against the right one; its diagonal is unused.
    Only ability is fitted, as in `OneCoin`, past a million cells of workers x classes x classes, or where
    the design cannot show more.

        cb.fit(cb.DawidSkene(frame)).labels
    """

    def __init__(self, votes: Any, *, priors: Mapping[str, Distribution] | None = None) -> None:
        super().__init__(votes, priors=priors)
        self.bulk = self.matrix_bulk(1) if self._has_matrices else 1.0

    @property
    def _has_matrices(self) -> bool:
        return self.shows_habits and self.confusion_cells <= MOST_CELLS

    def form(self) -> str:
        return (
            super().form()
            if self._has_matrices
            else "P(right) = 1 / (1 + (K - 1) exp(-ability)): no matrices here"
        )

    def program(self, ability: Tensor) -> None:
        """P(vote | truth) = softmax(confusion[worker, vote, truth]), with mistakes around -ability"""
        votes, wrong = self.votes, 1 - torch.eye(self.table.n_classes if self._has_matrices else 1)
        strength = ability * self.typical_strength()
        if not self._has_matrices:
            OneCoinVotes(strength, votes, self.prevalence()).observe()
            return
        spread = pyro.sample("confusion_spread", LogNormal(0.0, 0.5))
        with pyro.plate("workers", votes.n_workers):
            prior = Normal(-strength[..., None, None] * wrong, spread[..., None, None])
            confusion = pyro.sample("confusion", prior.to_event(2))
        ConfusionVotes((confusion * wrong)[..., None, :], votes, self.prevalence()).observe()

    def start(self) -> dict[str, Tensor]:
        """A few rounds of the classical EM from the vote shares, which cost far less than a gradient each."""
        if not self._has_matrices:
            return {}
        votes, n_classes = self.votes, self.table.n_classes
        by_task = VoteMatrix.of(votes, votes.label, "answer").by_task
        belief = torch.as_tensor(tally(self.table, self.voice * beyond_habit(self.table)) + 0.01)
        for _ in range(8):
            belief /= (belief @ torch.ones(n_classes))[:, None]
            counts = (
                (by_task.T @ belief).view(-1, n_classes, n_classes) + torch.eye(n_classes) + 1 / n_classes
            )
            prevalence = (torch.ones(len(belief)) @ belief).log1p()
            evidence = by_task @ (counts / counts.sum(1, keepdim=True)).log().view(-1, n_classes)
            belief = evidence.sub_(evidence.amax(1, keepdim=True)).add_(prevalence).exp_()
        return {
            "confusion": (counts / counts.diagonal(dim1=1, dim2=2)[:, None]).log(),
            "prevalence": prevalence - prevalence.mean(),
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
