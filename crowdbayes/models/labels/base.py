"""What the models for labels share."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pyro
import torch
from pyro.distributions import Distribution, LogNormal, Normal
from torch import Tensor

from crowdbayes.core.task import TaskModel
from crowdbayes.core.tensors.shapes import normal_array, sample_array
from crowdbayes.errors import InputError
from crowdbayes.models.labels.tally import sorted_by_class
from crowdbayes.models.labels.votes import Labels

MOST_PROBABILITIES = 2_000_000_000
FEWEST_CHECKS, MOST_SORTED = 0.1, 0.1


class LabelTask(TaskModel[Labels]):
    """A model of class labels, whose program ends by observing a `LatentClassVotes` distribution."""

    takes = Labels
    scale = ("is_checked", "shows_habits")
    axes: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "label_logits": ("classes",),
        "habit": ("classes",),
        "bias": ("workers", "classes"),
        "confusion": ("classes", "classes"),
        "own_confusion": ("workers", "classes", "classes"),
    }

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("label_logits",)

    def __init__(self, votes: Any, *, priors: Mapping[str, Distribution] | None = None) -> None:
        super().__init__(votes, priors=priors)
        if self.table.n_tasks * self.table.n_classes > MOST_PROBABILITIES:
            raise InputError(
                f"{self.table.n_tasks:,} tasks of {self.table.n_classes:,} classes are past the limit of "
                f"{MOST_PROBABILITIES:,} probabilities: unless labels are free text, fit the tasks in parts"
            )
        #: Where next to no task has two votes, no share or habit can be told from error, and none is fitted.
        self.is_checked = len(self.table) > (1 + FEWEST_CHECKS) * self.table.n_tasks
        #: Nor can a habit where tasks went out in batches of one class.
        self.shows_habits = self.is_checked and sorted_by_class(self.table) < MOST_SORTED

    @property
    def confusion_cells(self) -> int:
        """The size of a table of workers x classes x classes."""
        return int(self.table.n_workers * self.table.n_classes**2)

    def matrix_bulk(self, states: int) -> float:
        """`bulk` under `ConfusionVotes`, which holds a number for each task, class and state."""
        return max(self.table.n_tasks * self.table.n_classes * states / (3.5 * len(self.table)), 1.0)

    def typical_strength(self) -> Tensor:
        """The log odds that a typical worker's vote adds to its class. The prior centres on 73% right."""
        level: Tensor = pyro.sample("level", Normal(0.0, 1.0))
        return (1 + math.log(max(self.table.n_classes - 1, 1))) * level.exp()

    def prevalence(self) -> Tensor:
        """The logits of the true classes' shares, which are even unless the votes can show otherwise."""
        if not self.is_checked:
            return torch.zeros(self.table.n_classes)
        with pyro.plate("classes", self.table.n_classes):
            logits: Tensor = pyro.sample("prevalence", self.prevalence_prior())
        return logits

    def prevalence_prior(self) -> Distribution:
        return Normal(0.0, 1.0)

    def rival_start(self) -> dict[str, Tensor] | None:
        """Abilities as gold shows them, if it contradicts the crowd as a whole or many of its workers."""
        table = self.table
        known = table.checks[table.task]
        if not self.has_ability or table.n_classes == 1 or (known < 0).all():
            return None
        worker, right = table.worker[known >= 0], (table.label == known)[known >= 0]
        edge = (right - 1 / table.n_classes) / (1 - 1 / table.n_classes)
        seen = np.bincount(worker, minlength=table.n_workers)
        ability = (np.bincount(worker, edge, table.n_workers) + edge.mean()) / (seen + 1)
        return {"ability": torch.as_tensor(2 * ability)} if np.mean(ability[worker] < 0) > 0.3 else None


def pooled(name: str, shape: tuple[int, ...], typical: float) -> Tensor:
    """Effects around zero, with a spread that is learned: they vanish where the votes do not need them."""
    spread = pyro.sample(f"{name}_spread", LogNormal(math.log(typical), 0.7))
    return sample_array(name, normal_array(0.0, spread, shape))
