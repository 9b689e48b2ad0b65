"""Kinds among the items that fit no candidate: a row of the key with wrong cells, or one that it lacks."""

from typing import NamedTuple

import numpy as np

from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.learning.evidence import Evidence

MOST_ITEMS, FEWEST_ITEMS = 400, 3
#: In a row that has mistakes, the share of the cells that are wrong.
MISTYPED = 0.1


class Kind(NamedTuple):
    items: Ints
    """Positions in `evidence.items`."""
    logs: Floats
    """Questions x options: the log likelihood of the items' responses, if they all show that option."""


def gathered(evidence: Evidence, plain: Floats, items: Ints, shape: tuple[int, ...]) -> Kind:
    """`plain` is looks x options: each look's log likelihood, if its item's kind has that option."""
    looks, logs = np.isin(evidence.about, items), np.zeros(shape)
    np.add.at(logs, evidence.asked[looks], plain[looks])
    return Kind(items, logs)


def kinds(evidence: Evidence, plain: Floats, items: Ints, usual: Floats, most: int) -> list[Kind]:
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
    return [gathered(evidence, plain, items[members == group], usual.shape) for group in large]


def row_evidence(logs: Floats, chances: Floats) -> Floats:
    """The log marginal likelihood of a kind whose options were drawn with these ... x questions x options."""
    top = logs.max(axis=-1)
    return np.asarray(
        (np.log((chances * np.exp(logs - top[..., None])).sum(axis=-1) + 1e-300) + top).sum(axis=-1)
    )
