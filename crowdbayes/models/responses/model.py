"""Responses to a network's questions, as a task that shares its workers' abilities with other tasks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyro
import torch
from pyro.distributions import Distribution, Normal
from torch import Tensor

from crowdbayes.core.calibration import Calibration
from crowdbayes.core.task import TaskModel
from crowdbayes.core.tensors.recording import recording
from crowdbayes.models.network.from_table import as_key
from crowdbayes.models.network.item_model import ItemModel
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.responses.answers import Answers, ResponseCells
from crowdbayes.models.responses.codes import as_codes
from crowdbayes.models.responses.votes import Responses

KEY_RESPONSES = 500_000


@dataclass(frozen=True)
class Overlap(Calibration):
    """Questions tell partly the same, so the evidence of n of them is divided by n to this power."""

    name, corrects = "overlap", "logits"

    power: float = 0.0

    def fitted(self, fit: Any) -> Self | None:
        return replace(self, power=float(power)) if (power := fit.model.items.overlap) else None

    def __call__(self, fit: Any, logits: np.ndarray) -> np.ndarray:
        log_prior = np.log(fit.model.items.prior + 1e-300)
        return np.asarray(log_prior + (logits - log_prior) * fit._questions_asked[:, None] ** -self.power)


class ResponseModel(TaskModel[Responses]):
    """Each task is one of the network's candidates, which is summed out along with the task's traits.

    The key is first learned from the responses and any `gold`, by `NoisyOR.learn`, unless `net` was learned
    already or declares its departure rate. With no gold, it is learned from about half a million responses.

        cb.Composite({"birds": cb.ResponseModel(responses, net), "species": cb.GLAD(labels)})
    """

    takes = Responses
    outputs = ("candidate_logits",)
    calibrations = (Overlap(),)

    def __init__(
        self,
        votes: Any,
        net: Any = None,
        *,
        gold: Any = None,
        priors: Mapping[str, Distribution] | None = None,
    ) -> None:
        super().__init__(votes, priors=priors)
        key = None if net is None else as_key(net)
        if gold is not None:
            self.net = NoisyOR.learn(self.table, gold, key=key)
        elif key is None or (key.departure is None and key.learned is None):
            self.net = NoisyOR.learn(_sample_of_tasks(self.table), key=key)
        else:
            self.net = key
        self.items = ItemModel.of(self.net)
        hypotheses, traits = len(self.items.prior), self.items.traits.shows[:, 0, :, 0].size
        self.bulk = max((hypotheses + traits) / 5, 1)

    def given_arguments(self) -> dict[str, Any]:
        """The key as it was learned, which has taken in any gold."""
        return {name: x for name, x in super().given_arguments().items() if name != "gold"} | {
            "net": self.net
        }

    def program(self, ability: Tensor) -> None:
        """P(the careful answer is given) = sigmoid(ability * ease + a lean towards yes or no)"""
        votes = self.votes
        ease = pyro.sample("log_ease", Normal(0.3, 0.7)).exp()
        shared_lean = pyro.sample("shared_lean", Normal(0.0, 0.7))
        with pyro.plate("workers", votes.n_workers):
            lean = shared_lean + pyro.sample("lean", Normal(0.0, 0.4))
        skill = ability * ease
        answers = Answers(self.cells, torch.sigmoid(lean - skill), torch.sigmoid(-lean - skill))
        pyro.sample("answer", answers, obs=self.cells.answer)
        if recording():
            with pyro.plate("tasks", votes.n_tasks):
                pyro.deterministic("candidate_logits", answers.observed, event_dim=1)

    @cached_property
    def cells(self) -> ResponseCells:
        return ResponseCells(self.votes, *as_codes(self.table.take(self.votes.rows), self.net), self.items)

    def with_outcome(self, drawn: Tensor) -> Responses:
        questions = self.table.questions.tolist()
        options = [self.net.options(question) for question in questions]
        answers = [options[q][a] for q, a in zip(self.table.question, drawn.tolist(), strict=True)]
        return Responses(self.table.frame.assign(answer=np.array(answers, dtype=object)))


def _sample_of_tasks(table: Responses) -> Responses:
    """Enough to learn a key from, and at least one use of each question's every answer."""
    if len(table) <= KEY_RESPONSES:
        return table
    kept = np.random.default_rng(0).random(table.n_tasks) < KEY_RESPONSES / len(table)
    option = pd.Series(table.question.astype(np.int64) * len(table.answers) + table.answer)
    kept[table.task[option.drop_duplicates().index]] = True
    return Responses(table.take(kept[table.task]).frame)
