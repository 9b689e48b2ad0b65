"""The paper's four relaxed constraints, Eqs. 8 to 11.

Each compares a worker's ability in a task with their mean ability in the others. For two tasks that is
the paper's form exactly; for more, it is the G of Eq. 13, at a cost linear in the entries.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyro
from torch import Tensor
from torch.nn.functional import smooth_l1_loss, softplus

from crowdbayes.core.links.base import Link, Unlinked
from crowdbayes.core.tensors.shapes import as_tensor, gather
from crowdbayes.core.worker_index import WorkerIndex


@dataclass(frozen=True)
class Constraint(Link):
    """Independent Normal(1, spread) abilities, less `strength` times a penalty for each shared worker."""

    strength: float = 2.0
    spread: float = 1.0

    def program(self, worker_index: WorkerIndex) -> Tensor:
        ability = Unlinked(self.spread).program(worker_index)
        shared = worker_index.other_tasks.nonzero()[:, 0]
        if len(shared):
            here, there = gather(ability, shared), gather(worker_index.elsewhere(ability), shared)
            with pyro.plate("shared", len(shared)):  # each of two tasks sees the same gap, so it is halved
                pyro.factor(
                    "constraint", -self.strength / 2 * self.penalty(here, there, worker_index.task[shared])
                )
        return ability

    def penalty(self, here: Tensor, there: Tensor, task: Tensor) -> Tensor:
        raise NotImplementedError


@dataclass(frozen=True)
class Euclidean(Constraint):
    """The squared difference (Eq. 8)."""

    def penalty(self, here: Tensor, there: Tensor, task: Tensor) -> Tensor:
        return (here - there) ** 2


@dataclass(frozen=True)
class KL(Constraint):
    """The symmetric KL divergence of Bernoulli(sigmoid(ability)): Eq. 9, given a lower bound."""

    strength: float = 10.0

    def penalty(self, here: Tensor, there: Tensor, task: Tensor) -> Tensor:
        return (here.sigmoid() - there.sigmoid()) * (here - there)


@dataclass(frozen=True)
class L1(Constraint):
    """The absolute difference (Eq. 10), with its corner rounded within `rounding` of zero."""

    rounding: float = 0.1

    def penalty(self, here: Tensor, there: Tensor, task: Tensor) -> Tensor:
        return smooth_l1_loss(here, there, reduction="none", beta=self.rounding)


@dataclass(frozen=True)
class Rank(Constraint):
    """A logistic loss, of slope `tau`, on pairs of workers whose order differs between tasks (Eq. 11).

    The indicator of order is a sigmoid of width `rounding`, or the paper's step at 0. The loss is averaged
    over a worker's rivals: all the others, or a fixed sample of `rivals` of them in a larger crowd.
    """

    tau: float = 1.0
    rounding: float = 0.25
    rivals: int = 32

    def penalty(self, here: Tensor, there: Tensor, task: Tensor) -> Tensor:
        sizes = tuple(task.unique_consecutive(return_counts=True)[1].tolist())
        rival, weight = map(as_tensor, _rivals(sizes, self.rivals))
        lead_there = there[..., None] - gather(there, rival.flatten()).view(*there.shape, -1)
        lag_here = gather(here, rival.flatten()).view(*here.shape, -1) - here[..., None]
        ahead = (lead_there * (1 / self.rounding)).sigmoid() if self.rounding else lead_there > 0
        return 2 * (weight * ahead * softplus(self.tau * lag_here)).sum(-1)


@lru_cache(maxsize=1)
def _rivals(sizes: tuple[int, ...], most: int) -> tuple[np.ndarray, np.ndarray]:
    """For tasks with this many entries: each entry's rivals in its own task, and the weight of each pair."""
    first, size = (np.repeat(x, sizes)[:, None] for x in (np.cumsum(sizes) - sizes, sizes))
    width = max(min(most, max(sizes) - 1), 1)
    turn = np.arange(width)
    # Steps round a circle of the task's workers: every step in a small crowd, evenly spaced in a large.
    step = 1 + turn * np.maximum(size - 1, width) // width
    rival = first + (np.arange(len(size))[:, None] - first + step) % size
    return rival, (turn < size - 1) / np.clip(size - 1, 1, width)
