"""What people mean by what they type: classes, yes and no, numbers."""

import re
import unicodedata
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from crowdbayes.errors import InputError
from crowdbayes.tables.ids import Coded, Floats, Mask, distinct, encode, text, tidy

YES = frozenset({"1", "true", "yes", "y", "t"})
NO = frozenset({"0", "false", "no", "n", "f"})
NOT_AVAILABLE = frozenset({"na", "nan", "#n/a", "<na>", "null"})  # how programs write an empty cell
NO_NUMBER = NOT_AVAILABLE | {"", "n/a", "none", "-", "?", "."}  # and how people do, among numbers
_ENDING = re.compile(r"^(-?\d+)\.0+$|([^\W\d])\.$")


def fold(ids: pd.Index) -> list[str]:
    """The form in which two spellings of one class are equal: "Sea  Lion." and "sea lion", "1.0" and "1"."""
    spaced = (" ".join(unicodedata.normalize("NFKC", word).casefold().split()) for word in text(ids).tolist())
    return [_ENDING.sub(r"\1\2", word) if "." in word else word for word in spaced]


def encode_classes(column: pd.Series, notes: list[str]) -> Coded:
    """Like `encode`, but letter case does not matter either. The commonest spelling names the class."""
    raw = distinct(column)
    values, keys = raw.ids.tolist(), fold(raw.ids)
    if len(set(keys)) == len(keys):
        return tidy(raw)
    uses = np.bincount(raw.codes + 1, minlength=len(raw.ids) + 1)[1:]
    spellings: dict[str, list[Any]] = {}
    for i in sorted(range(len(values)), key=lambda i: (-uses[i], repr(values[i]))):
        spellings.setdefault(keys[i], []).append(values[i])
    merged = [" = ".join(map(repr, group)) for key, group in sorted(spellings.items()) if key and group[1:]]
    if merged:
        notes.append(f"Merged spellings of one class: {some(merged)}.")
    named = encode(pd.Series([spellings[key][0] for key in keys], dtype=object))
    return Coded(raw.mapped(named.codes), named.ids)


def as_numbers(ids: pd.Index) -> Floats:
    """Each id as a number, NaN if it is none. 1,234 is one only where other ids show what the comma means."""
    if ids.dtype.kind in "biuf":
        return np.array(ids, dtype=np.float64)
    written = text(ids)
    cells = pa.array(written.array, pa.large_string())
    with suppress(pa.ArrowInvalid):  # Plain numbers and plain words take a tenth of the time.
        digits = pc.if_else(pc.match_substring_regex(cells, r"\d"), cells, None)
        return np.array(digits.cast(pa.float64()), dtype=np.float64)
    if not pc.any(pc.match_substring_regex(cells, r"^\W*\d")).as_py():
        return np.full(len(cells), np.nan)
    written = written.str.replace("\N{MINUS SIGN}", "-")
    written = written.str.replace(
        "(\\d)[ \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}](\\d{3})", r"\1\2", regex=True
    )
    if written.str.fullmatch(r"[-+]?(\d+(\.\d{3})*,(\d{1,2}|\d{4,})|0,\d+)").any():
        grouped = written.str.fullmatch(r"[-+]?\d{1,3}(\.\d{3})+,\d+")
        written = written.where(~grouped, written.str.replace(".", "")).str.replace(",", ".")
    elif written.str.fullmatch(r"[-+]?\d{1,3}(,\d{3})*\.\d+").any():
        written = written.str.replace(r",(\d{3})", r"\1", regex=True)
    return np.array(pd.to_numeric(written, errors="coerce"), dtype=np.float64)


def numbers(column: pd.Series) -> Floats:
    """The column as finite numbers, NaN where it is empty or says NA."""
    raw = distinct(column)
    value = as_numbers(raw.ids)
    odd = ~np.isfinite(value)
    odd[odd] = [word not in {"", "n/a", "none", *NOT_AVAILABLE} for word in fold(raw.ids[odd])]
    refuse_rows(column, raw.mapped(odd, False), "is not a plain, finite number such as 1234.5")
    return raw.mapped(value, np.nan)


def refuse_rows(column: pd.Series, bad: Mask, reason: str) -> None:
    """Raise an error that names the first bad row, if there is one."""
    if bad.any():
        first, others = int(bad.argmax()), int(bad.sum()) - 1
        row = column.index[first : first + 1].tolist()[0]
        cell = brief(column.iloc[first : first + 1].tolist()[0])
        more = f" (and {count(others, 'more row')})" if others else ""
        raise InputError(f"row {row}: {cell} in column {column.name!r} {reason}{more}")


def brief(value: object) -> str:
    """A user's value, short enough for a one-line message."""
    shown = repr(value)
    return shown if len(shown) <= 60 else f"{shown[:57]}..."


def some(words: list[str], most: int = 8) -> str:
    """The first few words, and how many follow."""
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")


def listed(values: Any, most: int = 12) -> str:
    """The first few of a user's values, quoted."""
    return some([brief(value) for value in values], most)


def count(n: int, noun: str) -> str:
    """`count(2, "vote")` is "2 votes"."""
    return f"{n:,} {noun}" if n == 1 else f"{n:,} {noun}{'es' if noun.endswith('s') else 's'}"
