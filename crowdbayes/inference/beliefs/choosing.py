"""From an inquiry's arguments to its belief."""

from collections.abc import Callable

from crowdbayes.errors import InputError
from crowdbayes.inference.beliefs.belief import Belief
from crowdbayes.inference.beliefs.cause_sets import independent_causes
from crowdbayes.inference.beliefs.exact import ExactBelief
from crowdbayes.inference.beliefs.gradient import GradientBelief
from crowdbayes.models.network.noisy_or import NoisyOR

BeliefMaker = Callable[[NoisyOR, float | None], Belief]


def start_belief(
    maker: str | BeliefMaker, net: NoisyOR, noise: float | None, exactly_one: bool | None
) -> Belief:
    """The belief before any response."""
    if noise is not None and not 0 <= noise <= 0.5:
        raise InputError(f"noise is the share of wrong answers, up to 0.5, or None to infer it; got {noise}")
    if callable(maker):
        return maker(net, noise)
    if maker == "exact":
        if net.independent if exactly_one is None else not exactly_one:
            return independent_causes(net, noise)
        return ExactBelief(net.replace(independent=False) if net.independent else net, noise)
    if maker == "gradient":
        return GradientBelief(net, noise)
    raise InputError(
        f"unknown belief {maker!r}: give 'exact', 'gradient' or a callable (net, noise) -> Belief"
    )
