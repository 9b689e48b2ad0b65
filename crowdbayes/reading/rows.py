"""Choosing rows by their cells."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.selectors import own, select
from crowdbayes.tables.ids import Mask, distinct, encode
from crowdbayes.tables.spelling import count, fold, listed
from crowdbayes.tables.synonyms import plain


def among(column: pd.Series, values: Iterable[Any]) -> Mask:
    """Where a cell is one of these values, in any letter case. "" stands for an empty one."""
    cells, wanted = distinct(column), fold(pd.Index(list(values), dtype=object))
    return cells.mapped(np.isin(np.array(fold(cells.ids), object), wanted), "" in wanted)


def _equal(column: pd.Series, values: list[Any]) -> Mask:
    """As written, since version 16.50 is not 16.5. Another letter case counts only if nothing else does."""
    cells = distinct(column)
    spelled = [str(cell).strip() for cell in cells.ids.tolist()]
    keep = np.zeros(len(column), bool)
    for value in map(str, values):
        same = cells.mapped(np.array([cell == value.strip() for cell in spelled], bool), value == "")
        keep |= same if same.any() or "." in value else among(column, [value])
    return keep


def filtered(frame: pd.DataFrame, layout: Layout, notes: list[str]) -> tuple[pd.DataFrame, Layout]:
    """The rows that meet the conditions on this frame's columns, and the conditions that must wait."""
    waiting: dict[str, dict[Hashable, Any]] = {"where": {}, "drop": {}}
    for setting, later in waiting.items():
        for wanted, values in getattr(layout, setting).items():
            if plain(wanted) not in map(plain, frame.columns):
                later[wanted] = values
                continue
            (name,) = select(own(frame.columns), wanted)
            keep = _equal(frame[name], values) == (setting == "where")
            shown = " or ".join(map(repr, values))
            if setting == "where" and not keep.any():
                raise InputError(
                    f"no row has {name} = {shown}; the values are {listed(distinct(frame[name]).ids)}"
                )
            if not keep.all():
                verb = "is not" if setting == "where" else "is"
                notes.append(f"Left out {count(int((~keep).sum()), 'row')} whose {name} {verb} {shown}.")
                frame = frame[keep]
    return frame, Layout(where=waiting["where"], drop=waiting["drop"])


def present(frame: pd.DataFrame, unwanted: Mapping[str, list[str] | None]) -> dict[Hashable, list[Any]]:
    """Those of these columns and values that the frame has, as it spells them. None is any value."""
    found: dict[Hashable, list[Any]] = {}
    for name in frame.columns:
        if plain(name) in unwanted:
            ids, words = encode(frame[name]).ids, unwanted[plain(name)]
            found[name] = [
                str(cell) for cell, word in zip(ids, fold(ids), strict=True) if word in (words or [word])
            ]
    return {name: values for name, values in found.items() if values}
