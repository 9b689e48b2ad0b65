"""From a table of any shape to one with a row for each vote."""

import re
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading.cells import Cells
from crowdbayes.reading.selectors import SLOT, matching, own
from crowdbayes.tables.files import limits
from crowdbayes.tables.ids import Integers, distinct
from crowdbayes.tables.spelling import NO, NOT_AVAILABLE, count, fold, listed, numbers, refuse_rows


def stacked(frame: pd.DataFrame, wanted: Iterable[Hashable]) -> pd.DataFrame:
    """A row for each slot, with a column for each pattern among the names, and "*" for the slot."""
    names, wanted = own(frame), list(wanted)
    families = {name: family for name in wanted if (family := matching(names, name))}
    if not families:
        return frame
    slots = list(dict.fromkeys(slot for family in families.values() for slot in family))
    rest = frame[[name for name in dict.fromkeys(wanted) if name in frame]]
    limits.check_shape(len(frame) * len(slots), rest.shape[1] + len(families))
    long = rest.iloc[np.tile(np.arange(len(frame)), len(slots))]
    blank = pd.Series("", frame.index)
    for name, family in families.items():
        long[name] = pd.concat([frame[family[slot]] if slot in family else blank for slot in slots]).array
    long[SLOT] = np.repeat(slots, len(frame))
    return long[np.any([(long[name].notna() & (long[name] != "")).to_numpy() for name in families], 0)]


def repeated(column: pd.Series) -> Integers:
    """Each row's position, as many times as its count says."""
    times = np.nan_to_num(numbers(column))
    refuse_rows(column, (times < 0) | (times % 1 != 0), "is not a count")
    limits.check(int(min(times.sum(), 2**62)), limits.ROWS, "votes")
    return np.repeat(np.arange(len(column)), times.astype(int))


def melted(frame: pd.DataFrame, names: list[Hashable]) -> tuple[Integers, pd.Categorical, pd.Categorical]:
    """For each filled cell of these columns: its row, its column's name, and what it holds."""
    cells = Cells.of(frame, names)
    return cells.row, _coded(cells.column, names), _coded(cells.codes, cells.ids)


def counted(
    frame: pd.DataFrame, names: list[Hashable], notes: list[str], shorten: bool
) -> tuple[Integers, pd.Categorical]:
    """For each vote in columns that count a class each: its row and its class."""
    limits.check(int(min(sum(np.nansum(numbers(frame[n])) for n in names), 2**62)), limits.ROWS, "votes")
    rows = [repeated(frame[name]) for name in names]
    row = np.concatenate(rows)
    if empty := len(frame) - len(np.unique(row)):
        notes.append(f"Left out {count(empty, 'row')} with no votes.")
    return row, _coded(
        np.repeat(np.arange(len(names)), list(map(len, rows))), _classes(names) if shorten else names
    )


def ticked(frame: pd.DataFrame, names: list[Hashable]) -> pd.Categorical:
    """For each row, the class whose column is ticked, if any."""
    ticks = np.column_stack([is_ticked(frame[name]) for name in names])
    if (several := ticks.sum(1) > 1).any():
        both = [name for name, tick in zip(names, ticks[several.argmax()], strict=True) if tick]
        raise InputError(f"row {frame.index[several.argmax()]} ticks several classes: {listed(both)}")
    return _coded(np.where(ticks.any(1), ticks.argmax(1), -1), _classes(names))


def is_ticked(column: pd.Series) -> np.ndarray:
    cells = distinct(column)
    return cells.mapped(np.array([word not in {"", *NO, *NOT_AVAILABLE} for word in fold(cells.ids)]), False)


def _classes(names: list[Hashable]) -> list[Hashable]:
    """Without a beginning that all share, as in `n_cat` and `n_dog`."""
    first = str(names[0])
    ends = (mark.end() for mark in re.finditer(r"[._: ](?=.)", first))
    cut = max(
        (end for end in ends if all(str(name)[:-1].startswith(first[:end]) for name in names)), default=0
    )
    return [str(name)[cut:] for name in names] if cut and len(names) > 1 else names


def _coded(codes: Integers, values: Iterable[Hashable]) -> pd.Categorical:
    ids = values if isinstance(values, pd.Index) else pd.Index(list(values), tupleize_cols=False)
    return pd.Categorical.from_codes(codes, ids, validate=False)
