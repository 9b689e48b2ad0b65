"""The many ways to write who won."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.tables.ids import Coded, Floats, Integers, Mask, encode, locate, text, tidy
from crowdbayes.tables.spelling import NO, YES, as_numbers, fold, listed, refuse_rows
from crowdbayes.tables.synonyms import plain, words

# An outcome is twice the left item's share of the win.
RIGHT, TIE, LEFT, UNKNOWN = 0, 1, 2, -1
SHARES = np.array([0.0, 0.5, 1.0])

_TIES = words(
    "tie ties tied draw draws equal same both neither tiebothbad bothbad bothgood nopreference na nan"
)
_WORDS = {
    **dict.fromkeys(words("left l modela a first"), LEFT),
    **dict.fromkeys(words("right r modelb b second"), RIGHT),
    **dict.fromkeys(_TIES, TIE),
}
_AMBIGUOUS = {"0", "1", "2", "-1", "0.5", "0,5", "true", "false"}


class UnknownWinners(InputError):
    """Some `words` in the column of winners name no item and no side."""

    def __init__(self, message: str, words: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.words = list(words)


def outcomes(given: dict[str, pd.Series], raw: Coded, left: Coded, right: Coded, keep: Mask) -> Integers:
    """Each row's outcome, from the winner's id, a word for its side, or the name of its column."""
    column, names = given["winner"], (given["left"].name, given["right"].name)
    tidied = tidy(Coded(np.arange(len(raw.ids)), raw.ids))
    item = _items(tidied.ids, left.ids)
    won = raw.mapped(tidied.mapped(item, -2), -2)
    outcome: Integers = (
        (won == left.codes) * np.int8(3) + (won == right.codes) + (won == -2) * np.int8(2) - np.int8(1)
    )
    unknown = (outcome == UNKNOWN) & keep
    if not unknown.any():
        return outcome
    winner = Coded(raw.mapped(tidied.codes), tidied.ids)
    known = {**side_words(winner.ids, left.ids), plain(names[0]): LEFT, plain(names[1]): RIGHT}
    meaning = np.array([known.get(plain(word), UNKNOWN) for word in winner.ids], np.int8)
    codes = [word for word, means in zip(fold(winner.ids), meaning, strict=True) if means == UNKNOWN]
    if codes and set(codes) <= _AMBIGUOUS:
        raise UnknownWinners(
            f"the winners in column {column.name!r} are coded {listed(codes)}, which could mean either side:"
            " write the winner's id or left, right and tie, or call the column left_won if 1 means left",
            codes,
        )
    if not codes and not (item[meaning != TIE] >= 0).all():
        # Every cell is a word for a side, so "a" is the left one even if some item is called "a".
        return np.where(
            (outcome >= 0) & winner.mapped(meaning == TIE, False), outcome, winner.mapped(meaning, TIE)
        )
    meaning[item >= 0] = UNKNOWN
    outcome = np.where(unknown, winner.mapped(meaning), outcome)
    unknown = (outcome == UNKNOWN) & keep
    try:
        refuse_rows(column, unknown, "is neither of the row's items, nor left, right or tie")
    except InputError as error:
        raise UnknownWinners(str(error), text(winner.where(unknown).ids)) from None
    return outcome


def side_words(winners: pd.Index, items: pd.Index) -> dict[str, int]:
    """What each word for a side means, with "Poem 1" and "Poem 2" or the like if those are not items."""
    said = sorted({plain(word) for word in winners[:20]} - set(_TIES))
    if len(said) != 2 or (locate(winners, items) >= 0).any():
        return _WORDS
    one, two = said
    numbered = one[:-1].isalpha() and one[:-1] == two[:-1] and one[-1] + two[-1] in ("12", "ab")
    return {**_WORDS, one: LEFT, two: RIGHT} if numbered else _WORDS


def from_ticks(frame: pd.DataFrame) -> pd.DataFrame:
    """A `winner` column in place of `winner_model_a`, `winner_model_b` and `winner_tie`, as arenas write."""
    names = {plain(name): name for name in frame.columns}
    if "winner" in names or not {"winnermodela", "winnermodelb"} <= names.keys():
        return frame
    left, right = (from_left_won(frame[names[key]])[0] == LEFT for key in ("winnermodela", "winnermodelb"))
    side = pd.Categorical.from_codes(1 + left.astype(int) - right, ["model_b", "tie", "model_a"])
    return frame.assign(winner=side)


def from_left_won(column: pd.Series) -> tuple[Integers, Floats]:
    """Outcomes, and the share that each stands for, from the left item's share: yes, no, 0 to 1, or empty."""
    won = encode(column)
    known = {**dict.fromkeys(YES, 1.0), **dict.fromkeys(NO, 0.0), "tie": 0.5}
    share = np.array([known.get(*said) for said in zip(fold(won.ids), as_numbers(won.ids), strict=True)])
    refuse_rows(column, won.mapped(~((share >= 0) & (share <= 1)), False), "is not a share from 0 to 1")
    outcome, shares = pd.factorize(np.r_[SHARES, np.sort(share)])
    return won.mapped(outcome[len(SHARES) :][share.argsort().argsort()], TIE), shares


def _items(winners: pd.Index, items: pd.Index) -> Integers:
    """The item that each winner names: as written, or else in another letter case if only one item fits."""
    item = locate(winners, items)
    if (absent := item < 0).any():
        folded = pd.Series(np.arange(len(items)), fold(items))
        item[absent] = folded[~folded.index.duplicated(keep=False)].reindex(
            fold(winners[absent]), fill_value=-1
        )
    return item
