"""The exact posterior over which one candidate is true."""

from collections.abc import Callable, Hashable
from functools import cached_property

import numpy as np
from scipy.special import entr

from crowdbayes.errors import InputError
from crowdbayes.inference.beliefs.belief import Belief, Floats, Ints, Mask
from crowdbayes.inference.beliefs.information import (
    Errors,
    every_cell,
    mutual_information,
    observe,
    over_levels,
)
from crowdbayes.inference.beliefs.layout import layout_of
from crowdbayes.inference.beliefs.noise import noise_prior, roughness_prior
from crowdbayes.models.network.item_model import ItemModel, Unusual
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.network.response import channel
from crowdbayes.models.network.traits import NONE_OF_THESE

PATIENCE = 10
#: A campaign only estimates errors, and flags a worker when it is sure. Until then, asking has some value.
LEAST_CARE = 0.1

WorkerRates = Callable[[Hashable], tuple[float, float]]


class Posterior(Belief):
    """P(hypothesis | responses) under an `ItemModel`, with the item's traits and the noise summed out.

    At noise rate e a response is a blind guess with probability 2e. At roughness r, so is a trait, with r.
    With `noise=None`, e is summed out over a grid; on a learned key it is what this crowd adds to the errors
    of the one that the key was learned from. So is r, on a key that declares no departure rate.

    A campaign passes its own `model` and `workers`, the item's `head_start` in log likelihood, and the chance
    that the whole crowd is `guessing`.
    """

    def __init__(
        self,
        net: NoisyOR,
        noise: float | None = None,
        model: ItemModel | None = None,
        workers: WorkerRates | None = None,
        head_start: Floats | None = None,
        guessing: float = 0.0,
    ) -> None:
        layout = self._layout = layout_of(net)
        self._model = model or layout.model
        count = len(self._model.prior)
        self._shown = count if self._model.prior[len(layout.candidates) :].any() else len(layout.candidates)
        self.hypotheses = [*layout.candidates, *[NONE_OF_THESE] * (count - len(layout.candidates))]
        self.groups, self.options, self._askable = (
            layout.groups.take(range(count), mode="clip"),
            layout.options,
            layout.askable,
        )
        self._learned, self._workers = net.learned if noise is None else None, workers
        rates, by_rate = noise_prior(noise, learned=self._learned is not None)
        if guessing:
            rates, by_rate = np.append(rates, 0.5), np.append((1 - guessing) * by_rate, guessing)
        rough, by_rough = roughness_prior(0.0 if model else layout.room)
        # A level is a noise rate and a roughness.
        self._rates, self._rough = np.repeat(rates, len(rough)), np.tile(rough, len(rates))[:, None]
        self._heeded = 1 - 2 * self._rates[:, None]
        self._traits: dict[int, Floats] = {}  # by question asked: P(trait | level, hypothesis, responses)
        self._place: dict[int, int] = {}  # of each of those in `_shows`, which has its means
        self._shows = np.empty((0, len(self._rates), count, self._model.traits.shows.shape[3]))
        self._repeat_value = net.learned.repeat_value if net.learned else 1.0
        self._overlap = model.overlap if model else max(layout.model.overlap, layout.overlap)
        self._varies = self._model.traits.weights.shape[2] > 1
        self._likelihood, joint = np.ones(count), np.outer(by_rate, by_rough).reshape(-1, 1) * np.ones(count)
        if head_start is not None:
            joint[self._rates < 0.5] *= np.exp(head_start)
        self._probabilities: Floats
        self._take(joint)
        self._first_heed, self._first_heeded = self._fresh_heed, float(self._probabilities @ self._heed)

    @property
    def probabilities(self) -> Floats:
        return self._probabilities

    @property
    def noise(self) -> float:
        """The posterior mean of the noise rate."""
        return float(self._rates @ self._given @ self._probabilities)

    def by_candidate(self) -> dict[Hashable, float]:
        return dict(list(super().by_candidate().items())[: self._shown])

    def askable(self, worker: Hashable) -> Mask:
        """A dependent question opens once any worker has given an answer that leads to it."""
        return self._askable

    def update(self, worker: Hashable, question: int, answer: int) -> None:
        size, shows = len(self.options[question]), self._model.traits.shows[:, question]
        before = self._traits[question] if question in self._traits else self._unseen(question)
        errors = channel(*self._errors(worker), size, answer)
        joint, traits, means = observe(self._given, self._heeded[:, 0], before, shows, size, answer, *errors)
        if not (joint @ (self._likelihood * self._model.prior)).any():
            raise InputError(
                "no candidate could give this answer after those before it: raise the noise rate"
            )
        if self._varies:
            self._refine(question, traits, means)
        self._take(joint)
        if opened := self._layout.unlocks.get((question, answer)):
            self._askable = self._askable.copy()
            self._askable[opened] = True

    def _take(self, joint: Floats) -> None:
        """Move on by P(level, the latest evidence | hypothesis, all that came before)."""
        by_hypothesis, model = joint.sum(axis=0), self._model
        likelihood = self._likelihood * by_hypothesis
        self._likelihood = likelihood / likelihood.max()
        self._given = joint / np.maximum(by_hypothesis, 1e-300)  # P(level | hypothesis, responses)
        self._heed = self._fresh_heed = (self._heeded * self._given).sum(axis=0)
        belief, overlap = model.prior * self._likelihood, self._overlap
        if self._rough[-1]:
            self._fresh_heed = ((1 - self._rough) * self._heeded * self._given).sum(axis=0)
        if overlap:
            belief = model.prior * self._likelihood ** (max(len(self._traits), 1) ** -overlap)
        self._probabilities = belief / belief.sum()
        vars(self).pop("_refined", None)

    def _unseen(self, question: int) -> Floats:
        """P(trait | level, hypothesis). Only a declared key is rough, and its traits are the options."""
        weights = np.ascontiguousarray(self._model.traits.weights[None, :, question])
        if not self._rough[-1]:
            return weights
        return weights + self._rough[:, :, None] * (self._blind(np.array([question])) - weights)

    def _blind(self, questions: Ints) -> Floats:
        sizes = self._model.sizes[questions, None]
        return np.asarray((np.arange(self._model.traits.shows.shape[3]) < sizes) / sizes)

    def _refine(self, question: int, traits: Floats, means: Floats) -> None:
        """Keep the belief about one trait, and the careful answers that it predicts."""
        if (place := self._place.setdefault(question, len(self._place))) == len(self._shows):
            self._shows = np.concatenate([self._shows, np.empty((place + 8, *means.shape))])
        self._traits[question], self._shows[place] = traits, means

    @cached_property
    def _refined(self) -> tuple[Ints, Floats, Unusual]:
        """The questions asked, and their `means` now. A campaign's many beliefs share all the rest."""
        asked, share = (
            np.array(list(self._place)),
            self._heeded * self._given / np.maximum(self._heed, 1e-300),
        )
        means = over_levels(share, self._shows[: len(asked)])
        return asked, means, every_cell(*means.shape[:2])

    def answers(self, worker: Hashable) -> Floats:
        return self.answers_to(worker, np.arange(len(self.options)))

    def answers_to(self, worker: Hashable, questions: Ints) -> Floats:
        heed, fresh = self._heed[:, None, None], self._fresh_heed[:, None, None]
        careful = fresh * self._model.means.take(questions, axis=1)
        if self._rough[-1]:
            careful += (heed - fresh) * self._blind(questions)
        if self._traits:
            asked, refined, _ = self._refined
            place, own = (questions[:, None] == asked).nonzero()
            careful[:, place] = heed * refined[:, own]
        return self._given_by(worker, questions, careful, heed)

    def chances(self, worker: Hashable) -> Floats:
        questions = np.arange(len(self.options))
        heeded, fresh = self._probabilities * self._heed, self._probabilities * self._fresh_heed
        careful = np.tensordot(fresh, self._model.means, axes=1) + (heeded - fresh).sum() * self._blind(
            questions
        )
        if self._traits:
            asked, refined, _ = self._refined
            careful[asked] = np.tensordot(heeded, refined, axes=1)
        return self._given_by(worker, questions, careful, heeded.sum())

    def _given_by(self, worker: Hashable, questions: Ints, careful: Floats, heed: Floats) -> Floats:
        """This worker's chances, from the chance `heed` of no blind guess and its `careful` parts."""
        sizes, blind = self._model.sizes[questions, None], self._blind(questions)
        care, floor = channel(*self._errors(worker), sizes, np.arange(blind.shape[1]))
        return np.asarray(care * careful + heed * (floor - blind) + blind).clip(min=0)

    def information(self, worker: Hashable) -> Floats:
        model, weights, errors = self._model, self._probabilities, self._channel(worker)
        gain = mutual_information(weights, model.means, model.unusual, model.sizes, self._fresh_heed, errors)
        if self._traits:
            asked, means, cells = self._refined
            again = mutual_information(weights, means, cells, model.sizes[asked], self._heed, errors)
            gain[asked] = min(self._repeat_value, 1) * again
        return gain

    def _channel(self, worker: Hashable) -> Errors:
        errors = self._errors(worker)
        if self._workers is not None and abs(1 - sum(errors)) < LEAST_CARE:
            errors = errors[0] * (1 - 2 * LEAST_CARE), errors[1] * (1 - 2 * LEAST_CARE)
        return *channel(*errors, 2, 1), channel(*errors, 3, 0)[0]

    def least_gain(self) -> float:
        """Some items that depart from the key can never be decided. Asking ends when the doubt left, over
        the best gain, is `PATIENCE` times what it would have been at the start with workers this noisy."""
        if not self._traits or self._workers is not None:  # A campaign sets items aside itself.
            return 0.0
        heeded = 1 if self._learned else self._probabilities @ self._heed / max(self._first_heeded, 1e-300)
        return float(self._first_pace * min(heeded, 1) ** 2 * entr(self.support()).sum() / PATIENCE)

    @cached_property
    def _first_pace(self) -> float:
        """The share of the doubt that the best first question removes."""
        model = self._model
        gain = mutual_information(
            model.prior, model.means, model.unusual, model.sizes, self._first_heed, self._channel(None)
        )
        return float(gain[self._layout.askable].max() / max(entr(model.prior).sum(), 1e-9))

    def _errors(self, worker: Hashable) -> tuple[float, float]:
        if self._workers is not None:
            return self._workers(worker)
        if self._learned is None:
            return 0.0, 0.0
        return self._learned.records.get("" if worker is None else str(worker), self._learned.newcomer)[:2]
