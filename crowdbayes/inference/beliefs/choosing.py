"""From an inquiry's arguments to its belief."""

from collections.abc import Callable

from crowdbayes.errors import InputError
from crowdbayes.inference.beliefs.belief import Belief
from crowdbayes.inference.beliefs.cause_sets import CauseSets
from crowdbayes.inference.beliefs.noise import noise_prior
from crowdbayes.inference.beliefs.posterior import Posterior
from crowdbayes.models.network.noisy_or import NoisyOR

BeliefMaker = Callable[[NoisyOR, float | None], Belief]


def start_belief(
    maker: str | BeliefMaker, net: NoisyOR, noise: float | None, exclusive: bool | None
) -> Belief:
    """The belief before any response."""
    noise_prior(noise)  # refuses an impossible rate, even for a belief that has no use for one
    if callable(maker):
        return maker(net, noise)
    if maker == "exact":
        if net.independent if exclusive is None else not exclusive:
            return CauseSets(net, noise)
        return Posterior(net.replace(independent=False) if net.independent else net, noise)
    if maker == "gradient":
        from crowdbayes.inference.beliefs.gradient import GradientBelief

        return GradientBelief(net, noise)
    raise InputError(
        f"unknown belief {maker!r}: give 'exact', 'gradient' or a callable (net, noise) -> Belief"
    )
