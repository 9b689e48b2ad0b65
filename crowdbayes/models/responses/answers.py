"""The distribution of answers to a network's questions, with each task's candidate and traits summed out."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from pyro.distributions import Categorical
from torch import Tensor

from crowdbayes.core.tensors.batch import Batch
from crowdbayes.core.tensors.distributions import AllVotes
from crowdbayes.core.tensors.linear import Sparse, linear
from crowdbayes.core.tensors.shapes import as_tensor, gather, tiny
from crowdbayes.models.network.item_model import ItemModel
from crowdbayes.models.network.response import channel


class _Rows(NamedTuple):
    """The responses that differ in their chances, and how many of each a cell has."""

    worker: Tensor
    question: Tensor
    answer: Tensor
    by_cell: Sparse


class ResponseCells:
    """A batch in the network's codes. A cell is one task's responses to one question."""

    def __init__(self, votes: Batch, question: np.ndarray, answer: np.ndarray, items: ItemModel) -> None:
        self.worker, self.task, self.n_tasks = votes.worker, votes.task, votes.n_tasks
        self.voice = votes.voice
        self.question, self.answer = torch.as_tensor(question), torch.as_tensor(answer)
        self.sizes = torch.as_tensor(items.sizes)
        self.weights = as_tensor(items.traits.weights).transpose(0, 1)  # M x H x S
        self.shows = as_tensor(items.traits.shows).permute(1, 3, 0, 2)  # M x A x (H or 1) x S
        self.alike = torch.as_tensor(_first_alike(items))
        self.log_prior = as_tensor(np.log(items.prior + 1e-300))

        pairs, self.cell = torch.unique(self.question.long() * self.n_tasks + self.task, return_inverse=True)
        self.asked, self.about = pairs // self.n_tasks, pairs % self.n_tasks
        self.by_task = Sparse(self.about, torch.arange(len(pairs)), (self.n_tasks, len(pairs)))

    def over_traits(self, odds: Tensor) -> Tensor:
        """From cells x (H or 1) x S to cells x H, by the weights of each cell's question."""
        shared = self.shows.shape[2] == 1
        return torch.cat(
            [x[..., 0, :] @ w.T if shared else (x * w).sum(-1) for w, x in self._by_question(odds, -3)], -2
        )

    def to_traits(self, mixed: Tensor) -> Tensor:
        """The transpose of `over_traits`."""
        shared = self.shows.shape[2] == 1
        return torch.cat(
            [(x @ w)[..., None, :] if shared else x[..., None] * w for w, x in self._by_question(mixed, -2)],
            -3,
        )

    def _by_question(self, by_cell: Tensor, axis: int) -> Iterator[tuple[Tensor, Tensor]]:
        weights, counts = self._questions
        return zip(weights, by_cell.split(counts, axis), strict=True)

    @cached_property
    def _questions(self) -> tuple[list[Tensor], list[int]]:
        """For each question asked, a view of its weights and its number of cells."""
        asked, counts = self.asked.unique_consecutive(return_counts=True)
        return [self.weights[question] for question in asked.tolist()], counts.tolist()

    @cached_property
    def observed(self) -> _Rows:
        return self.rows(self.answer)

    def rows(self, answer: Tensor) -> _Rows:
        n_questions, width = self.shows.shape[:2]
        key = (self.worker.long() * n_questions + self.alike[self.question]) * width + answer
        row, of_vote = torch.unique(key, return_inverse=True)
        by_cell = Sparse(self.cell, of_vote, (len(self.asked), len(row)), self.voice)
        return _Rows(row // (n_questions * width), row // width % n_questions, row % width, by_cell)


def _first_alike(items: ItemModel) -> np.ndarray:
    """For each question, the first in which traits show the same. A learned key has few such patterns."""
    shows, count = items.traits.shows, len(items.sizes)
    if len(shows) > 1:
        return np.arange(count)
    patterns = np.column_stack([items.sizes, shows.reshape(count, -1)])
    _, first, pattern = np.unique(patterns, axis=0, return_index=True, return_inverse=True)
    return np.asarray(first[pattern.ravel()])


class Answers(AllVotes):
    """All the answers in a batch, given each worker's rates of false yes and false no. See `ItemModel`."""

    def __init__(self, cells: ResponseCells, false_yes: Tensor, false_no: Tensor) -> None:
        self.cells, self.false_yes, self.false_no = cells, false_yes, false_no
        self.observed = self._log_joint(cells.observed)
        super().__init__(false_yes.shape[:-1], len(cells.worker))

    def total(self, votes: Tensor) -> Tensor:
        joint = self.observed if votes is self.cells.answer else self._log_joint(self.cells.rows(votes))
        return joint.logsumexp(-1).sum(-1)

    def draw(self) -> Tensor:
        cells = self.cells
        self.truth = Categorical(logits=cells.log_prior).sample((*self.batch, cells.n_tasks))
        own = gather(self.truth, cells.about)
        trait = Categorical(cells.weights[cells.asked, own]).sample()
        careful = gather(
            cells.shows[cells.asked, :, own.clamp(max=cells.shows.shape[2] - 1), trait], cells.cell, 1
        )
        care, floor = self._care_and_floor(cells.worker, cells.question, torch.arange(careful.shape[-1]))
        answer: Tensor = Categorical((care * careful + floor).clamp(min=0)).sample()
        return answer

    def _care_and_floor(self, worker: Tensor, question: Tensor, answer: Tensor) -> tuple[Tensor, Tensor]:
        """Responses x the answers given for each."""
        false_yes, false_no = (gather(rate, worker)[..., None] for rate in (self.false_yes, self.false_no))
        return channel(false_yes, false_no, self.cells.sizes[question, None], answer)

    def _log_joint(self, rows: _Rows) -> Tensor:
        """Tasks x hypotheses."""
        cells = self.cells
        care, floor = self._care_and_floor(rows.worker, rows.question, rows.answer[:, None])
        shown = cells.shows[rows.question, rows.answer]
        chance = torch.addcmul(floor + 1e-12, care, shown.flatten(1))
        fits = rows.by_cell.along(chance.log(), -2).unflatten(-1, shown.shape[1:])
        if fits.shape[-1] == 1:
            return cells.log_prior + cells.by_task.along(fits[..., 0], -2)
        top = fits.detach().amax(-1)
        mixed = linear(cells.over_traits, cells.to_traits, (fits - top[..., None]).exp_())
        return (
            cells.log_prior + cells.by_task.along((mixed + tiny()).log(), -2) + cells.by_task.along(top, -2)
        )
