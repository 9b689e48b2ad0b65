"""Whether the labels on single items are classes or ratings, and which of them mean no vote."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from crowdbayes.models.labels.votes import Labels
from crowdbayes.reading.guessing import names
from crowdbayes.reading.guessing.facts import alphas
from crowdbayes.tables.ids import text
from crowdbayes.tables.spelling import NO_NUMBER, NOT_AVAILABLE, as_numbers, fold
from crowdbayes.tables.synonyms import RATING_NAMES, plain

MOST_NUMBERED_CLASSES = 10
_SENTINELS = (-9, -99, -999, -9999, 99, 999, 9999)


def missing(values: pd.Index, wide: bool) -> list[str]:
    """The values that mean no vote. Among words, "None" and "NA" may well be classes, and "null" is not."""
    if len(values) > 10_000:
        return []
    number, said = as_numbers(values), np.array(fold(values), object)
    marked = np.isin(said, list(NO_NUMBER))
    if marked.all() or not np.isnan(number[~marked]).any():
        far = np.isin(number, _SENTINELS)
        rest = abs(number[~far & ~marked])
        marked |= far & (len(rest) > 1 and rest.max() < min(11, abs(number[far]).min(initial=11) - 1))
    else:
        marked = np.isin(said, list(NOT_AVAILABLE - (set() if wide else {"na"})))
    return sorted(text(values[marked & (said != "")]))


def numeric_kind(values: pd.Index, name: Hashable) -> str | None:
    """ "ratings" or "labels" for numbers if their name or values settle it, "text" for words, else None."""
    if len(values) > 2000 and np.isnan(as_numbers(values[:: len(values) // 1000])).all():
        return "text"
    number = as_numbers(values)
    number = number[np.isfinite(number)]
    rated = plain(name).endswith(tuple(RATING_NAMES)) or names.mentions(name, RATING_NAMES)
    if rated and len(number) < len(values) and text(values).str.fullmatch(r"[-\d.,]+").all():
        return "ratings"  # whose reader names the cell that it cannot take
    spelled = text(values[:1000])
    padded = spelled.str.match(r"0\d").any() and spelled.str.len().nunique() == 1  # codes such as 01 to 40
    if values.dtype.kind == "b" or padded or len(number) <= 0.7 * len(values):
        return "text"
    if (number % 1 != 0).any() or (len(number) > 2 and rated):
        return "ratings"
    return "labels" if len(number) <= MOST_NUMBERED_CLASSES else None


def look_like_ratings(votes: Labels) -> bool:
    """Whether workers seldom give the same number, and either give close ones or favour round ones.

    When errors fall on classes at random, the correlation of two votes on an item equals Cohen's kappa.
    """
    pair = np.flatnonzero(votes.task[1:] == votes.task[:-1])[:1_000_000]
    first, second = votes.label[pair], votes.label[pair + 1]
    share = np.bincount(votes.label, minlength=votes.n_classes) / len(votes)
    # A scale often has one crowded value, such as 0 for "none at all", on which everyone agrees.
    telling = (first != share.argmax()) | (second != share.argmax())
    if telling.sum() < 2 or (first == second)[telling].mean() > 0.4:
        return False
    kappa = 1 - (first != second).mean() / (1 - (share**2).sum())
    value = np.nan_to_num(as_numbers(votes.classes))
    variance = value[np.concatenate([first, second])].var()
    correlation = 1 - ((value[first] - value[second]) ** 2).mean() / (2 * variance) if variance else 0.0
    rounded = share[(value % 5 == 0) & (value != 0)].sum() > 0.6 * share[value != 0].sum()
    return bool(
        correlation - kappa > 0.02 + 2 / np.sqrt(len(pair)) or (rounded and np.abs(value).max() <= 100)
    )


def is_the_majority(votes: Labels) -> bool:
    """Whether the gold is on every task and never departs from the votes, though they often disagree."""
    backing = np.bincount(votes.task, votes.label == votes.gold[votes.task]) / np.bincount(votes.task)
    if (votes.gold < 0).any() or (backing < 1).sum() < 10:
        return False
    most = pd.DataFrame({"task": votes.task, "label": votes.label}).value_counts().groupby("task").max()
    share = most.to_numpy() / np.bincount(votes.task)
    return bool((backing == share)[share > 0.5].all())


def miss_narrowly(votes: Labels) -> bool:
    """Whether the votes that differ are neighbours on a scale, as those on unordered classes are not."""
    value = as_numbers(votes.classes)
    nominal, interval = alphas(votes.task, votes.label, value[votes.label])
    return votes.n_classes > 3 and not np.isnan(interval) and 1 - interval < 0.7 * (1 - nominal)
