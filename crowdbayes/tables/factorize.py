"""The one pass over a column that finds its distinct values. It is most of a large table's cost."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crowdbayes.tables.many_ids import are_many, encode_many

Codes = NDArray[np.int32]
_LARGE = 20_000
TEXT = pd.Index([""]).dtype  # Arrow strings from pandas 3, and objects before


def factorize(column: pd.Series) -> tuple[Codes, pd.Index]:
    """As `pandas.factorize`, but quicker on the usual types. An Arrow dictionary keeps its unused ids."""
    if isinstance(column.dtype, pd.StringDtype) and column.dtype.storage != "python" and len(column):
        cells = column.array.__arrow_array__()
        if are_many(cells):
            codes, ids = encode_many(cells)
            return codes, as_index(ids)
        return _parts(pc.dictionary_encode(cells))
    if (
        isinstance(column.dtype, pd.ArrowDtype)
        and pa.types.is_dictionary(column.dtype.pyarrow_dtype)
        and len(column)
    ):
        return _parts(column.array.__arrow_array__().unify_dictionaries())
    if len(column) > _LARGE and isinstance(column.dtype, np.dtype):
        values = column.to_numpy()
        if values.dtype.kind == "i" and int(values.max()) - int(values.min()) < 2 * len(values):
            return _close_integers(values)
        if values.dtype.kind == "O" and len(set(map(id, values[:_LARGE]))) < 0.9 * _LARGE:
            return _shared_objects(values)
    codes, ids = pd.factorize(column)
    return codes.astype(np.int32), ids


def shrink(column: pd.Series) -> pd.Series:
    """A column of text as codes, which take a fraction of the memory and need no hashing again."""
    if not isinstance(column.dtype, pd.StringDtype):
        return column
    codes, ids = factorize(column)
    coded = pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), pa.array(ids.array))
    return pd.Series(pd.arrays.ArrowExtensionArray(coded), column.index)


def as_index(values: pa.Array) -> pd.Index:
    """Arrow values as an index. For text this skips most of the fixed cost of `to_pandas`."""
    if isinstance(TEXT, pd.StringDtype) and values.type == pa.large_string():
        return pd.Index(TEXT.__from_arrow__(values), copy=False)
    return pd.Index(values.to_pandas())


def _parts(encoded: pa.ChunkedArray) -> tuple[Codes, pd.Index]:
    """The codes and ids of an Arrow array, whose chunks share one dictionary."""
    chunks = encoded.chunks
    codes = pa.chunked_array([chunk.indices for chunk in chunks])
    if codes.null_count or codes.type != pa.int32():
        codes = codes.cast(pa.int32()).fill_null(-1)
    return codes.to_numpy(), as_index(chunks[-1].dictionary)


def _close_integers(values: NDArray[Any]) -> tuple[Codes, pd.Index]:
    """Integers in a short range are their own places in a table, and need no hashing."""
    low = int(values.min())
    place = np.subtract(values, low, dtype=np.int64) if low else values
    used = np.zeros(int(place.max()) + 1, bool)
    used[place] = True
    codes = place.astype(np.int32) if used.all() else (np.cumsum(used, dtype=np.int32) - 1).take(place)
    return codes, pd.Index(np.flatnonzero(used) + low)


def _shared_objects(values: NDArray[Any]) -> tuple[Codes, pd.Index]:
    """Equal cells are mostly one Python object, so group them by address first, and hash each object once."""
    addresses = pc.dictionary_encode(np.frombuffer(values.tobytes(), np.intp))
    group = addresses.indices.to_numpy()
    example = np.maximum.accumulate(group).searchsorted(np.arange(len(addresses.dictionary), dtype=np.int32))
    codes, ids = pd.factorize(pd.Series(values[example], dtype=object))
    return group if len(ids) == len(codes) else codes.astype(np.int32).take(group), ids
