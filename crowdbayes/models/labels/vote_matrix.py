"""Arrangements of a batch's votes that the likelihoods reuse from one evaluation to the next."""

from functools import cached_property
from typing import Literal

import torch
from torch import Tensor

from crowdbayes.core.tensors.batch import Batch
from crowdbayes.core.tensors.linear import Sparse

#: Votes that a model cannot tell apart share a row of its table. An answer is a worker's use of a class.
Rows = Literal["vote", "worker", "answer"]


class VoteMatrix:
    """Index arrays for one set of labels on a batch's tasks and workers, and a table with these `rows`."""

    def __init__(self, votes: Batch, label: Tensor, rows: Rows) -> None:
        self.task, self.worker, self.label, self.gold = votes.task, votes.worker, label, votes.checks
        self.n_tasks, self.n_workers, self.n_classes = votes.n_tasks, votes.n_workers, votes.n_classes
        self.rows, self.voice = rows, votes.voice

    @classmethod
    def of(cls, votes: Batch, label: Tensor, rows: Rows) -> "VoteMatrix":
        """The matrix of the observed labels is made once, and kept with their batch."""
        if label is not votes.label:
            return cls(votes, label, rows)
        if (name := f"matrix by {rows}") not in vars(votes):
            vars(votes)[name] = cls(votes, label, rows)
        matrix: VoteMatrix = vars(votes)[name]
        return matrix

    @cached_property
    def gold_tasks(self) -> Tensor:
        return torch.nonzero(self.gold >= 0)[:, 0]

    @cached_property
    def cells(self) -> tuple[Tensor, Tensor, Sparse]:
        """The task and the class of each pair that got a vote, and pairs x rows: its votes."""
        key = self.task.long() * self.n_classes + self.label
        cell, of_vote = key.unique(return_inverse=True)
        return cell // self.n_classes, cell % self.n_classes, self._counts(of_vote, len(cell))

    @cached_property
    def by_task(self) -> Sparse:
        """Tasks x rows: the votes."""
        return self._counts(self.task, self.n_tasks)

    @cached_property
    def weights(self) -> Tensor:
        """Each row's votes."""
        return self.by_task.T @ torch.ones(self.n_tasks)

    def _counts(self, group: Tensor, n_groups: int) -> Sparse:
        if self.rows == "vote":
            return Sparse(group, torch.arange(len(group)), (n_groups, len(group)), self.voice)
        if self.rows == "worker":
            return Sparse(group, self.worker, (n_groups, self.n_workers), self.voice)
        answer = self.worker.long() * self.n_classes + self.label
        return Sparse(group, answer, (n_groups, self.n_workers * self.n_classes), self.voice)
