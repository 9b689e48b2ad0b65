"""Keys: tables of candidates by questions."""

from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.tables.files import blame, read_frame
from crowdbayes.tables.ids import distinct, text
from crowdbayes.tables.spelling import NO, YES, as_numbers, brief, fold, listed
from crowdbayes.tables.synonyms import SYNONYMS, plain

_MARKS = {**dict.fromkeys([*YES, "x", "+", "✓", "✔"], 1.0), **dict.fromkeys([*NO, "-"], 0.0)}


def read_key(source: Any, sheet: str | None = None) -> pd.DataFrame:
    """P(yes | candidate), with a row for each candidate and a column for each question, in the file's order.

    The first column names the candidates. A cell is a probability, a percentage such as 80%, yes or no, or a
    mark such as x. Empty cells mean no in a key that never writes one. A long table of candidate, question
    and value is read too.
    """
    with blame(source):
        indexed = isinstance(source, pd.DataFrame) and not isinstance(source.index, pd.RangeIndex)
        frame = source if indexed else read_frame(source, sheet)
        if not indexed and len(frame.columns):
            frame = _by_candidate(frame)
        if frame.empty:
            raise InputError("the key needs a row for each candidate and a column for each question")
        if frame.shape[1] == 2 and plain(frame.columns[0]) in SYNONYMS["question"]:
            frame = _widen(frame)
        for what, names in (("candidate", frame.index), ("question", frame.columns)):
            if (text(names) == "").any() or names.hasnans:
                raise InputError(f"a {what} has no name")
            if names.has_duplicates:
                raise InputError(f"the key repeats the {what} {listed(names[names.duplicated()].unique())}")
        return pd.DataFrame(_probabilities(frame), frame.index, frame.columns)


def _by_candidate(frame: pd.DataFrame) -> pd.DataFrame:
    named = [j for j, name in enumerate(frame.columns) if plain(name) in ("candidate", "candidates")]
    place = named[0] if named else 0
    names = pd.Index(frame.iloc[:, place].tolist())
    if not named and len(names) and ((number := as_numbers(names)) <= 1).all() and (number % 1).any():
        raise InputError("the first column must name the candidates, and it holds probabilities")
    return frame.iloc[:, np.arange(frame.shape[1]) != place].set_axis(names)


def _widen(long: pd.DataFrame) -> pd.DataFrame:
    cells = (
        long.iloc[:, 1]
        .astype(object)
        .set_axis(pd.MultiIndex.from_arrays([long.index, long.iloc[:, 0].tolist()]))
    )
    if cells.index.has_duplicates:
        raise InputError(f"the key repeats {listed(cells.index[cells.index.duplicated()])}")
    return cells.unstack(fill_value=0).reindex(index=cells.index.unique(0), columns=cells.index.unique(1))


def _probabilities(frame: pd.DataFrame) -> Any:
    cells = distinct(pd.concat([column for _, column in frame.items()], ignore_index=True).rename("key"))
    value = as_numbers(cells.ids)
    odd = np.flatnonzero(np.isnan(value))
    spelled = fold(cells.ids[odd])
    percent = (
        as_numbers(pd.Index([word[:-1] if word.endswith("%") else "" for word in spelled], dtype=object))
        / 100
    )
    value[odd] = [_MARKS.get(word, share) for word, share in zip(spelled, percent, strict=True)]
    blank = np.nan if (value == 0).any() else 0.0
    value[odd[[not word for word in spelled]]] = blank
    table = cells.mapped(value, blank).reshape(frame.shape[::-1]).T
    if len(bad := np.argwhere(~((table >= 0) & (table <= 1)))):
        row, column = bad[0]
        raise InputError(
            f"candidate {brief(frame.index[row])}, question {brief(frame.columns[column])}:"
            f" {brief(frame.iat[row, column])} is not a probability from 0 to 1, a percentage, yes or no"
        )
    return table
