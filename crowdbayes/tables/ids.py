"""Ids become integers here. Cleaning works on the distinct values, so it costs nothing per vote."""

import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crowdbayes.errors import InputError
from crowdbayes.tables.factorize import factorize

Integers = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
_WHOLE = r"^(-?\d{1,18})?$"


class Coded(NamedTuple):
    """A column as positions in `ids`, with -1 for an empty cell."""

    codes: Integers
    ids: pd.Index

    def mapped(self, value_of_id: NDArray[Any], empty: float = -1) -> NDArray[Any]:
        """One value per cell, from one value per id."""
        return np.append(value_of_id, np.array(empty, dtype=value_of_id.dtype))[self.codes]

    def where(self, keep: Mask) -> "Coded":
        """Only these cells, and only the ids that they use."""
        return self if keep.all() else compact(Coded(self.codes[keep], self.ids))[0]


def encode(column: pd.Series) -> Coded:
    """Codes in canonical order. Outer spaces are dropped, and 1, 1.0 and "1" are one id."""
    return tidy(distinct(column))


def distinct(column: pd.Series) -> Coded:
    """The column's values exactly as they are, in no particular order."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return compact(Coded(column.cat.codes.to_numpy(np.int32), _plain(column.cat.categories)))[0]
    try:
        codes, values = factorize(column)
    except (TypeError, pa.ArrowException):
        raise InputError(f"column {column.name!r} holds lists or objects, not one value a row") from None
    coded = Coded(codes, _plain(values))
    return compact(coded)[0] if isinstance(column.dtype, pd.ArrowDtype) else coded


def distinct_each(columns: dict[str, pd.Series]) -> dict[str, Coded]:
    """`distinct` for several columns, on as many threads as Arrow may use if they are long."""
    if max(map(len, columns.values())) < 100_000 or pa.cpu_count() == 1:
        return {role: distinct(column) for role, column in columns.items()}
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return dict(zip(columns, threads.map(distinct, columns.values()), strict=True))


def tidy(raw: Coded) -> Coded:
    """Merge the values that are one id, blank the empty ones, and sort."""
    ids = raw.ids
    if ids.dtype.kind in "biufmM":
        if ids.is_monotonic_increasing:
            return raw
        order = ids.argsort()
        return Coded(raw.mapped(order.argsort().astype(np.int32)), ids[order])
    trimmed = _spelled(ids)
    spelling: Any = slice(None)
    if ids.inferred_type != "string" or not trimmed.equals(_arrow(ids)):  # or else they are distinct already
        encoded = pc.dictionary_encode(trimmed)
        spelling, trimmed = encoded.indices.to_numpy(), encoded.dictionary
    order = _canonical_order(trimmed)
    order = order[pc.binary_length(trimmed).to_numpy()[order] > 0]
    rank = np.full(len(trimmed), -1, np.int32)
    rank[order] = np.arange(len(order))
    position, merged = rank[spelling], _index(trimmed.take(order))
    if ids.inferred_type != "string":
        originals = merged.to_numpy(object, copy=True)
        for place, value in zip(position, ids, strict=True):
            if place >= 0 and not isinstance(value, str):
                originals[place] = whole(value)
        merged = _plain(pd.Index(originals, dtype=object, tupleize_cols=False))
    return Coded(raw.mapped(position), merged)


def shared(*columns: Coded) -> list[Coded]:
    """Columns that name the same things, such as `left` and `right`, over one set of ids."""
    parts = [column.ids for column in columns]
    if len({part.dtype for part in parts}) > 1:
        parts = [part.astype(object) for part in parts]
    if all(
        part.equals(parts[0]) and part.dtype.kind == "i" and part.is_monotonic_increasing for part in parts
    ):
        return list(columns)
    union = encode(pd.Series(parts[0].append(parts[1:])))
    pieces = np.split(union.codes, np.cumsum([len(part) for part in parts])[:-1])
    return [Coded(column.mapped(piece), union.ids) for column, piece in zip(columns, pieces, strict=True)]


def compact(*columns: Coded) -> list[Coded]:
    """Columns over one set of ids, without the ids that no cell uses."""
    ids = columns[0].ids
    used = np.zeros(len(ids) + 1, bool)
    for column in columns:
        used[column.codes] = True
    if used[:-1].all():
        return list(columns)
    position = np.cumsum(used[:-1], dtype=np.int32) - 1
    return [Coded(column.mapped(position), ids[used[:-1]]) for column in columns]


def text(ids: pd.Index) -> pd.Index:
    """Ids as text without outer spaces: the form in which ids of different types are compared."""
    return _index(_spelled(ids))


def _spelled(ids: pd.Index) -> pa.Array:
    if ids.inferred_type == "string":
        return pc.utf8_trim_whitespace(_arrow(ids))
    if ids.dtype.kind in "iu":
        return pa.array(ids.to_numpy()).cast(pa.large_string())
    return pa.array([str(whole(value)).strip() for value in ids], pa.large_string())


def locate(wanted: pd.Index, ids: pd.Index) -> Integers:
    """The position in `ids` of each wanted id, or -1, whether they are written as numbers or as text."""
    found = pc.index_in(_spelled(wanted), value_set=_spelled(ids))
    return np.array(found.fill_null(-1), dtype=np.int32)


def _arrow(strings: pd.Index) -> pa.Array:
    array = pa.array(strings.array, pa.large_string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _index(values: pa.Array) -> pd.Index:
    return pd.Index(values.to_pandas())


def _canonical_order(spelled: pa.Array) -> Integers:
    """Whole numbers sort as numbers, so that a file and the same frame with integer ids agree."""
    wordy = not all(re.match(_WHOLE, word) for word in spelled[:3].to_pylist())
    if wordy or not pc.all(pc.match_substring_regex(spelled, _WHOLE)).as_py():
        return np.array(pc.sort_indices(spelled), dtype=np.int64)
    number = pc.if_else(pc.equal(spelled, ""), "0", spelled).cast(pa.int64())
    keys = pa.table({"number": number, "text": spelled})
    return np.array(pc.sort_indices(keys, [("number", "ascending"), ("text", "ascending")]), dtype=np.int64)


def whole(value: Any) -> Any:
    """3.0 as 3, and anything else as it is."""
    return int(value) if isinstance(value, float | np.floating) and float(value).is_integer() else value


def _plain(values: pd.Index) -> pd.Index:
    """One dtype for each kind of value, whether it came as NumPy, nullable, Arrow or Python objects."""
    if values.inferred_type == "string":
        return _index(_arrow(values))
    if values.dtype == np.int64:
        return pd.Index(values.to_numpy())
    plain = pd.Index(values.to_numpy(), tupleize_cols=False).infer_objects()
    if plain.dtype.kind == "i" or (plain.dtype.kind == "u" and (plain < 2**63).all()):
        return plain.astype(np.int64)
    if plain.dtype.kind == "f" and (np.abs(plain) <= 2**53).all() and (plain % 1 == 0).all():
        return plain.astype(np.int64)  # integers that a missing value had turned into floats
    return plain
