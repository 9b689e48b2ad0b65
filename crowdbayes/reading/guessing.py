"""Which kind of vote a table holds."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from crowdbayes.models.labels.votes import Labels
from crowdbayes.models.preferences.winners import side_words
from crowdbayes.models.similarities.votes import ALIKE, UNLIKE
from crowdbayes.tables.columns import Columns, find
from crowdbayes.tables.ids import distinct, encode, locate, text
from crowdbayes.tables.spelling import NOT_AVAILABLE, as_numbers, fold
from crowdbayes.tables.synonyms import RATING_NAMES, SIMILARITY_NAMES, WINNER_NAMES, plain

MOST_NUMBERED_CLASSES = 10


def layout(frame: pd.DataFrame, columns: Columns, notes: list[str]) -> str:
    """The kind that the columns point to, with "labels" standing for ratings too."""
    found = find(frame.columns, ["left", "right", "left_won", "winner", "loser", "similar"], columns)
    if "left" in found and "right" in found:
        outcome = found.get("similar", found.get("winner"))
        if outcome is None and "left_won" not in found:
            return "labels" if plain(found["left"]) == "a" else "preferences"
        if "left_won" not in found and _says_class(frame, found["left"], found["right"], outcome, columns):
            return "labels"
        if "left_won" in found or not _says_alike(frame, found["left"], found["right"], outcome):
            return "preferences"
        if plain(outcome) not in SIMILARITY_NAMES:
            notes.append(f"Read {outcome!r} as similar (1) or not (0); pass kind or --kind if it means more.")
        return "similarities"
    if "winner" in found and "loser" in found:
        return "preferences"
    found = find(frame.columns, ["question", "task", "worker", "answer"], columns)
    if len(found) == 4:
        task, question = frame[found["task"]], frame[found["question"]]
        if any(_vary_apart(task.iloc[:rows], question.iloc[:rows]) for rows in (100_000, None)):
            return "responses"
        if len(distinct(question).ids) == 1:  # else each task has its own question: its text
            return "responses"
    return "labels"


def _vary_apart(tasks: pd.Series, questions: pd.Series) -> bool:
    task, question = distinct(tasks), distinct(questions)
    cells = pd.unique(task.codes.astype(np.int64) * (len(question.ids) + 1) + question.codes)
    return len(cells) > len(task.ids)


def _says_class(
    frame: pd.DataFrame, left: Hashable, right: Hashable, outcome: Hashable, columns: Columns
) -> bool:
    """Whether the pair is only what a task shows, as two sentences are when the label is "entails"."""
    named = plain(outcome) in (*WINNER_NAMES, *SIMILARITY_NAMES) or "left" in columns or plain(left) == "left"
    if named or frame.empty or not find(frame.columns, ["task"], columns):
        return False
    if plain(left) == "a" and not find(frame.columns, ["worker"], columns):
        return True  # a wide table, whose workers are A and B
    said, first, second = (encode(frame[name].iloc[:1000]).ids for name in (outcome, left, right))
    shown = first.astype(object).append(second.astype(object))
    sides = {*side_words(said, shown), plain(left), plain(right), *map(plain, ALIKE | UNLIKE)}
    return len(said) > 0 and all(locate(said, shown) < 0) and not {plain(word) for word in said} & sides


def _says_alike(frame: pd.DataFrame, left: Hashable, right: Hashable, outcome: Hashable) -> bool:
    if plain(outcome) in SIMILARITY_NAMES:
        return True
    if plain(outcome) in WINNER_NAMES or plain(left).startswith(("model", "system", "player", "team")):
        return False
    head = frame.iloc[:1000]
    said = set(fold(encode(head[outcome]).ids))
    if not said or not said <= ALIKE | UNLIKE:
        return False
    winner, first, second = (text(pd.Index(head[name].astype(object))) for name in (outcome, left, right))
    return not ((winner == first) | (winner == second))[encode(head[outcome]).codes >= 0].all()


def numeric_kind(label: pd.Series) -> str | None:
    """ "ratings" or "labels" for a column of numbers if its name or values settle it, else None."""
    if (
        len(label) > 2000
        and len(head := encode(label.iloc[:: len(label) // 1000]).ids)
        and np.isnan(as_numbers(head)).all()
    ):
        return "text"
    values = encode(label).ids
    values = values[[word not in NOT_AVAILABLE for word in fold(values)]] if len(values) < 10_000 else values
    number = as_numbers(values)
    number = number[np.isfinite(number)]
    rated = plain(label.name).endswith(tuple(RATING_NAMES))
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
