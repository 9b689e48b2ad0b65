"""Standard coordinates for a normal site whose prior is learned.

Such a site is written as its approximate posterior given the hyperparameters: centre + width * z. The
Jacobian of that map is the Occam factor of the Laplace approximation. So the mode in these coordinates has
hyperparameters chosen by marginal likelihood, where a joint mode would shrink every learned scale to zero,
and samplers meet no funnel.
"""

from typing import NamedTuple, Protocol

import torch
from pyro.distributions import Distribution, Normal
from torch import Tensor

from crowdbayes.core.sites import unwrapped


class LocalLikelihood(NamedTuple):
    """The votes' log likelihood near the mode, element by element: slope * x - curvature * x^2 / 2."""

    curvature: Tensor
    slope: Tensor


class Whitened(Protocol):
    def value(self, z: Tensor) -> Tensor: ...

    def locate(self, value: Tensor) -> Tensor: ...


def whitened(prior: Distribution, evidence: LocalLikelihood) -> Whitened:
    base = unwrapped(prior)
    return _WhitenedNormal(base, evidence) if isinstance(base, Normal) else base.whitened(*evidence)


def log_volume(prior: Distribution, curvature: Tensor) -> Tensor:
    """The log Jacobian of the whitening, element by element."""
    base = unwrapped(prior)
    volume: Tensor = (
        -(base.scale**-2 + curvature).log() / 2 if isinstance(base, Normal) else base.log_volume(curvature)
    )
    return volume


class _WhitenedNormal:
    def __init__(self, prior: Normal, evidence: LocalLikelihood) -> None:
        precision = prior.scale**-2
        self.width = (precision + evidence.curvature).rsqrt()
        self.pull = torch.addcmul(evidence.slope, prior.loc, precision)

    def value(self, z: Tensor) -> Tensor:
        return torch.addcmul(z, self.pull, self.width).mul(self.width)

    def locate(self, value: Tensor) -> Tensor:
        z: Tensor = value / self.width - self.pull * self.width
        return z
