"""Responses about many items, and what an `ItemModel` makes of them all at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from crowdbayes.compiled import kernel
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.item_model import ItemModel
from crowdbayes.models.network.response import channel


@dataclass(frozen=True)
class CodedResponses:
    """One entry a response, sorted by item and question. A *look* is one item's responses to one question."""

    item: Ints
    question: Ints
    worker: Ints
    answer: Ints

    @classmethod
    def sort(cls, *columns: Any) -> "CodedResponses":
        order = np.lexsort((columns[1], columns[0]))
        return cls(*(np.asarray(column, np.int64)[order] for column in columns))

    def take(self, rows: Any) -> "CodedResponses":
        return CodedResponses(self.item[rows], self.question[rows], self.worker[rows], self.answer[rows])

    @cached_property
    def looks(self) -> Ints:
        """Where each look begins, then the number of responses."""
        begins = np.diff(self.item, prepend=-1) | np.diff(self.question, prepend=-1)
        return np.append(np.flatnonzero(begins), len(self.item))

    @cached_property
    def first_looks(self) -> Ints:
        """Each item's first look, then the number of looks."""
        return np.append(np.flatnonzero(np.diff(self.item[self.looks[:-1]], prepend=-1)), len(self.looks) - 1)

    @cached_property
    def items(self) -> Ints:
        return self.item[self.looks[self.first_looks[:-1]]]

    @cached_property
    def asked(self) -> Ints:
        """Each look's question."""
        return self.question[self.looks[:-1]]

    @cached_property
    def about(self) -> Ints:
        """Each look's item, as a position in `items`."""
        return np.repeat(np.arange(len(self.items)), np.diff(self.first_looks))

    def channel(self, rates: Floats, sizes: Ints) -> tuple[Floats, Floats]:
        """By response. `rates` is workers x (false yes, false no)."""
        return channel(rates[self.worker, 0], rates[self.worker, 1], sizes[self.question], self.answer)

    def fits(self, rates: Floats, sizes: Ints, shows: Floats) -> tuple[Floats, Floats]:
        """Looks x traits: P(responses | trait) over its largest; and the log of that largest."""
        return _fits(self.looks, self.question, self.answer, *self.channel(rates, sizes), shows[0])

    def by_chance(self, sizes: Ints) -> Floats:
        """By item: the log probability of its responses, were they all blind guesses."""
        logs = np.log(sizes[self.asked]) * np.diff(self.looks)
        return np.asarray(-np.bincount(self.about, logs, len(self.items)), float)


class Apart(NamedTuple):
    """Trait weights to use in place of the model's, for some looks and hypotheses, sorted by look."""

    look: Ints
    hypothesis: Ints
    weights: Floats


class Expected(NamedTuple):
    """The E-step."""

    likelihood: Floats
    """Items x H: log P(responses | hypothesis), with any head start."""
    posterior: Floats
    """Items x H, before any allowance for overlap."""
    careful: Floats
    """By response: P(the careful answer was the one given)."""


def tempered(likelihood: Floats, evidence: CodedResponses, model: ItemModel) -> Floats:
    """Items x H: the beliefs that these log likelihoods give, allowing for overlap."""
    temper = np.diff(evidence.first_looks)[:, None] ** -model.overlap
    return np.asarray(softmax(np.log(model.prior + 1e-300) + temper * likelihood, axis=1))


def expect(
    evidence: CodedResponses,
    model: ItemModel,
    rates: Floats,
    known: Ints | None = None,
    head_start: Floats | None = None,
    apart: Apart | None = None,
) -> Expected:
    """By item, `known` is its hypothesis or -1, and `head_start` is added to its log likelihoods."""
    count, shows = len(evidence.items), model.traits.shows
    known = np.full(count, -1) if known is None else known
    odds = np.ones((count, len(model.prior))) if head_start is None else np.exp(head_start)
    apart = apart or Apart(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((0, shows.shape[2])))
    fits, scale = evidence.fits(rates, model.sizes, shows)
    tables = evidence.first_looks, evidence.asked, fits, model.prior, model.traits.weights
    begins = apart.look.searchsorted(np.arange(len(fits) + 1))
    likelihood, posterior, traits = _expect(*tables, known, odds, begins, apart.hypothesis, apart.weights)
    likelihood += np.bincount(evidence.about, scale, count)[:, None]
    responses = evidence.looks, evidence.question, evidence.answer, *evidence.channel(rates, model.sizes)
    return Expected(likelihood, posterior, _careful(*responses, shows[0], traits))


@kernel
def _expect(
    first_looks: Ints, asked: Ints, fits: Floats, prior: Floats, weights: Floats,
    known: Ints, odds: Floats, begins: Ints, owner: Ints, own_weights: Floats,
) -> tuple[Floats, Floats, Floats]:  # fmt: skip
    """The log likelihoods, the posteriors, and each look's posterior over traits."""
    count, _, size = weights.shape
    likelihood, posterior, traits = np.full(odds.shape, -700.0), np.zeros(odds.shape), np.zeros(fits.shape)
    most = np.diff(first_looks).max() if len(known) else 0
    totals, source = np.empty((most, count)), np.empty((most, count), np.int64)
    for i in range(len(known)):
        low, high = (0, count) if known[i] < 0 else (known[i], known[i] + 1)
        first, scale, mass = first_looks[i], 0.0, 0.0
        for c in range(first, first_looks[i + 1]):
            source[c - first, low:high] = -1
            for o in range(begins[c], begins[c + 1]):
                source[c - first, owner[o]] = o
            top = 1e-300
            for h in range(low, high):
                o, total = source[c - first, h], 1e-100
                for s in range(size):
                    total += (weights[h, asked[c], s] if o < 0 else own_weights[o, s]) * fits[c, s]
                totals[c - first, h] = total
                odds[i, h] *= total
                top = max(top, odds[i, h])
            for h in range(low, high):
                odds[i, h] /= top
            scale += np.log(top)
        likelihood[i] += scale
        for h in range(low, high):
            likelihood[i, h] = np.log(odds[i, h] + 1e-300) + scale
            posterior[i, h] = odds[i, h] * prior[h] + 1e-300
            mass += posterior[i, h]
        for h in range(low, high):
            posterior[i, h] /= mass
            if posterior[i, h] < 1e-4:
                continue
            for c in range(first, first_looks[i + 1]):
                o, share = source[c - first, h], posterior[i, h] / totals[c - first, h]
                for s in range(size):
                    weight = weights[h, asked[c], s] if o < 0 else own_weights[o, s]
                    traits[c, s] += share * weight * fits[c, s]
    return likelihood, posterior, traits


@kernel
def _careful(
    looks: Ints, question: Ints, answer: Ints, care: Floats, floor: Floats, shows: Floats, traits: Floats
) -> Floats:
    careful = np.zeros(len(answer))
    for c in range(len(traits)):
        for r in range(looks[c], looks[c + 1]):
            for s in range(traits.shape[1]):
                if traits[c, s] > 0:
                    shown = shows[question[r], s, answer[r]]
                    careful[r] += traits[c, s] * shown * (care[r] + floor[r]) / (care[r] * shown + floor[r])
    return careful


@kernel
def _fits(
    looks: Ints, question: Ints, answer: Ints, care: Floats, floor: Floats, shows: Floats
) -> tuple[Floats, Floats]:
    fits, scale = np.ones((len(looks) - 1, shows.shape[1])), np.zeros(len(looks) - 1)
    for c in range(len(fits)):
        for r in range(looks[c], looks[c + 1]):
            top = 1e-300
            for s in range(fits.shape[1]):
                fits[c, s] *= care[r] * shows[question[r], s, answer[r]] + floor[r]
                top = max(top, fits[c, s])
            if (r - looks[c]) % 16 == 15 or r == looks[c + 1] - 1:
                for s in range(fits.shape[1]):
                    fits[c, s] /= top
                scale[c] += np.log(top)
    return fits, scale
