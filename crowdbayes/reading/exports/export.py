"""What every platform's reader produces, and the steps that they share."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from json import JSONDecodeError
from typing import Any

import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading.drafts import joined
from crowdbayes.reading.guessing.facts import Facts
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.selectors import own
from crowdbayes.tables.files import limits
from crowdbayes.tables.files.records import decode
from crowdbayes.tables.ids import encode
from crowdbayes.tables.spelling import YES, count
from crowdbayes.tables.synonyms import plain


@dataclass
class Export:
    """A flat table and its layout, whose `label` columns may be questions and whose `details` are inputs.

    An answer is text, a tuple of ticked boxes, "" where none was given, or None where none was asked for.
    """

    frame: pd.DataFrame
    layout: Layout
    gold: dict[Hashable, Hashable] = field(
        default_factory=dict
    )  # a column by question, or by "" for the only one
    kinds: dict[Hashable, str] = field(default_factory=dict)  # by question, where the platform says
    unsure: bool = False  # the file does not tell which of the labels are answers and which are data
    #: Label Studio's `from_name`, `to_name` and `type` for each question.
    controls: dict[Hashable, dict[str, str]] = field(default_factory=dict)
    platform: str = ""


def has(frame: pd.DataFrame, *names: str) -> bool:
    """Whether the frame has these columns, in any letter case."""
    return set(map(_key, names)) <= set(map(_key, frame.columns))


def column(frame: pd.DataFrame, name: str) -> list[Hashable]:
    """The frame's own spelling of a column, if it has one."""
    return [own for own in frame.columns if _key(own) == _key(name)][:1]


def cells(frame: pd.DataFrame, name: str) -> pd.Series:
    """A column as text, all "" if the frame lacks it."""
    found = column(frame, name)
    return as_text(frame[found[0]]) if found else pd.Series("", frame.index, name=name)


def as_text(column: pd.Series) -> pd.Series:
    """Cells as a text file would hold them. Lists and objects stay whole."""
    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("")
    if column.dtype == object and any(pd.api.types.is_list_like(cell) for cell in column):
        return column.where(column.notna(), "")
    coded = encode(column)
    spelled = [str(value).lower() if isinstance(value, bool) else str(value) for value in coded.ids.tolist()]
    return pd.Series(pd.Index([*spelled, ""])[coded.codes], column.index, name=column.name)


@lru_cache(maxsize=4096)
def _key(name: Hashable) -> str:
    return "_" * str(name).startswith("_") + plain(name)


def is_true(column: pd.Series) -> pd.Series:
    """Where a column of flags is set."""
    return column.astype(str).str.lower().isin(YES)


def prefixed(frame: pd.DataFrame, prefix: str) -> list[Hashable]:
    return [name for name in own(frame) if str(name).lower().startswith(prefix)]


def note_dropped(dropped: Counter[str], notes: list[str]) -> None:
    notes += [f"Left out {count(n, what)}." for what, n in sorted(dropped.items())]


def split(column: pd.Series, mark: str) -> pd.Series:
    """Ticked boxes that are written with a mark between them."""
    column = as_text(column)
    if isinstance(column.dtype, pd.StringDtype) and not column.str.contains(mark, regex=False).any():
        return column
    parts = (cell.split(mark) if isinstance(cell, str) and mark in cell else cell for cell in column.tolist())
    boxes = [cell if isinstance(cell, str) else tuple(str(box).strip() for box in cell) for cell in parts]
    return pd.Series(boxes, column.index, dtype=object, name=column.name)


def parsed(cell: Any, row: Hashable, name: str) -> Any:
    """The JSON in a cell."""
    try:
        return decode(cell) if isinstance(cell, str) and cell else cell
    except JSONDecodeError as error:
        raise InputError(f"row {row}: column {name!r} is not valid JSON ({error.msg})") from None


def objects(value: Any) -> list[dict[str, Any]]:
    """The objects in a JSON list."""
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def by_question(answers: Iterable[dict[Any, Any]], index: pd.Index) -> pd.DataFrame:
    """Columns from one mapping a row."""
    rows = list(answers)
    names = dict.fromkeys(name for row in rows for name in row)
    limits.check(len(names), limits.COLUMNS, "answer fields")
    limits.check_shape(len(rows), len(names))
    return pd.DataFrame(
        {name: pd.Series([row.get(name, "") for row in rows]) for name in names}, pd.RangeIndex(len(rows))
    ).set_axis(index)


def identity(frame: pd.DataFrame, inputs: list[Hashable]) -> list[Hashable]:
    """The columns that name each row's item: its id-like inputs if they are enough, else all that vary."""
    facts, inputs = Facts(frame), sorted(inputs, key=str)
    if len(inputs) == 1:
        return inputs
    varying = [name for name in inputs if facts.distinct([name]) > 1] or inputs
    ids = [name for name in varying if re.search(r"(^|[\W_])id($|[\W_\d])", str(name).lower())]
    return ids if ids and facts.distinct(ids) == facts.distinct(varying) else varying


def item_names(data: pd.DataFrame) -> pd.Series:
    return joined(data, identity(data, list(data.columns)))
