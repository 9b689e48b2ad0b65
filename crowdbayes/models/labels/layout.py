"""Arrangements of a batch's votes that the likelihoods reuse from one evaluation to the next."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from crowdbayes.models.batch import Batch

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Layout:
    """Index arrays for one set of labels on a batch's tasks and workers."""

    def __init__(self, votes: Batch, label: Tensor) -> None:
        self.task, self.worker, self.label, self.gold = votes.task, votes.worker, label, votes.gold
        self.n_tasks, self.n_workers, self.n_classes = votes.n_tasks, votes.n_workers, votes.n_classes

    @classmethod
    def of(cls, votes: Batch, label: Tensor) -> "Layout":
        """The layout of the observed labels is made once, and kept with their batch."""
        if label is not votes.label:
            return cls(votes, label)
        if "layout" not in vars(votes):
            vars(votes)["layout"] = cls(votes, label)
        layout: Layout = votes.layout
        return layout

    @cached_property
    def gold_tasks(self) -> Tensor:
        return torch.nonzero(self.gold >= 0)[:, 0]

    @cached_property
    def cells(self) -> tuple[Tensor, Tensor, Tensor]:
        """The task and the class of each pair that got a vote, and each vote's pair."""
        cell, of_vote = (self.task.long() * self.n_classes + self.label).unique(return_inverse=True)
        return cell // self.n_classes, cell % self.n_classes, of_vote

    def total_by_task(self, rows: Tensor) -> Tensor:
        """For each task, the sum over its votes of rows[worker * classes + label]."""
        total: Tensor = _Product.apply(*self.incidence, rows)  # type: ignore[no-untyped-call]
        return total

    @cached_property
    def incidence(self) -> tuple["csr_array", "csr_array"]:
        """Tasks x (worker, label) with a one for each vote, and its transpose."""
        from scipy.sparse import csr_array

        column = self.worker.long() * self.n_classes + self.label
        place = self.task.cpu().numpy(), column.cpu().numpy()
        matrix = csr_array((np.ones(len(column)), place), (self.n_tasks, self.n_workers * self.n_classes))
        return matrix, matrix.T


class _Product(torch.autograd.Function):
    """A fixed sparse matrix times a dense one. Being linear, it has derivatives of every order."""

    @staticmethod
    def forward(context: Any, sparse: Any, transpose: Any, dense: Tensor) -> Tensor:
        context.reversed = transpose, sparse
        return torch.as_tensor(sparse @ dense.detach().cpu().numpy()).to(dense)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, _Product.apply(*context.reversed, gradient)  # type: ignore[no-untyped-call]
