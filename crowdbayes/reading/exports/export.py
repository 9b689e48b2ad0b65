"""What every platform's reader produces, and the steps that they share."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from json import JSONDecodeError
from typing import Any

import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.tables.files import limits
from crowdbayes.tables.files.records import decode
from crowdbayes.tables.ids import encode
from crowdbayes.tables.spelling import YES, count, fold
from crowdbayes.tables.synonyms import plain


@dataclass
class Export:
    """One row for each time that a worker judged an item. Every Series has the index of `inputs`."""

    inputs: pd.DataFrame  # what the item is, and anything else that `columns=` may name
    task: pd.Series
    worker: pd.Series
    answers: dict[str, pd.Series]  # by question: text, a tuple of choices, or "" where it was not asked
    notes: list[str]
    gold: dict[str, pd.Series] = field(default_factory=dict)  # by question, or "" for the only one
    is_gold: pd.Series | None = None  # rows whose answers are known ones
    kinds: dict[str, str] = field(default_factory=dict)  # by question, where the platform says
    unsure: bool = False  # the file does not tell which of `answers` are answers and which are data
    local: pd.Series | None = None  # rows whose worker id means nothing in another file
    stamp: pd.Series | None = None  # names a judgement in every export that holds it
    item: pd.Series | None = None  # names the task across files, if `task` does not


def has(frame: pd.DataFrame, *names: str) -> bool:
    """Whether the frame has these columns, in any letter case."""
    return set(map(_key, names)) <= set(map(_key, frame.columns))


def cells(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    """A column as text, all "" if the frame lacks it."""
    match = [j for j, column in enumerate(frame.columns) if _key(column) == _key(name)]
    return as_text(frame.iloc[:, match[0]]) if match else pd.Series("", frame.index, name=name)


def as_text(column: pd.Series) -> pd.Series:
    """Cells as a text file would hold them. Lists and objects stay whole."""
    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("")
    if column.dtype == object and any(isinstance(cell, list | dict) for cell in column):
        return column.where(column.notna(), "")
    coded = encode(column)
    spelled = [str(value).lower() if isinstance(value, bool) else str(value) for value in coded.ids.tolist()]
    return pd.Series(pd.Index([*spelled, ""])[coded.codes], column.index, name=column.name)


def _key(name: Hashable) -> str:
    return "_" * str(name).startswith("_") + plain(name)


def is_true(column: pd.Series) -> pd.Series:
    """Where a column of flags is set."""
    return column.astype(str).str.lower().isin(YES)


def prefixed(frame: pd.DataFrame, prefix: str) -> dict[str, pd.Series]:
    """The columns whose names begin with `prefix`, by the rest of their names."""
    places = [(j, str(name)) for j, name in enumerate(frame.columns) if str(name).lower().startswith(prefix)]
    return {name[len(prefix) :].strip(): as_text(frame.iloc[:, j]) for j, name in places}


def without(frame: pd.DataFrame, unwanted: pd.Series, what: str, notes: list[str]) -> pd.DataFrame:
    """The frame less some rows, which are counted in `notes`."""
    if unwanted.any():
        notes.append(f"Left out {count(int(unwanted.sum()), what)}.")
    return frame[~unwanted.to_numpy(bool)]


def parsed(cell: Any, row: Hashable, name: str) -> Any:
    """The JSON in a cell."""
    try:
        return decode(cell) if isinstance(cell, str) and cell else cell
    except JSONDecodeError as error:
        raise InputError(f"row {row}: column {name!r} is not valid JSON ({error.msg})") from None


def objects(value: Any) -> list[dict[str, Any]]:
    """The objects in a JSON list."""
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def by_question(answers: Iterable[dict[str, Any]], index: pd.Index) -> dict[str, pd.Series]:
    """Columns of answers from one mapping a row."""
    rows = list(answers)
    names = dict.fromkeys(name for row in rows for name in row)
    limits.check(len(names), limits.COLUMNS, "answer fields")
    limits.check_shape(len(rows), len(names))
    return {name: pd.Series([row.get(name, "") for row in rows], index, dtype=object) for name in names}


def identity(inputs: pd.DataFrame) -> pd.Series:
    """A name for each row's item: its id-like inputs if they tell the items apart, else all that vary."""
    inputs = inputs.astype(str).sort_index(axis=1)
    varying = [name for name in inputs if inputs[name].nunique() > 1] or list(inputs)
    ids = [name for name in varying if re.search(r"(^|[\W_])id($|[\W_\d])", str(name).lower())]
    enough = ids and len(inputs[ids].drop_duplicates()) == len(inputs.drop_duplicates())
    first, *rest = (inputs[name] for name in (ids if enough else varying))
    if not rest:
        return first
    parts = [part.str.replace("|", "||") for part in (first, *rest)]
    return parts[0].str.cat(parts[1:], sep=" | ")


def _meaning(column: pd.Series) -> pd.Index:
    said = encode(column.astype(str))
    return pd.Index([*fold(said.ids), ""])[said.codes]


def varying(columns: dict[str, pd.Series], task: pd.Series) -> list[str]:
    """The columns that differ between judgements of one item. Only an answer can."""
    group, tasks = pd.factorize(task)
    return [
        name
        for name, column in columns.items()
        if len(pd.DataFrame({"task": group, "cell": _meaning(column)}).drop_duplicates()) > len(tasks)
    ]
