"""Cells that hold a list of votes or of records, given a row for each entry."""

import ast
import re
from collections.abc import Hashable
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading.selectors import own, select
from crowdbayes.tables.files import limits
from crowdbayes.tables.files.records import as_table, decode
from crowdbayes.tables.spelling import brief, count, listed
from crowdbayes.tables.synonyms import SYNONYMS, plain

_ROLE_NAMES = {name for role in ("task", "worker", "label") for name in SYNONYMS[role]}
_ROLE_NAMES |= {f"{name}s" for name in _ROLE_NAMES}


def structure(cell: Any) -> Any:
    """The list or record in a cell, whether it is one already or is written as JSON or Python; else None."""
    if isinstance(cell, str):
        if cell.startswith(("[", "{")):
            for read in (decode, ast.literal_eval):
                with suppress(ValueError, SyntaxError, TypeError, MemoryError):
                    return structure(read(cell))
        return None
    if isinstance(cell, np.ndarray):
        return cell.tolist()
    return cell if isinstance(cell, list | dict) else list(cell) if isinstance(cell, tuple | set) else None


def entries(cell: Any) -> list[Any]:
    """A cell's entries. An object with no field named like a role is a list of keys and values."""
    found = structure(cell)
    if isinstance(found, dict):
        if not _ROLE_NAMES.isdisjoint(map(plain, found)):
            return [found]
        return [{"key": k, **(v if isinstance(v, dict) else {"value": v})} for k, v in found.items()]
    if found is not None:
        return list(found)
    if not isinstance(cell, str):
        return [] if pd.isna(cell) else [cell]
    if cell.startswith(("{", "[{")):
        raise InputError(f"{brief(cell)} is not valid JSON")
    return [part.strip() for part in re.split("[,;|]", cell.strip("[]"))] if cell else []


def unpacked(frame: pd.DataFrame, wanted: list[Hashable], notes: list[str]) -> pd.DataFrame:
    """Lists side by side are unpacked in step. Those inside their records are unpacked after them."""
    while wanted:
        known = set(map(plain, frame.columns))
        now = [name for name in wanted if plain(name) in known] or wanted
        frame = _in_step(frame, [column for name in now for column in select(own(frame), name)], notes)
        wanted = [name for name in wanted if name not in now]
    return frame


def _in_step(frame: pd.DataFrame, names: list[Hashable], notes: list[str]) -> pd.DataFrame:
    lists = {name: [entries(cell) for cell in frame[name].tolist()] for name in names}
    first, *others = (np.fromiter(map(len, column), int, len(frame)) for column in lists.values())
    for name, lengths in zip(names[1:], others, strict=True):
        if (lengths != first).any():
            row = frame.index[(lengths != first).argmax()]
            raise InputError(f"row {row}: the lists in {listed([names[0], name])} differ in length")
    if empty := int((first == 0).sum()):
        notes.append(f"Left out {count(empty, 'row')} with nothing in {names[0]!r}.")
    limits.check_shape(int(first.sum()), frame.shape[1])
    rest = frame.drop(columns=names).iloc[np.repeat(np.arange(len(frame)), first)]
    parts = [_spread(name, list(chain.from_iterable(column))) for name, column in lists.items()]
    return pd.concat([rest, *(part.set_axis(rest.index) for part in parts)], axis=1)


def _spread(name: Hashable, cells: list[Any]) -> pd.DataFrame:
    """A column for each field of records, or one for plain values."""
    if not any(isinstance(cell, dict) for cell in cells):
        return as_table([{name: cell} for cell in cells], [name])
    return as_table([cell if isinstance(cell, dict) else {} for cell in cells]).add_prefix(f"{name}.")
