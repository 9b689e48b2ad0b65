"""Responses to a network's questions, as a task that shares its workers' abilities with other tasks."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pyro
import torch
from pyro.distributions import Categorical, Distribution, Normal, TorchDistribution
from torch import Size, Tensor

from crowdbayes.models.network.item_model import ItemModel
from crowdbayes.models.network.learning_inputs import as_codes, as_key
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.recording import recording
from crowdbayes.models.task import TaskModel
from crowdbayes.tables import Responses


class ResponseModel(TaskModel):
    """Each task is one of the network's candidates, which is summed out along with the task's traits.

    With no `net`, the key is learned from the responses and any `truth`, by `NoisyOR.learn`.

        cb.Composite({"birds": cb.ResponseModel(responses, net), "species": cb.GLAD(labels)})
    """

    takes = Responses

    def __init__(
        self,
        votes: Any,
        net: Any = None,
        *,
        truth: Any = None,
        priors: Mapping[str, Distribution] | None = None,
    ) -> None:
        super().__init__(votes, priors=priors)
        as_given = net is not None and truth is None
        self.net = as_key(net) if as_given else NoisyOR.learn(self.table, truth, key=net)
        self.items = ItemModel.of(self.net)

    def program(self, ability: Tensor) -> None:
        """P(the careful answer is given) = sigmoid(ability * ease + a lean towards yes or no)"""
        votes = self.votes
        ease = pyro.sample("log_ease", Normal(0.3, 0.7)).exp()
        shared_lean = pyro.sample("shared_lean", Normal(0.0, 0.7))
        with pyro.plate("workers", votes.n_workers):
            lean = shared_lean + pyro.sample("lean", Normal(0.0, 0.4))
        skill = ability * ease
        answers = _Answers(self, torch.sigmoid(lean - skill), torch.sigmoid(-lean - skill))
        pyro.sample("answer", answers, obs=self.cells.answer)
        if recording():
            with pyro.plate("tasks", votes.n_tasks):
                pyro.deterministic("candidate_logits", answers.belief_logits(), event_dim=1)

    @cached_property
    def cells(self) -> "_Cells":
        return _Cells(self)

    def with_outcome(self, drawn: Tensor) -> Responses:
        questions = self.table.questions.tolist()
        options = [self.net.options(question) for question in questions]
        answers = [options[q][a] for q, a in zip(self.table.question, drawn.tolist(), strict=True)]
        return Responses(self.table.frame.assign(answer=np.array(answers, dtype=object)))


class _Cells:
    """A batch in the network's codes. A cell is one task's responses to one question."""

    def __init__(self, model: ResponseModel) -> None:
        votes, items = model.votes, model.items
        self.question, self.answer = map(torch.as_tensor, as_codes(model.table.take(votes.rows), model.net))
        pairs, self.cell = torch.unique(
            votes.task.long() * len(items.sizes) + self.question, return_inverse=True
        )
        self.task, self.asked = pairs // len(items.sizes), pairs % len(items.sizes)
        self.size = torch.as_tensor(items.sizes)[self.question]
        self.weights = torch.tensor(items.traits.weights).transpose(0, 1)[self.asked]  # cells x H x S
        self.shows = torch.tensor(items.traits.shows).permute(1, 3, 0, 2)  # M x A x (H or 1) x S
        self.shown = self.shows[self.question, self.answer]
        self.log_prior = (torch.tensor(items.prior) + 1e-300).log()
        self.temper = self.task.bincount(minlength=votes.n_tasks).clamp(min=1).double() ** -items.overlap


class _Answers(TorchDistribution):  # type: ignore[misc]
    """All the answers in a batch, given each worker's rates of false yes and false no. See `ItemModel`."""

    arg_constraints: ClassVar[dict[str, object]] = {}

    def __init__(self, model: ResponseModel, false_yes: Tensor, false_no: Tensor) -> None:
        self.cells, worker = model.cells, model.votes.worker
        self.false_yes, self.false_no = false_yes[worker], false_no[worker]
        guess = self.false_yes + self.false_no
        self.guess = torch.where(self.cells.size == 2, guess, guess.clamp(max=1))
        self.observed = self._log_likelihood(self.cells.answer)
        super().__init__(Size(), worker.shape)

    def belief_logits(self) -> Tensor:
        logits: Tensor = self.cells.log_prior + self.cells.temper[:, None] * self.observed
        return logits

    def log_prob(self, value: Tensor) -> Tensor:
        likelihood = self.observed if value is self.cells.answer else self._log_likelihood(value)
        return (self.cells.log_prior + likelihood).logsumexp(1).sum()

    def sample(self, sample_shape: tuple[int, ...] = ()) -> Tensor:
        cells = self.cells
        self.truth = Categorical(logits=cells.log_prior).sample((len(cells.temper),))
        own = self.truth[cells.task]
        trait = Categorical(cells.weights[torch.arange(len(own)), own]).sample()
        row = own.clamp(max=cells.shows.shape[2] - 1)
        careful = cells.shows[cells.asked, :, row, trait][cells.cell]
        options = torch.arange(careful.shape[1])[:, None]
        chances = (1 - self.guess) * careful.T + self._floor(options) * (options < cells.size)
        answer: Tensor = Categorical(chances.T.clamp(min=0)).sample()
        return answer

    def _floor(self, answer: Tensor) -> Tensor:
        binary = torch.where(answer == 1, self.false_yes, self.false_no)
        return torch.where(self.cells.size == 2, binary, self.guess / self.cells.size)

    def _log_likelihood(self, answer: Tensor) -> Tensor:
        """Tasks x hypotheses."""
        cells = self.cells
        shown = cells.shown if answer is cells.answer else cells.shows[cells.question, answer]
        chance = (1 - self.guess)[:, None, None] * shown + self._floor(answer)[:, None, None]
        fits = chance.new_zeros(len(cells.task), *chance.shape[1:]).index_add(
            0, cells.cell, (chance + 1e-12).log()
        )
        if fits.shape[2] == 1:
            by_cell = fits[:, :, 0]
        else:
            top = fits.detach().amax(2, keepdim=True)
            by_cell = (torch.einsum("chs,chs->ch", cells.weights, (fits - top).exp()) + 1e-300).log() + top[
                :, :, 0
            ]
        return by_cell.new_zeros(len(cells.temper), by_cell.shape[1]).index_add(0, cells.task, by_cell)
