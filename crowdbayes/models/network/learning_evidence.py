"""Responses about many items, and what an `ItemModel` makes of them all at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from crowdbayes.compiled import kernel
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.item_model import ItemModel


@dataclass(frozen=True)
class Evidence:
    """One entry a response, sorted by item and question. A *cell* is one item's responses to one question."""

    item: Ints
    question: Ints
    worker: Ints
    answer: Ints

    @classmethod
    def sort(cls, *columns: Any) -> "Evidence":
        order = np.lexsort((columns[1], columns[0]))
        return cls(*(np.asarray(column, np.int64)[order] for column in columns))

    def take(self, rows: Any) -> "Evidence":
        return Evidence(self.item[rows], self.question[rows], self.worker[rows], self.answer[rows])

    @cached_property
    def cells(self) -> Ints:
        """Where each cell begins, then the number of responses."""
        begins = np.diff(self.item, prepend=-1) | np.diff(self.question, prepend=-1)
        return np.append(np.flatnonzero(begins), len(self.item))

    @cached_property
    def first_cells(self) -> Ints:
        """Each item's first cell, then the number of cells."""
        return np.append(np.flatnonzero(np.diff(self.item[self.cells[:-1]], prepend=-1)), len(self.cells) - 1)

    @cached_property
    def items(self) -> Ints:
        return self.item[self.cells[self.first_cells[:-1]]]

    def channel(self, rates: Floats, sizes: Ints) -> tuple[Floats, Floats]:
        """By response, (care, floor): its chance is floor + care * P(a careful worker would give it)."""
        size, own = sizes[self.question], rates[self.worker]
        guess = np.where(size == 2, own.sum(axis=1), np.minimum(own.sum(axis=1), 1))
        return 1 - guess, np.where(size == 2, np.where(self.answer, own[:, 0], own[:, 1]), guess / size)


class Expected(NamedTuple):
    """The E-step."""

    likelihood: Floats
    """Items x H: P(responses | hypothesis), up to a factor for each item."""
    posterior: Floats
    """Items x H, before any allowance for overlap."""
    careful: Floats
    """By response: P(the careful answer was the one given)."""

    def belief(self, evidence: Evidence, model: ItemModel) -> Floats:
        """Items x H: what `Posterior` believes of each."""
        belief = model.prior * self.likelihood ** (np.diff(evidence.first_cells)[:, None] ** -model.overlap)
        return np.asarray(belief / belief.sum(axis=1, keepdims=True))


def expect(
    evidence: Evidence,
    model: ItemModel,
    rates: Floats,
    truth: Ints | None = None,
    traits: Floats | None = None,
) -> Expected:
    """`rates` is workers x (false yes, false no). `truth` is by item code, with -1 where it is not known.

    The expected number of cells with each trait is added to `traits`, (H, M, S), if that is given.
    """
    traits = np.empty((0, 0, 0)) if traits is None else traits
    known = np.full(len(evidence.items), -1) if truth is None else truth[evidence.items]
    responses = evidence.question, evidence.answer, *evidence.channel(rates, model.sizes)
    tables = model.prior, model.traits.weights, model.traits.shows
    return Expected(*_expect(evidence.first_cells, evidence.cells, *responses, *tables, known, traits))


@kernel
def _expect(
    first_cells: Ints, cells: Ints, question: Ints, answer: Ints, care: Floats, floor: Floats,
    prior: Floats, weights: Floats, shows: Floats, known: Ints, traits: Floats,
) -> tuple[Floats, Floats, Floats]:  # fmt: skip
    count, _, size = weights.shape
    likelihood, posterior = np.zeros((len(known), count)), np.zeros((len(known), count))
    careful = np.zeros(len(answer))
    most = np.diff(first_cells).max() if len(known) else 0
    fits, totals = np.empty((most, len(shows), size)), np.empty((most, count))
    for i in range(len(known)):
        low, high = (0, count) if known[i] < 0 else (known[i], known[i] + 1)
        likelihood[i, low:high] = 1
        own = cells[first_cells[i] : first_cells[i + 1] + 1]
        for c in range(len(own) - 1):
            m, top = question[own[c]], 0.0
            _fit_cell(fits[c], shows, m, own[c], own[c + 1], answer, care, floor)
            for h in range(low, high):
                row, total = min(h, len(shows) - 1), 1e-300
                for s in range(size):
                    total += weights[h, m, s] * fits[c, row, s]
                totals[c, h] = total
                likelihood[i, h] *= total
                top = max(top, likelihood[i, h])
            for h in range(low, high):
                likelihood[i, h] /= top
        mass = 0.0
        for h in range(low, high):
            posterior[i, h] = likelihood[i, h] * prior[h] + 1e-300
            mass += posterior[i, h]
        for h in range(low, high):
            posterior[i, h] /= mass
            if posterior[i, h] < 1e-4:
                continue
            row = min(h, len(shows) - 1)
            for c in range(len(own) - 1):
                m = question[own[c]]
                for s in range(size):
                    share = posterior[i, h] * weights[h, m, s] * fits[c, row, s] / totals[c, h]
                    if share > 0:
                        if len(traits):
                            traits[h, m, s] += share
                        for r in range(own[c], own[c + 1]):
                            shown = shows[row, m, s, answer[r]]
                            careful[r] += share * shown * (care[r] + floor[r]) / (care[r] * shown + floor[r])
    return likelihood, posterior, careful


@kernel
def _fit_cell(
    fit: Floats, shows: Floats, m: int, begin: int, end: int, answer: Ints, care: Floats, floor: Floats
) -> None:
    """fit[row, trait] = P(the cell's responses | trait), up to a factor."""
    fit[:] = 1
    for r in range(begin, end):
        for row in range(fit.shape[0]):
            for s in range(fit.shape[1]):
                fit[row, s] *= care[r] * shows[row, m, s, answer[r]] + floor[r]
        if (r - begin) % 16 == 15:
            fit /= fit.max()


@kernel
def fit_cells(
    cells: Ints, question: Ints, answer: Ints, care: Floats, floor: Floats, shows: Floats
) -> Floats:
    """Cells x traits: P(responses | trait), up to a factor, where all hypotheses share their `shows`."""
    fits = np.empty((len(cells) - 1, 1, shows.shape[2]))
    for c in range(len(fits)):
        _fit_cell(fits[c], shows, question[cells[c]], cells[c], cells[c + 1], answer, care, floor)
        fits[c] /= fits[c].max()
    return fits[:, 0]
