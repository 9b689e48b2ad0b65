"""The default link, which learns how much workers differ and how far ability carries between tasks."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyro
import torch
from pyro.distributions import Beta, Gamma, Normal
from torch import Tensor

from crowdbayes.models.links.base import Link
from crowdbayes.models.links.one_factor import OneFactorNormal
from crowdbayes.models.roster import Roster


@dataclass(frozen=True)
class Learned(Link):
    """ability = 1 + spread[task] * (sqrt(carry[task]) * general[worker] + sqrt(1 - carry[task]) * own)

    General and own are standard normal, so abilities in two tasks correlate by the geometric mean of their
    carries. A task keeps near the sites "spread" and "carry" unless its votes say otherwise.
    """

    def program(self, roster: Roster) -> Tensor:
        set_spreads = torch.tensor(roster.set_spreads)
        spread = set_spreads[0] if all(roster.set_spreads) else pyro.sample("spread", Gamma(2.0, 4.0))
        if len(roster.tasks) == 1:
            prior = Normal(1.0, spread).expand([roster.n_seats]).to_event(1)
        else:
            carry = pyro.sample("carry", Beta(1.0, 1.0))
            departure = pyro.sample("departure", Normal(0.0, 1.0).expand([2, len(roster.tasks)]).to_event(2))
            spread = torch.where(set_spreads > 0, set_spreads, spread * (0.4 * departure[0]).exp())
            pyro.deterministic("task_spread", spread)
            carry = pyro.deterministic("task_carry", torch.sigmoid(carry.logit() + departure[1]))
            shared, own = spread * carry.sqrt(), spread * (1 - carry).sqrt()
            prior = OneFactorNormal(
                shared.index_select(0, roster.task), own.index_select(0, roster.task), roster
            )
        ability: Tensor = pyro.sample("ability", prior)
        return ability

    def implied(self, roster: Roster, values: Mapping[str, np.ndarray]) -> np.ndarray:
        if len(roster.tasks) == 1:
            return np.ones((len(roster.workers), 1))
        spread, carry = values["task_spread"], values["task_carry"]
        shared = spread * np.sqrt(carry)
        gain = (shared / (spread**2 * (1 - carry)))[roster.seat_task]
        precision = 1 + np.bincount(roster.seat_worker, gain * shared[roster.seat_task])
        general = np.bincount(roster.seat_worker, gain * (values["ability"] - 1)) / precision
        return np.asarray(1 + np.outer(general, shared))

    def correlation(self, roster: Roster, values: Mapping[str, np.ndarray]) -> np.ndarray:
        carry = values.get("task_carry", np.ones(1))
        correlation: np.ndarray = np.sqrt(np.outer(carry, carry))
        np.fill_diagonal(correlation, 1.0)
        return correlation
