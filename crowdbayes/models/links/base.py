"""The contract of a link, and its two extremes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyro
from pyro.distributions import Normal
from torch import Tensor

from crowdbayes.models.roster import Roster


class Link:
    """A Pyro program for the abilities of a crowd."""

    def program(self, roster: Roster) -> Tensor:
        """Return one ability for each seat, recorded at the site "ability"."""
        raise NotImplementedError

    def implied(self, roster: Roster, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """The ability to expect where a worker has no votes: workers x tasks, or one column for all."""
        total = np.bincount(roster.seat_worker, values["ability"])
        return np.asarray(total / np.bincount(roster.seat_worker))[:, None]

    def correlation(self, roster: Roster, values: Mapping[str, np.ndarray]) -> np.ndarray | None:
        """The correlation of ability between tasks, tasks x tasks, if the link states one."""
        return None


@dataclass(frozen=True)
class Unlinked(Link):
    """Independent abilities in each task, each Normal(1, spread)."""

    spread: float = 1.0

    def program(self, roster: Roster) -> Tensor:
        with pyro.plate("seats", roster.n_seats):
            ability: Tensor = pyro.sample("ability", Normal(1.0, self.spread))
        return ability

    def implied(self, roster: Roster, values: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.ones((len(roster.workers), 1))

    def correlation(self, roster: Roster, values: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.eye(len(roster.tasks))


@dataclass(frozen=True)
class Identical(Link):
    """One ability for each worker, Normal(1, spread), in every task: the paper's Eq. 6."""

    spread: float = 1.0

    def program(self, roster: Roster) -> Tensor:
        with pyro.plate("workers", len(roster.workers)):
            shared = pyro.sample("shared_ability", Normal(1.0, self.spread))
        ability: Tensor = pyro.deterministic("ability", shared.index_select(0, roster.worker))
        return ability

    def correlation(self, roster: Roster, values: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.ones((len(roster.tasks),) * 2)
