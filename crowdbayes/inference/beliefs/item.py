"""The exact posterior over which one candidate an item is, for inquiries and campaigns alike."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crowdbayes.errors import InputError
from crowdbayes.inference.beliefs.belief import Belief
from crowdbayes.inference.beliefs.information import (
    Errors,
    every_cell,
    mutual_information,
    observe,
    over_levels,
)
from crowdbayes.models.network.checks import Floats, Ints, Mask
from crowdbayes.models.network.item_model import ItemModel, Unusual
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.network.response import channel
from crowdbayes.models.network.traits import NONE_OF_THESE


class Grid(NamedTuple):
    """A prior on a rate."""

    values: Floats
    weights: Floats

    @classmethod
    def at(cls, value: float) -> "Grid":
        return cls(np.array([float(value)]), np.ones(1))


class ItemBelief(Belief):
    """P(hypothesis | responses) under an `ItemModel`, with the item's traits and two rates summed out.

    At noise rate e a response is a blind guess with probability 2e. At roughness r, so is a trait, with r.
    A *level* is a pair of those rates.

    Args:
        errors: A worker's rates of false yes and false no, when they do not guess.
        head_start: By hypothesis, added to the log likelihood unless every response is a guess.
    """

    def __init__(
        self,
        net: NoisyOR,
        model: ItemModel,
        errors: Callable[[Hashable], tuple[float, float]],
        noise: Grid,
        roughness: Grid,
        head_start: Floats | None = None,
    ) -> None:
        self._net, self._model, self._errors = net, model, errors
        count, listed = len(model.prior), len(net.candidates)
        self.hypotheses = [*net.candidates.tolist(), *[NONE_OF_THESE] * (count - listed)]
        self.groups, self.options = np.append(net.groups, np.full(count - listed, listed)), net.all_options
        self._askable = net.unconditional
        self._rates = np.repeat(noise.values, len(roughness.values))
        self._rough = np.tile(roughness.values, len(noise.values))
        self._not_guessing_at = 1 - 2 * self._rates  # by level
        self._traits: dict[int, Floats] = {}  # by question asked: P(trait | level, hypothesis, responses)
        self._place: dict[int, int] = {}  # of each of those in `_shows`, which has its means
        self._shows = np.empty((0, len(self._rates), count, model.traits.shows.shape[3]))
        self._likelihood = np.ones(count)
        joint = np.outer(noise.weights, roughness.weights).reshape(-1, 1) * self._likelihood
        if head_start is not None:
            joint[self._rates < 0.5] *= np.exp(head_start)
        self._probabilities: Floats
        self._take(joint)

    @property
    def probabilities(self) -> Floats:
        return self._probabilities

    def by_candidate(self) -> dict[Hashable, float]:
        beliefs, listed = super().by_candidate(), len(self._net.candidates)
        return beliefs if self._model.prior[listed:].any() else dict(list(beliefs.items())[:listed])

    def askable(self, worker: Hashable) -> Mask:
        """A dependent question opens once any worker has given an answer that leads to it."""
        return self._askable

    def update(self, worker: Hashable, question: int, answer: int) -> None:
        size, shows = len(self.options[question]), self._model.traits.shows[:, question]
        before = self._traits[question] if question in self._traits else self._unseen(question)
        errors = channel(*self._errors(worker), size, answer)
        joint, traits, means = observe(
            self._given, self._not_guessing_at, before, shows, size, answer, *errors
        )
        if not (joint @ (self._likelihood * self._model.prior)).any():
            raise InputError(
                "no candidate could give this answer after those before it: raise the noise rate"
            )
        if self._model.traits.weights.shape[2] > 1:
            self._refine(question, traits, means)
        self._take(joint)
        if opened := self._net.unlocks.get((question, answer)):
            self._askable = self._askable.copy()
            self._askable[opened] = True

    def _take(self, joint: Floats) -> None:
        """Move on by P(level, the latest evidence | hypothesis, all that came before)."""
        by_hypothesis, model = joint.sum(axis=0), self._model
        likelihood = self._likelihood * by_hypothesis
        self._likelihood = likelihood / likelihood.max()
        self._given = joint / np.maximum(by_hypothesis, 1e-300)  # P(level | hypothesis, responses)
        # By hypothesis: the chance that an answer is no guess, and that a first one follows the key too.
        self._p_not_guessing = self._not_guessing_at @ self._given
        self._p_on_key = (1 - self._rough) * self._not_guessing_at @ self._given
        belief = model.prior * self._likelihood ** (max(len(self._traits), 1) ** -model.overlap)
        self._probabilities = belief / belief.sum()
        vars(self).pop("_refined", None)

    def _unseen(self, question: int) -> Floats:
        """P(trait | level, hypothesis). Only a declared key is rough, and its traits are the options."""
        weights = np.ascontiguousarray(self._model.traits.weights[None, :, question])
        if not self._rough[-1]:
            return weights
        return weights + self._rough[:, None, None] * (self._blind(np.array([question])) - weights)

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
        asked = np.array(list(self._place))
        share = self._not_guessing_at[:, None] * self._given / np.maximum(self._p_not_guessing, 1e-300)
        means = over_levels(share, self._shows[: len(asked)])
        return asked, means, every_cell(*means.shape[:2])

    def answers(self, worker: Hashable) -> Floats:
        return self.answers_to(worker, np.arange(len(self.options)))

    def answers_to(self, worker: Hashable, questions: Ints) -> Floats:
        no_guess, fresh = self._p_not_guessing[:, None, None], self._p_on_key[:, None, None]
        careful = fresh * self._model.means.take(questions, axis=1)
        if self._rough[-1]:
            careful += (no_guess - fresh) * self._blind(questions)
        if self._traits:
            asked, refined, _ = self._refined
            place, own = (questions[:, None] == asked).nonzero()
            careful[:, place] = no_guess * refined[:, own]
        return self._given_by(worker, questions, careful, no_guess)

    def chances(self, worker: Hashable) -> Floats:
        questions = np.arange(len(self.options))
        no_guess, fresh = self._probabilities * self._p_not_guessing, self._probabilities * self._p_on_key
        careful = np.tensordot(fresh, self._model.means, axes=1)
        careful += (no_guess - fresh).sum() * self._blind(questions)
        if self._traits:
            asked, refined, _ = self._refined
            careful[asked] = np.tensordot(no_guess, refined, axes=1)
        return self._given_by(worker, questions, careful, no_guess.sum())

    def _given_by(self, worker: Hashable, questions: Ints, careful: Floats, no_guess: Floats) -> Floats:
        """This worker's chances, from that of no blind guess and its `careful` parts."""
        sizes, blind = self._model.sizes[questions, None], self._blind(questions)
        care, floor = channel(*self._errors(worker), sizes, np.arange(blind.shape[1]))
        return np.asarray(care * careful + no_guess * (floor - blind) + blind).clip(min=0)

    def information(self, worker: Hashable) -> Floats:
        model, weights, errors = self._model, self._probabilities, self._channel(worker)
        gain = mutual_information(weights, model.means, model.unusual, model.sizes, self._p_on_key, errors)
        if self._traits:
            asked, means, cells = self._refined
            again = mutual_information(
                weights, means, cells, model.sizes[asked], self._p_not_guessing, errors
            )
            gain[asked] = again * (self._net.learned.repeat_value if self._net.learned else 1)
        return gain

    def _channel(self, worker: Hashable) -> Errors:
        errors = self._errors(worker)
        return *channel(*errors, 2, 1), channel(*errors, 3, 0)[0]
