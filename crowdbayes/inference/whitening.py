"""Standard coordinates for a normal site whose prior is learned.

Such a site is written as its approximate posterior given the hyperparameters: centre + width * z. The
Jacobian of that map is the Occam factor of the Laplace approximation. So the mode in these coordinates has
hyperparameters chosen by marginal likelihood, where a joint mode would shrink every learned scale to zero,
and samplers meet no funnel.
"""

from typing import NamedTuple, Protocol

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
    return WhitenedNormal(base, evidence) if isinstance(base, Normal) else base.whitened(*evidence)


def log_volume(prior: Distribution, curvature: Tensor) -> Tensor:
    """The log Jacobian of the whitening, element by element."""
    base = unwrapped(prior)
    volume: Tensor = (
        -(base.scale**-2 + curvature).log() / 2 if isinstance(base, Normal) else base.log_volume(curvature)
    )
    return volume


class WhitenedNormal:
    """Most sites are these, so it is written in the fewest operations, forward and back."""

    def __init__(self, prior: Normal, evidence: LocalLikelihood) -> None:
        self.loc: Tensor = prior.loc
        self.scale: Tensor = prior.scale
        self.evidence = evidence
        self.variance: Tensor = self.scale * self.scale
        self.shrinking: Tensor = (self.variance * evidence.curvature + 1).sqrt()
        self.pull = (evidence.slope - evidence.curvature * self.loc) * self.scale / self.shrinking

    def value(self, z: Tensor) -> Tensor:
        self.standard = (z + self.pull) / self.shrinking
        value: Tensor = self.loc + self.scale * self.standard
        return value

    def locate(self, value: Tensor) -> Tensor:
        z: Tensor = (value - self.loc) / self.scale * self.shrinking - self.pull
        return z

    def shrinking_by(self, curvature: Tensor) -> Tensor:
        """The prior's width over the posterior's."""
        own = curvature is self.evidence.curvature
        return self.shrinking if own else (self.variance * curvature + 1).sqrt()
