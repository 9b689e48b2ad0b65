"""The exact posterior over which one candidate is true."""

from collections.abc import Hashable

import numpy as np
from scipy.special import entr

from crowdbayes.errors import InputError
from crowdbayes.inference.beliefs.belief import YES_NO, Belief, Floats, group_equal_rows
from crowdbayes.inference.beliefs.noise import noise_prior
from crowdbayes.models.network.noisy_or import NoisyOR


class Posterior(Belief):
    """P(candidate, noise | responses), by Bayes' rule, when exactly one candidate is true.

    A worker gives the key's answer, flipped at the noise rate e:
    P(yes | k, m, e) = e + (1 - 2e) (1 - (1 - leak[m]) (1 - link[k, m])).
    With `noise=None`, e is summed out over a grid.
    """

    def __init__(self, net: NoisyOR, noise: float | None = None) -> None:
        self.hypotheses = list(net.candidates)
        self.options = [YES_NO] * len(net.questions)
        self._yes = 1 - (1 - net.leak) * (1 - net.link)
        self.groups = group_equal_rows(self._yes)
        self._rates, rate_prior = noise_prior(noise)
        self._joint = np.outer(rate_prior, net.prior / net.prior.sum())

    @property
    def probabilities(self) -> Floats:
        return np.asarray(self._joint.sum(axis=0))

    @property
    def noise(self) -> float:
        """The posterior mean of the noise rate."""
        return float(self._rates @ self._joint.sum(axis=1))

    def update(self, worker: Hashable, question: int, answer: int) -> None:
        truthful = self._yes[:, question] if answer else 1 - self._yes[:, question]
        joint = self._joint * (self._rates[:, None] + np.outer(1 - 2 * self._rates, truthful))
        if not joint.any():
            raise InputError(
                "no candidate could give this answer after those before it: raise the noise rate"
            )
        self._joint = joint / joint.sum()

    def answers(self, worker: Hashable) -> Floats:
        yes = self._noisy_yes()
        return np.stack([1 - yes, yes], axis=2)

    def information(self, worker: Hashable) -> Floats:
        weights, yes = self.probabilities, self._noisy_yes()
        chance = np.clip(weights @ yes, 0, 1)
        return np.asarray(entr(chance) + entr(1 - chance) - weights @ (entr(yes) + entr(1 - yes)))

    def _noisy_yes(self) -> Floats:
        rate = (self._rates @ self._joint / np.maximum(self.probabilities, 1e-300))[:, None]
        return np.asarray(rate + (1 - 2 * rate) * self._yes)
