"""The contract of a link, and its two extremes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyro
from pyro.distributions import Normal
from torch import Tensor

from crowdbayes.core.tensors.shapes import gather
from crowdbayes.core.worker_index import WorkerIndex


class Link:
    """A Pyro program for the abilities of a crowd."""

    def program(self, worker_index: WorkerIndex) -> Tensor:
        """Return one ability for each entry of the index, recorded at the site "ability"."""
        raise NotImplementedError

    def implied(self, worker_index: WorkerIndex, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """The ability to expect where a worker has no votes: workers x tasks, or one column for all."""
        total = np.bincount(worker_index.worker_of, values["ability"])
        return np.asarray(total / np.bincount(worker_index.worker_of))[:, None]

    def correlation(self, worker_index: WorkerIndex, values: Mapping[str, np.ndarray]) -> np.ndarray | None:
        """The correlation of ability between tasks, tasks x tasks, if the link states one."""
        return None


@dataclass(frozen=True)
class Unlinked(Link):
    """Independent abilities in each task, each Normal(1, spread)."""

    spread: float = 1.0

    def program(self, worker_index: WorkerIndex) -> Tensor:
        with pyro.plate("abilities", worker_index.size):
            ability: Tensor = pyro.sample("ability", Normal(1.0, self.spread))
        return ability

    def implied(self, worker_index: WorkerIndex, values: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.ones((len(worker_index.workers), 1))

    def correlation(self, worker_index: WorkerIndex, values: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.eye(len(worker_index.tasks))


@dataclass(frozen=True)
class Identical(Link):
    """One ability for each worker, Normal(1, spread), in every task: the paper's Eq. 6."""

    spread: float = 1.0

    def program(self, worker_index: WorkerIndex) -> Tensor:
        with pyro.plate("workers", len(worker_index.workers)):
            shared = pyro.sample("shared_ability", Normal(1.0, self.spread))
        with pyro.plate("abilities", worker_index.size):
            ability: Tensor = pyro.deterministic("ability", gather(shared, worker_index.worker), event_dim=0)
        return ability

    def correlation(self, worker_index: WorkerIndex, values: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.ones((len(worker_index.tasks),) * 2)
