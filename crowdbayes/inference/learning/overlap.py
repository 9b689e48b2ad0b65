"""How far errors on different questions go together.

A worker who misreads an item gets several questions wrong at once, and near-synonyms repeat each other. The
product of the questions' likelihoods then overstates the evidence. As with any composite likelihood, the
remedy is to divide its logarithm by the dispersion: the variance that the log likelihood ratios between
candidates really have, over the variance that independence predicts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from crowdbayes.inference.learning.e_step import CodedResponses, Expected, expect, tempered
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.item_model import ItemModel

MOST_LOOKS = 60_000
MOST_RIVALS = 32
MOST_OVERLAP = 0.6
HARD_ITEMS, PROBE, CLEARLY_SEEN = 0.63, 0.25, 0.05
"""Errors that make an item look like another candidate hardly show in the dispersion, and they abound where
items are hard to tell apart. So a clear overlap moves towards `HARD_ITEMS` with the doubt that the items
leave at an overlap of `PROBE`. The values were set on the CUB birds."""


def _scatter(
    evidence: CodedResponses, model: ItemModel, rates: Floats, leaders: Ints
) -> Iterator[tuple[float, ...]]:
    """For a sample of items: the number of questions, and the observed and the predicted variance."""
    firsts = evidence.take(evidence.looks[:-1])
    care, floor = firsts.channel(rates, model.sizes)
    count, _, width = model.means.shape
    rivals = np.arange(0, count - 1, 1 + count // MOST_RIVALS)
    for i in range(0, len(leaders), 1 + len(care) // MOST_LOOKS):
        rows = slice(*evidence.first_looks[i : i + 2])
        question, given = firsts.question[rows], firsts.answer[rows, None] == np.arange(width)
        sizes = model.sizes[question, None]
        others = (1 - care[rows] - floor[rows])[:, None] / (sizes - 1) * (np.arange(width) < sizes)
        means = model.means[np.append(leaders[i], rivals)[:, None], question]
        chances = care[rows, None] * means + np.where(given, floor[rows, None], others)
        ratios = np.log(chances[1:] + 1e-12) - np.log(chances[0] + 1e-12)
        ratios -= (ratios * chances[0]).sum(axis=2, keepdims=True)
        yield len(question), (ratios[:, given].sum(axis=1) ** 2).sum(), (ratios**2 * chances[0]).sum()


def overlap(judged: Sequence[tuple[CodedResponses, ItemModel, Expected]], rates: Floats) -> float:
    """The g for which the dispersion is questions ** g, from items that these models have judged.

    A standard error is taken off, so that chance alone gives 0.
    """
    scatters = [
        row
        for evidence, model, expected in judged
        for row in _scatter(evidence, model, rates, expected.posterior.argmax(axis=1))
    ]
    questions, observed, predicted = np.array(scatters).reshape(-1, 3).T
    if not predicted.sum() > 0 or questions.max() < 2:
        return 0.0
    error = np.linalg.norm(observed - predicted * observed.sum() / predicted.sum())
    powers = np.linspace(0, MOST_OVERLAP, 61)
    seen = float(np.interp(observed.sum() - error, questions ** powers[:, None] @ predicted, powers))
    if not seen:
        return 0.0
    beliefs = [
        tempered(expect(part, model, rates).likelihood, part, replace(model, overlap=PROBE))
        for part, model, _ in judged
    ]
    doubt = 1 - float(np.concatenate(beliefs).max(axis=1).mean())
    return seen + max(HARD_ITEMS - seen, 0) * doubt**2 * min(seen / CLEARLY_SEEN, 1)
