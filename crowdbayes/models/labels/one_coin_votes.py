"""Votes that tell the true class from the others, but not one wrong class from another."""

import math
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import softplus

from crowdbayes.core.tensors.batch import Batch
from crowdbayes.core.tensors.shapes import gather
from crowdbayes.models.labels.latent_class import LatentClassVotes
from crowdbayes.models.labels.vote_matrix import Rows, VoteMatrix


class HitOrMissVotes(LatentClassVotes):
    """A vote has one probability if the truth is the class voted for, and another whatever else the truth is.

    The classes that got no vote on a task are summed at once, so the cost does not grow with their number.
    """

    rows: Rows

    def odds(self, label: Tensor) -> tuple[Tensor, Tensor]:
        """States x rows: log P(vote | truth is the vote) less the next; log P(vote | any other truth)."""
        raise NotImplementedError

    def summed(self, label: Tensor) -> tuple[Tensor, Callable[[], Tensor]]:
        matrix, n_tasks = VoteMatrix.of(self.votes, label, self.rows), self.votes.n_tasks
        task, voted, by_cell = matrix.cells
        strength, miss = self.odds(label)
        log_prevalence = self.log_prevalence[..., None, :]
        log_prior = gather(log_prevalence, voted)
        support = by_cell.along(strength).contiguous()
        start = cache(lambda: matrix.by_task.along(miss).contiguous() + self.log_shares[:, None])

        with torch.no_grad():
            top = support.new_zeros(*support.shape[:-1], n_tasks).scatter_reduce(
                -1, task.expand_as(support), support, "amax"
            )
        # The floor stands in for the rounding error where every class got a vote.
        unvoted = (1 - _total(log_prior.exp(), task, n_tasks)).clamp(min=1e-15)
        voted_odds = (support + log_prior - top.gather(-1, task.expand_as(support))).exp()
        by_state = (unvoted * (-top).exp() + _total(voted_odds, task, n_tasks)).log() + top
        if len(gold := matrix.gold_tasks):
            known = _total(support * (voted == matrix.gold[task]), task, n_tasks)[..., gold]
            by_state = by_state.index_copy(-1, gold, known + gather(log_prevalence, matrix.gold[gold]))

        def logits() -> Tensor:
            logits = _over_states(start())[..., None] + log_prevalence
            by_cell = _over_states(support + start().gather(-1, task.expand_as(support)))
            logits[..., task, voted] = by_cell + log_prior[..., 0, :]
            return logits

        if len(self.log_shares) == 1:  # then only the total of the misses counts
            return by_state.sum((-2, -1)) + (miss * matrix.weights).sum((-2, -1)), logits
        return (by_state + start()).logsumexp(-2).sum(-1), logits


class OneCoinVotes(HitOrMissVotes):
    """P(a vote is right) = 1 / (1 + (K - 1) exp(-strength)); errors fall evenly on the other classes.

    `strength` has one entry for each of the `rows`, a worker or a vote, or is states x rows.
    """

    def __init__(
        self,
        strength: Tensor,
        votes: Batch,
        prevalence: Tensor | None = None,
        shares: tuple[float, ...] = (1.0,),
        rows: Rows = "worker",
    ) -> None:
        self.strength, self.rows = strength if shares[1:] else strength[..., None, :], rows
        super().__init__(self.strength.shape[:-2], votes, prevalence, shares)
        self.log_wrong_classes = math.log(votes.n_classes - 1) if votes.n_classes > 1 else -1e3

    def odds(self, label: Tensor) -> tuple[Tensor, Tensor]:
        return self.strength, -self.log_wrong_classes - softplus(self.strength - self.log_wrong_classes)

    def votes_given(self, truth: Tensor, state: Tensor) -> Tensor:
        row = self.votes.worker if self.rows == "worker" else torch.arange(len(self.votes))
        strength = self._rows(self.strength.flatten(-2)[..., None], state * self.strength.shape[-1] + row)[
            ..., 0
        ]
        wrong = torch.rand_like(strength) >= torch.sigmoid(strength - self.log_wrong_classes)
        return torch.where(wrong, wrong_class(truth, self.votes.n_classes), truth)


def wrong_class(truth: Tensor, n_classes: int) -> Tensor:
    """Any class but the true one, where there is another."""
    return (truth + torch.randint(1, max(n_classes, 2), truth.shape)) % n_classes


def _total(rows: Tensor, group: Tensor, size: int) -> Tensor:
    """Each row's entries, summed by group."""
    return rows.new_zeros(*rows.shape[:-1], size).scatter_add(-1, group.expand_as(rows), rows)


def _over_states(by_state: Tensor) -> Tensor:
    return by_state.squeeze(-2) if by_state.shape[-2] == 1 else by_state.logsumexp(-2)
