"""The chance that a candidate's items are really of another kind, which resembles it on the cells checked.

Like items get like questions, so such a kind would fool every one of them. And where it has been seen to
differ, it is easily taken for a slip in the key. Each doubt becomes a hypothesis of its own, counted as
"none of these": questions are then asked to dispel it, and items stay undecided while it stands.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from crowdbayes.inference.learning.kinds import FEWEST_ITEMS, MISTYPED, by_option
from crowdbayes.inference.learning.learner import UNLISTED_WITH_KEY
from crowdbayes.inference.learning.lesson import Lesson
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.item_model import ItemModel
from crowdbayes.models.network.traits import Traits

#: A cell rules out the options to which it gives less than this.
RULED_OUT = 0.1
#: The shares of a candidate's items that a lookalike, or a wrong cell, may account for.
SHARES = np.array([1, 0.6, 0.3])
ITEMS_AT_STAKE, MOST_LOOKALIKES = 8, 20
#: Only a person can tell for certain whether a row is mistyped or another is missing.
LEAST_DOUBT, MOST_DOUBT = 0.002, 0.9


class Lookalike(NamedTuple):
    candidate: int
    chance: float
    share: float
    """Of the candidate's items, if it exists."""
    weights: Floats
    """Questions x traits."""


def lookalikes(lesson: Lesson, skipped: Ints) -> list[Lookalike]:
    """The most doubt first. `skipped` has a row of (item, question) for each skip."""
    learner, evidence, leader = lesson.learner, lesson.evidence, lesson.belief.argmax(axis=1)
    key, traits, fits = learner.start.model.means, lesson.rates.model.traits, np.exp(by_option(lesson))
    items, settled = (np.bincount(k[k >= 0], minlength=len(key))[:-1] for k in (leader, lesson.known))
    skipped = skipped[np.isin(skipped[:, 0], evidence.items)]
    skipper, found = leader[evidence.items.searchsorted(skipped[:, 0])], []
    for k in np.flatnonzero(items >= FEWEST_ITEMS):
        looks = leader[evidence.about] == k
        asked = evidence.asked[looks]
        # What nobody can answer about these items tells no kind from another.
        skips, answers = (np.bincount(m, minlength=key.shape[1]) for m in (skipped[skipper == k, 1], asked))
        other = key[-1] * (key[k] < RULED_OUT) * (skips <= 2 * answers + 1)[:, None]
        slips = 1 - lesson.cells.prior[lesson.cells.group[k], 0]
        evidence_for, differs = _differences(key[k], other, slips, asked, fits[looks], answers / items[k])
        # A candidate with many items is likelier to stand for two. And while no difference has been seen,
        # a few questions check them all, so each item at stake adds to the reason to ask.
        weight = min(items[k] / items.mean(), 2) if evidence_for.max() > 1 else items[k] / ITEMS_AT_STAKE
        odds = evidence_for * weight * (1 - SHARES) ** settled[k] / len(SHARES)
        odds *= learner.unlisted / UNLISTED_WITH_KEY
        if odds @ SHARES > LEAST_DOUBT:
            shown = (traits.weights[k, :, None] @ traits.shows[0])[:, 0] * other + 1e-9 * other
            unlike = traits.plainly((shown / (shown.sum(axis=1, keepdims=True) + 1e-300))[None])[0]
            differs = np.average(differs, axis=0, weights=odds * SHARES)[:, None]
            weights = (1 - differs) * traits.weights[k] + differs * unlike
            chance, share = min(odds.sum() / (1 + odds.sum()), MOST_DOUBT), odds @ SHARES / odds.sum()
            found.append(Lookalike(int(k), float(chance), float(share), weights))
    return sorted(found, key=lambda one: -one.chance * one.share * items[one.candidate])[:MOST_LOOKALIKES]


def _differences(
    row: Floats, other: Floats, slips: Floats, asked: Ints, fits: Floats, covered: Floats
) -> tuple[Floats, Floats]:
    """For each of `SHARES`: the Bayes factor for a lookalike, and by question the chance that it differs.

    `other` has a new row's chances of the options that `row` rules out, and `slips` those of a wrong cell.
    """
    apart = other.sum(axis=1)
    unlike = (other[asked] * fits).sum(axis=1) / (apart[asked] + 1e-300) / (row[asked] * fits).sum(axis=1)
    logs = np.array(
        [np.bincount(asked, np.log(1 + 1e-9 + share * (unlike - 1)), len(row)) for share in SHARES]
    )
    # The few items that were asked a question may not be like the rest, so they clear a cell only in part.
    logs = np.maximum(logs, np.sqrt(covered) * logs)
    likelihood = np.exp(logs - np.max(logs, axis=0).clip(min=50) + 50)
    ratio = likelihood / (1 - slips + slips * likelihood.mean(axis=0))
    # Slips come together, so only the first in a row is a great surprise.
    ratio = np.where(np.arange(len(row)) == ratio.max(axis=0).argmax(), ratio, ratio.clip(max=1 / MISTYPED))
    fit = 1 - apart + apart * ratio + 1e-300
    differs = apart * ratio / fit
    some = -np.expm1(np.log1p(-differs.clip(max=1 - 1e-12)).sum(axis=1)) + 1e-300  # or it is the same row
    return some * np.exp(np.log(fit).sum(axis=1).clip(max=50)), np.minimum(differs / some[:, None], 1)


def with_lookalikes(model: ItemModel, found: list[Lookalike]) -> ItemModel:
    """With a last hypothesis for each, which takes its share from its candidate."""
    if not found:
        return model
    candidates = [one.candidate for one in found]
    prior = np.append(model.prior, model.prior[candidates] * [one.chance * one.share for one in found])
    prior[candidates] -= prior[len(model.prior) :]
    weights = np.concatenate([model.traits.weights, [one.weights for one in found]])
    return replace(model, prior=prior, traits=Traits(weights, model.traits.shows))
