"""Cells that hold a list, as people and programs write them."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.tables.spelling import refuse_rows

_LITERAL = re.compile(r"(?s)\[.*\]|\(.*\)|\{.*\}|set\(\)")
#: NumPy prints ['a' 'b'], which Python would read as one word.
_NO_COMMA = re.compile(r"""[^,\[\s]['"]\s+['"]""")


def as_lists(column: pd.Series, ordered: bool, of_ids: bool) -> pd.Series:
    """Lists as they are, JSON or Python lists, or text split at the first mark that the column uses."""
    cells = [cell.strip() if isinstance(cell, str) else cell for cell in column]
    texts = [cell for cell in cells if isinstance(cell, str) and not _LITERAL.fullmatch(cell)]
    marks = [mark for mark in ";|\n," + ">" * ordered if any(mark in text[1:] for text in texts)] or [";"]
    lists = [_entries(cell, marks[0]) for cell in cells]

    def refuse(bad: Any, reason: str) -> None:
        refuse_rows(column, np.fromiter(bad, bool), reason)

    refuse((x is None for x in lists), 'is no plain list: write it as a;b or ["a", "b"]')
    if ordered:
        refuse(
            ("" in x[: len(x) - x.count("")] for x in lists), "has a gap, which would shift what follows it"
        )
    if of_ids and marks[1:]:
        known, others = {entry for x in lists for entry in x}, f"[{re.escape(''.join(marks[1:]))}]"
        mixed = {text for text in known if isinstance(text, str) and re.search(others, text)}
        mixed = {text for text in mixed if known & set(map(str.strip, re.split(others, text)))}
        refuse((not mixed.isdisjoint(x) for x in lists), f"is not split at {marks[0]!r}, as other rows are")
    return pd.Series(
        [[entry for entry in x if entry != ""] for x in lists], column.index, object, column.name
    )


def _entries(cell: Any, mark: str) -> Any:
    """With "" for a blank. None if the cell is no flat list."""
    if isinstance(cell, str):
        cell = _literal(cell) if _LITERAL.fullmatch(cell) else cell.split(mark)
    elif not pd.api.types.is_list_like(cell):
        cell = [cell]
    if not isinstance(cell, list | tuple | set | np.ndarray) or any(map(pd.api.types.is_list_like, cell)):
        return None
    return [entry.strip() if isinstance(entry, str) else "" if pd.isna(entry) else entry for entry in cell]


def _literal(text: str) -> Any:
    for read in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None if read is not json.loads and _NO_COMMA.search(text) else read(text)
    return None
