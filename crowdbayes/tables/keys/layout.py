"""From a key as it is laid out, wide or long, to a row for each candidate."""

from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.tables.files import read_frame
from crowdbayes.tables.ids import text
from crowdbayes.tables.keys.cells import Cells, Form
from crowdbayes.tables.keys.priors import is_prior
from crowdbayes.tables.spelling import as_numbers, listed
from crowdbayes.tables.synonyms import SYNONYMS, plain


def by_candidate(source: Any, sheet: str | None, notes: list[str]) -> pd.DataFrame:
    """The cells as they were typed, indexed by candidate."""
    indexed = isinstance(source, pd.DataFrame) and not isinstance(source.index, pd.RangeIndex)
    if indexed and _names_in_a_column(source):  # as when some rows were filtered out
        notes.append("The index holds only numbers, so the candidates' names were taken from a column.")
        indexed = False
    frame = source if indexed else read_frame(source, sheet, notes)
    if not indexed and len(frame.columns):
        frame = _indexed(frame)
    if frame.empty:
        raise InputError("the key needs a row for each candidate and a column for each question")
    if _is_long(frame):
        frame = _widen(frame)
    for what, names in (("candidate", frame.index), ("question", frame.columns)):
        if (text(names) == "").any() or names.hasnans:
            raise InputError(f"a {what} has no name")
        if names.has_duplicates:
            raise InputError(f"the key repeats the {what} {listed(names[names.duplicated()].unique())}")
    return frame


def is_by_candidate(frame: pd.DataFrame) -> bool:
    """Whether a frame's index names the candidates, if only by number, and its columns the questions."""
    return not (_names_in_a_column(frame) or (_is_long(frame) and frame.index.has_duplicates))


def _names_in_a_column(frame: pd.DataFrame) -> bool:
    if frame.empty or frame.index.dtype.kind not in "iu" or frame.index.name is not None:
        return False
    return bool(_named(frame) or (Cells.of(frame.iloc[:, :1]).form == Form.TEXT).mean() > 0.5)


def _named(frame: pd.DataFrame) -> list[int]:
    return [j for j, name in enumerate(frame.columns.tolist()) if plain(name) in ("candidate", "candidates")]


def _indexed(frame: pd.DataFrame) -> pd.DataFrame:
    named = _named(frame)
    place = named[0] if named else 0
    if not named and is_prior(frame.columns[0]):
        raise InputError("the first column must name the candidates, and it holds priors")
    names = pd.Index(frame.iloc[:, place].tolist())
    if not named and len(names) and ((number := as_numbers(names)) <= 1).all() and (number % 1).any():
        raise InputError("the first column must name the candidates, and it holds probabilities")
    return frame.iloc[:, np.arange(frame.shape[1]) != place].set_axis(names)


def _is_long(frame: pd.DataFrame) -> bool:
    return frame.shape[1] == 2 and plain(frame.columns[0]) in SYNONYMS["question"]


def _widen(long: pd.DataFrame) -> pd.DataFrame:
    cells = (
        long.iloc[:, 1]
        .astype(object)
        .set_axis(pd.MultiIndex.from_arrays([long.index, long.iloc[:, 0].tolist()]))
    )
    if cells.index.has_duplicates:
        raise InputError(f"the key repeats {listed(cells.index[cells.index.duplicated()])}")
    return cells.unstack(fill_value=0).reindex(index=cells.index.unique(0), columns=cells.index.unique(1))
