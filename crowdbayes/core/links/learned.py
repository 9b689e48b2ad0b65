"""The default link, which learns how much workers differ and how far ability carries between tasks."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyro
import torch
from pyro.distributions import Beta, Gamma
from torch import Tensor

from crowdbayes.core.links.base import Link
from crowdbayes.core.links.one_factor import OneFactorNormal
from crowdbayes.core.tensors.shapes import gather, normal_array, sample_array
from crowdbayes.core.worker_index import WorkerIndex


@dataclass(frozen=True)
class Learned(Link):
    """ability = 1 + spread[task] * (sqrt(carry[task]) * general[worker] + sqrt(1 - carry[task]) * own)

    General and own are standard normal, so abilities in two tasks correlate by the geometric mean of their
    carries. A task keeps near the sites "spread" and "carry" unless its votes say otherwise.
    """

    def program(self, worker_index: WorkerIndex) -> Tensor:
        set_spreads = torch.tensor(worker_index.set_spreads)
        spread = set_spreads[0] if all(worker_index.set_spreads) else pyro.sample("spread", Gamma(2.0, 4.0))
        if len(worker_index.tasks) == 1:
            return sample_array("ability", normal_array(1.0, spread, (worker_index.size,)))
        carry = pyro.sample("carry", Beta(1.0, 1.0))
        in_spread, in_carry = pyro.sample("departure", normal_array(0.0, 1.0, (2, len(set_spreads)))).unbind(
            -2
        )
        spread = torch.where(set_spreads > 0, set_spreads, spread[..., None] * (0.4 * in_spread).exp())
        pyro.deterministic("task_spread", spread, event_dim=1)
        carry = pyro.deterministic("task_carry", (carry.logit()[..., None] + in_carry).sigmoid(), event_dim=1)
        shared, own = (gather(spread * share.sqrt(), worker_index.task) for share in (carry, 1 - carry))
        return sample_array("ability", OneFactorNormal(shared, own, worker_index))

    def implied(self, worker_index: WorkerIndex, values: Mapping[str, np.ndarray]) -> np.ndarray:
        if len(worker_index.tasks) == 1:
            return np.ones((len(worker_index.workers), 1))
        spread, carry = values["task_spread"], values["task_carry"]
        shared = spread * np.sqrt(carry)
        gain = (shared / (spread**2 * (1 - carry)))[worker_index.task_of]
        precision = 1 + np.bincount(worker_index.worker_of, gain * shared[worker_index.task_of])
        general = np.bincount(worker_index.worker_of, gain * (values["ability"] - 1)) / precision
        return np.asarray(1 + np.outer(general, shared))

    def correlation(self, worker_index: WorkerIndex, values: Mapping[str, np.ndarray]) -> np.ndarray:
        carry = values.get("task_carry", np.ones(1))
        correlation: np.ndarray = np.sqrt(np.outer(carry, carry))
        np.fill_diagonal(correlation, 1.0)
        return correlation
