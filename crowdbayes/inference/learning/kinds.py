"""Kinds among the items that fit no candidate: a row of the key with wrong cells, or one that it lacks."""

import math
from typing import NamedTuple

import numpy as np

from crowdbayes.inference.learning.e_step import CodedResponses
from crowdbayes.inference.learning.learner import USUAL_DEPARTURE
from crowdbayes.inference.learning.lesson import Lesson
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.traits import contrary

MOST_ITEMS, FEWEST_ITEMS = 400, 3
#: In a row that has mistakes, the share of the cells that are wrong.
MISTYPED = 0.1
CLEAR = 5


class Cluster(NamedTuple):
    items: Ints
    """Positions in `evidence.items`."""
    logs: Floats
    """Questions x options: the log likelihood of the items' responses, if they all show that option."""


def unlisted_kinds(lesson: Lesson, most: int = MOST_ITEMS) -> list[Cluster]:
    """Their `logs` are by position in `lesson.questions`."""
    strays = np.flatnonzero((lesson.belief[:, -1] > 0.5) & (lesson.known < 0))
    if len(strays) < FEWEST_ITEMS:
        return []
    return _kinds(lesson.local, by_option(lesson), strays, lesson.first.means[:-1].mean(axis=0), most)


def sort_the_unlisted(lesson: Lesson) -> None:
    """Give a kind to the candidate whose row it is, but for some wrong cells.

    EM cannot get there a cell at a time, since the row of the unlisted soon fits such items better.
    """
    if not (found := unlisted_kinds(lesson)):
        return
    rows, plain, leader = lesson.model.means[:-1], by_option(lesson), lesson.belief.argmax(axis=1)
    mistyped = (1 - MISTYPED) * rows + MISTYPED * contrary(rows, lesson.first.sizes)
    for kind in found:
        nearest = int(_row_evidence(kind.logs, mistyped).argmax())
        own = _gathered(lesson.local, plain, np.flatnonzero(leader == nearest), kind.logs.shape)
        together, alone = _row_evidence(np.stack([own.logs + kind.logs, own.logs]), mistyped[nearest])
        odds = np.log(len(kind.items) / (len(own.items) + 1) / len(rows))  # A mistyped row fits few items.
        if together - alone + odds > _row_evidence(kind.logs, rows.mean(axis=0)):
            lesson.belief[kind.items] = np.arange(len(rows) + 1) == nearest


def by_option(lesson: Lesson) -> Floats:
    """Looks x options: each look's log likelihood, if its item's kind has that option."""
    sizes, width = lesson.learner.sizes[lesson.evidence.asked, None], lesson.learner.shows.shape[3]
    fits = lesson.fits(lesson.evidence)[:, -width:] * (np.arange(width) < sizes)
    others = (fits.sum(axis=1, keepdims=True) - fits) / (sizes - 1)
    return np.asarray(np.log(fits + max(lesson.cells.departure, USUAL_DEPARTURE) * (others - fits) + 1e-100))


def _gathered(evidence: CodedResponses, plain: Floats, items: Ints, shape: tuple[int, ...]) -> Cluster:
    looks, logs = np.isin(evidence.about, items), np.zeros(shape)
    np.add.at(logs, evidence.asked[looks], plain[looks])
    return Cluster(items, logs)


def _kinds(evidence: CodedResponses, plain: Floats, items: Ints, usual: Floats, most: int) -> list[Cluster]:
    """The groups that are alike among the `most` best known of these items, largest first.

    `usual` has each option's share of all rows.

    Each item in turn joins the group that predicts it best, or starts one (a Chinese restaurant process).
    """
    items = items[np.argsort(-np.diff(evidence.first_looks)[items], kind="stable")][:most]
    asked = np.unique(evidence.asked[np.isin(evidence.about, items)])
    chances = np.tile(usual[asked], (min(len(items), MOST_ITEMS // 8) + 1, 1, 1))
    sizes, members = np.zeros(len(chances)), np.full(len(items), -1)
    for turn, item in enumerate(items):
        looks = slice(*evidence.first_looks[item : item + 2])
        place, begun = asked.searchsorted(evidence.asked[looks]), np.count_nonzero(sizes)
        joint = chances[: begun + 1, place] * np.exp(plain[looks])
        total = joint.sum(axis=2)
        group = int(np.argmax(np.log(total).sum(axis=1) + np.log(sizes[: begun + 1].clip(min=1))))
        if group < len(chances) - 1:
            chances[group, place], members[turn] = joint[group] / total[group, :, None], group
            sizes[group] += 1
    large = [group for group in np.argsort(-sizes, kind="stable") if sizes[group] >= FEWEST_ITEMS]
    found = [_gathered(evidence, plain, items[members == group], usual.shape) for group in large]
    return [kind for kind in found if _likeness(evidence, plain, kind, items, usual) > CLEAR]


def _likeness(evidence: CodedResponses, plain: Floats, kind: Cluster, among: Ints, usual: Floats) -> float:
    """The log evidence that the items are one kind, and not a chance likeness picked from `among` more."""
    own, others = (
        np.isin(evidence.about, kind.items),
        np.isin(evidence.about, np.setdiff1d(among, kind.items)),
    )
    shown, chances = np.exp(plain[others]) * usual[evidence.asked[others]] + 1e-300, FEWEST_ITEMS * usual
    np.add.at(chances, evidence.asked[others], shown / shown.sum(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    apart = _row_evidence(plain[own], chances[evidence.asked[own]])
    return float(_row_evidence(kind.logs, chances) - apart - math.log(math.comb(len(among), len(kind.items))))


def _row_evidence(logs: Floats, chances: Floats) -> Floats:
    """The log marginal likelihood of a kind whose options were drawn with these ... x questions x options."""
    top = logs.max(axis=-1)
    return np.asarray(
        (np.log((chances * np.exp(logs - top[..., None])).sum(axis=-1) + 1e-300) + top).sum(axis=-1)
    )
