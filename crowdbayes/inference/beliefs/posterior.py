"""The exact posterior over which one candidate is true."""

from collections.abc import Callable, Hashable
from functools import cached_property

import numpy as np
from scipy.special import entr

from crowdbayes.errors import InputError
from crowdbayes.inference.beliefs.belief import Belief, Floats, Ints, Mask
from crowdbayes.inference.beliefs.information import mutual_information
from crowdbayes.inference.beliefs.layout import layout_of
from crowdbayes.inference.beliefs.noise import noise_prior
from crowdbayes.models.network.item_model import ItemModel, unusual_cells
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.network.traits import NONE_OF_THESE

PATIENCE = 10

WorkerRates = Callable[[Hashable], tuple[float, float]]


class Posterior(Belief):
    """P(hypothesis | responses) under an `ItemModel`, with the item's traits and the noise summed out.

    At noise rate e a response is a blind guess with probability 2e. On a declared key, that is
    P(yes | k, m, e) = e + (1 - 2e) (1 - (1 - leak[m]) (1 - link[k, m])).
    With `noise=None`, e is summed out over a grid; on a learned key it is what this crowd adds to the errors
    of the one that the key was learned from. A campaign passes its own `model` and `workers`.
    """

    def __init__(
        self,
        net: NoisyOR,
        noise: float | None = None,
        model: ItemModel | None = None,
        workers: WorkerRates | None = None,
    ) -> None:
        layout = self._layout = layout_of(net)
        self._model = model or layout.model
        count = len(self._model.prior)
        self._shown = count if self._model.prior[len(layout.candidates) :].any() else len(layout.candidates)
        self.hypotheses = [*layout.candidates, NONE_OF_THESE][:count]
        self.groups, self.options, self._askable = layout.groups[:count], layout.options, layout.askable
        self._learned, self._workers = net.learned if noise is None else None, workers
        self._rates, rate_prior = noise_prior(noise, learned=self._learned is not None)
        self._heeded = 1 - 2 * self._rates[:, None]
        self._given = np.repeat(rate_prior[:, None], count, axis=1)  # P(noise | hypothesis, responses)
        self._heed = (self._heeded * self._given).sum(axis=0)
        self._first_heed = self._heed
        self._likelihood = np.ones(count)
        self._probabilities = self._model.prior
        self._traits: dict[int, Floats] = {}  # by question asked: P(trait | noise, hypothesis, responses)
        self._shows: dict[int, Floats] = {}  # the mean of each of those
        self._repeat_value = net.learned.repeat_value if net.learned else 1.0
        self._varies = self._model.traits.weights.shape[2] > 1

    @property
    def probabilities(self) -> Floats:
        return self._probabilities

    @property
    def noise(self) -> float:
        """The posterior mean of the noise rate."""
        return float(self._rates @ self._given @ self._probabilities)

    @property
    def by_noise_rate(self) -> Floats:
        """The posterior of the noise rates, of which the last is guessing, with no allowance for overlap."""
        weights = self._given @ (self._model.prior * self._likelihood)
        return np.asarray(weights / weights.sum())

    def by_candidate(self) -> dict[Hashable, float]:
        return dict(list(super().by_candidate().items())[: self._shown])

    def askable(self, worker: Hashable) -> Mask:
        """A dependent question opens once any worker has given an answer that leads to it."""
        return self._askable

    def update(self, worker: Hashable, question: int, answer: int) -> None:
        false_yes, false_no = self._errors(worker)
        size, shows = len(self.options[question]), self._model.traits.shows[:, question]
        guess = false_yes + false_no if size == 2 else min(false_yes + false_no, 1)
        floor = (false_yes if answer else false_no) if size == 2 else guess / size
        heeded = self._heeded[:, :, None]
        chance = heeded * ((1 - guess) * shows[:, :, answer] + floor) + (1 - heeded) / size
        traits = chance * self._traits.get(question, self._model.traits.weights[:, question])
        by_noise = traits.sum(axis=2)
        joint = self._given * by_noise
        by_hypothesis = joint.sum(axis=0)
        likelihood = self._likelihood * by_hypothesis
        if not likelihood @ self._model.prior > 0:
            raise InputError(
                "no candidate could give this answer after those before it: raise the noise rate"
            )
        self._likelihood = likelihood / likelihood.max()
        self._given = joint / np.maximum(by_hypothesis, 1e-300)
        self._heed = (self._heeded * self._given).sum(axis=0)
        if self._varies:
            self._refine(question, traits / np.maximum(by_noise, 1e-300)[:, :, None])
        belief = self._model.prior * self._likelihood ** (max(len(self._traits), 1) ** -self._model.overlap)
        self._probabilities = belief / belief.sum()
        if opened := self._layout.unlocks.get((question, answer)):
            self._askable = self._askable.copy()
            self._askable[opened] = True

    def _refine(self, question: int, traits: Floats) -> None:
        """Keep the belief about one trait, and the careful answers that it predicts."""
        self._traits[question] = traits
        self._shows[question] = (traits[:, :, None] @ self._model.traits.shows[:, question])[:, :, 0]

    def _refined(self) -> tuple[Ints, Floats]:
        """The questions asked, and their `means` now. A campaign's many beliefs share all the rest."""
        share = self._heeded * self._given / np.maximum(self._heed, 1e-300)
        means = np.einsum("nh,tnha->hta", share, np.array(list(self._shows.values())), order="C")
        return np.array(list(self._shows)), means

    def answers(self, worker: Hashable) -> Floats:
        return self.answers_to(worker, np.arange(len(self.options)))

    def answers_to(self, worker: Hashable, questions: Ints) -> Floats:
        means, heed = self._model.means.take(questions, axis=1), self._heed[:, None, None]
        if self._traits:
            asked, refined = self._refined()
            place, own = (questions[:, None] == asked).nonzero()
            means[:, place] = refined[:, own]
        return self._given_by(worker, self._model.sizes[questions, None], heed * means, heed)

    def chances(self, worker: Hashable) -> Floats:
        heeded = self._probabilities * self._heed
        careful = np.tensordot(heeded, self._model.means, axes=1)
        if self._traits:
            asked, refined = self._refined()
            careful[asked] = np.tensordot(heeded, refined, axes=1)
        return self._given_by(worker, self._model.sizes[:, None], careful, heeded.sum())

    def _given_by(self, worker: Hashable, sizes: Ints, careful: Floats, heed: Floats) -> Floats:
        """This worker's chances, from the chance `heed` of no blind guess and its `careful` parts."""
        false_yes, false_no = self._errors(worker)
        blind = (np.arange(careful.shape[-1]) < sizes) / sizes
        guess = np.where(sizes == 2, false_yes + false_no, min(false_yes + false_no, 1))
        floor = guess * blind
        floor[sizes[:, 0] == 2, :2] = false_no, false_yes
        return np.asarray((1 - guess) * careful + heed * (floor - blind) + blind)

    def information(self, worker: Hashable) -> Floats:
        model, weights, care = self._model, self._probabilities, (self._heed, self._errors(worker))
        gain = mutual_information(weights, model.means, model.unusual, model.sizes, *care)
        if self._traits:
            asked, means = self._refined()
            sizes = model.sizes[asked]
            again = mutual_information(weights, means, unusual_cells(means, sizes), sizes, *care)
            gain[asked] = min(self._repeat_value, 1) * again
        return gain

    def least_gain(self) -> float:
        """Some items that depart from the key can never be decided. Asking ends when the doubt left, over
        the best gain, is `PATIENCE` times what it was at the start."""
        return float(self._first_pace * entr(self.support()).sum() / PATIENCE) if self._traits else 0.0

    @cached_property
    def _first_pace(self) -> float:
        """The share of the doubt that the best first question removes."""
        model = self._model
        gain = mutual_information(
            model.prior, model.means, model.unusual, model.sizes, self._first_heed, self._errors(None)
        )
        return float(gain[self._layout.askable].max() / max(entr(model.prior).sum(), 1e-9))

    def _errors(self, worker: Hashable) -> tuple[float, float]:
        if self._workers is not None:
            return self._workers(worker)
        if self._learned is None:
            return 0.0, 0.0
        return self._learned.records.get("" if worker is None else str(worker), self._learned.newcomer)[:2]
