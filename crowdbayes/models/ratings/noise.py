"""The two distributions of the rating model."""

import math
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import torch
from pyro.distributions import Normal, TorchDistribution, constraints
from torch import Tensor
from torch.special import log_ndtr, ndtr

LOG_ROOT_TAU = math.log(math.tau) / 2
#: Errors beyond this many standard deviations are all alike, or one pasted number would set the tails.
WILD = 30.0


class Clipped(TorchDistribution):  # type: ignore[misc]
    """loc + error / exp(log_sharpness), held between the ends of the rating scale.

    The error is standard normal, or else tail * asinh(error / tail) is, which makes large errors likelier.
    A value stands for all that would round to it, so each squared error gains the variance of `rounding`.
    Otherwise raters who agree on a whole number would seem to have no noise at all.
    """

    arg_constraints: ClassVar[dict[str, Any]] = {}
    support = constraints.real

    def __init__(
        self,
        loc: Tensor,
        log_sharpness: Tensor,
        tail: Tensor | None,
        ends: tuple[float, float],
        rounding: float = 0.0,
    ) -> None:
        self.loc, self.log_sharpness, self.tail, self.ends = loc, log_sharpness, tail, ends
        self.rounding = rounding
        super().__init__(max(loc.shape, log_sharpness.shape, key=len))

    @cached_property
    def scale(self) -> Tensor:
        return (-self.log_sharpness).exp()

    def log_prob(self, value: Tensor) -> Tensor:
        if max(len(self.batch_shape), value.dim()) > 1:  # the ends are looked up along one axis
            shape = (self.loc + self.log_sharpness + value).shape
            loc, log_sharpness, value = (
                x.expand(shape).flatten() for x in (self.loc, self.log_sharpness, value)
            )
            tails = None if self.tail is None else self.tail.expand(shape).flatten()
            return Clipped(loc, log_sharpness, tails, self.ends, self.rounding).log_prob(value).view(shape)
        # Written with no quotient and no negation, each of which costs autograd more passes over the votes.
        short, log_slope = self.loc - value, self.log_sharpness
        at_end = ((value <= self.ends[0]) | (value >= self.ends[1])).nonzero()[:, 0]
        square = (short * short + self.rounding**2) * (2 * log_slope).exp()
        if self.tail is not None:
            ratio = square.clamp(1e-12, WILD**2) / self.tail**2
            square, log_slope = (self.tail * ratio.sqrt().asinh()) ** 2, log_slope - ratio.log1p() / 2
        inside = (log_slope - LOG_ROOT_TAU).add(square, alpha=-0.5)
        if not len(at_end):
            return inside
        outwards = 2.0 * (value.index_select(0, at_end) >= self.ends[1]) - 1.0
        past = outwards * short.index_select(0, at_end) * self.log_sharpness.index_select(0, at_end).exp()
        if self.tail is not None:
            tail = self.tail.expand_as(value).index_select(0, at_end)
            past = tail * (past.clamp(-WILD, WILD) / tail).asinh()
        return inside.scatter(0, at_end, log_ndtr(past))

    def sample(self, sample_shape: tuple[int, ...] = ()) -> Tensor:
        normal = torch.randn(*sample_shape, *self.batch_shape)
        error = normal if self.tail is None else self.tail * (normal / self.tail).sinh()
        return (self.loc + self.scale * error).clamp(*self.ends)

    @property
    def mean(self) -> Tensor:
        """As for normal errors."""
        mean = self.loc
        for end, inwards in zip(self.ends, (1, -1), strict=True):
            if math.isfinite(end):
                beyond = inwards * (end - self.loc) / self.scale
                lost = beyond * ndtr(beyond) + (-beyond * beyond / 2 - LOG_ROOT_TAU).exp()
                mean = mean + inwards * self.scale * lost
        return mean


class _Frame(NamedTuple):
    centre: Tensor
    width: Tensor

    def value(self, z: Tensor) -> Tensor:
        return self.centre + self.width * z

    def locate(self, value: Tensor) -> Tensor:
        return (value - self.centre) / self.width


class MeasuredNormal(TorchDistribution):  # type: ignore[misc]
    """Normal(0, scale), for values that the votes measure with a known `precision`.

    Engines take their coordinates from it, so the mode learns the raters' noise by marginal likelihood.
    A joint mode would halve that noise's variance at two ratings an item, and find none at one.
    """

    arg_constraints: ClassVar[dict[str, Any]] = {}
    support = constraints.real

    def __init__(self, scale: Tensor, precision: Tensor) -> None:
        self.normal, self.precision = Normal(torch.zeros_like(precision), scale), precision
        self.log_prob, self.sample = self.normal.log_prob, self.normal.sample
        super().__init__(self.normal.batch_shape)

    @property
    def mean(self) -> Any:
        return self.normal.mean

    @property
    def variance(self) -> Any:
        return self.normal.variance

    def expand(self, batch_shape: Any, _instance: Any = None) -> "MeasuredNormal":
        return MeasuredNormal(self.normal.scale, self.precision.expand(batch_shape))

    def whitened(self, curvature: Tensor, slope: Tensor) -> _Frame:
        prior = 1 / self.variance
        return _Frame(slope / (prior + curvature), (prior + self.precision).rsqrt())

    def log_volume(self, curvature: Tensor) -> Tensor:
        volume: Tensor = -(1 / self.variance + self.precision).log() / 2
        return volume
