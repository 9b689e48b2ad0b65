"""The distribution of abilities that share one general factor for each worker."""

import math
from typing import ClassVar

import torch
from pyro.distributions import TorchDistribution, constraints
from torch import Tensor

from crowdbayes.core.worker_index import WorkerIndex


class OneFactorNormal(TorchDistribution):  # type: ignore[misc]
    """1 + shared * general[worker] + own * noise for each entry, with the standard normals integrated out.

    A worker's precision matrix is diag(precision) - tie tie', so every operation is linear in the entries.
    """

    arg_constraints: ClassVar[dict[str, object]] = {}
    support = constraints.real_vector

    def __init__(self, shared: Tensor, own: Tensor, worker_index: WorkerIndex) -> None:
        self.shared, self.own, self.worker_index = shared, own, worker_index
        self.precision = own**-2
        self.gain = shared * self.precision
        self.general_precision = 1 + worker_index.worker_total(self.gain * shared)
        self.tie = self.gain * self.general_precision.rsqrt()
        super().__init__(shared.shape[:-1], shared.shape[-1:])

    @property
    def mean(self) -> Tensor:
        return torch.ones_like(self.shared)

    @property
    def variance(self) -> Tensor:
        return self.shared**2 + self.own**2

    def sample(self, sample_shape: tuple[int, ...] = ()) -> Tensor:
        general = torch.randn(*sample_shape, *self.batch_shape, len(self.worker_index.workers))[
            ..., self.worker_index.worker
        ]
        return 1 + self.shared * general + self.own * torch.randn_like(general)

    def log_prob(self, value: Tensor) -> Tensor:
        gap = value - 1
        pull = self.precision * gap - self.tie * self.worker_index.worker_total(self.tie * gap)
        log_determinant = self.precision.log() - self._once_a_worker(self.general_precision.log())
        return (log_determinant - gap * pull - math.log(2 * math.pi)).sum(-1) / 2

    def whitened(self, curvature: Tensor, slope: Tensor) -> "_Whitened":
        """Standard coordinates for this prior times exp(slope * x - curvature * x^2 / 2)."""
        return _Whitened(self, curvature, slope)

    def log_volume(self, curvature: Tensor) -> Tensor:
        """The log Jacobian of those coordinates, entry by entry."""
        precision = self.precision + curvature
        tied = (-self.worker_index.worker_total(self.tie**2 / precision)).log1p()
        return -(precision.log() + self._once_a_worker(tied)) / 2

    def _once_a_worker(self, by_entry: Tensor) -> Tensor:
        return by_entry / (1 + self.worker_index.other_tasks)


class _Whitened:
    """x = centre + width * (I + k v v') z, the symmetric root of the posterior covariance of each worker."""

    def __init__(self, prior: OneFactorNormal, curvature: Tensor, slope: Tensor) -> None:
        self.total = prior.worker_index.worker_total
        self.width = (prior.precision + curvature).rsqrt()
        self.v = prior.tie * self.width
        self.root = (1 - self.total(self.v**2)).sqrt()
        pull = self.width * (slope - curvature)
        self.centre = 1 + self.width * (pull + self.v * self.total(self.v * pull) / self.root**2)

    def value(self, z: Tensor) -> Tensor:
        return self.centre + self.width * (
            z + self.v * self.total(self.v * z) / (self.root * (1 + self.root))
        )

    def locate(self, value: Tensor) -> Tensor:
        scaled = (value - self.centre) / self.width
        return scaled - self.v * self.total(self.v * scaled) / (1 + self.root)
