"""The one pass over a column that finds its distinct values. It is most of a large table's cost."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Codes = NDArray[np.int32]
_LARGE = 20_000


def factorize(column: pd.Series) -> tuple[Codes, pd.Index]:
    """As `pandas.factorize`, with a quicker way for each usual type of column."""
    if isinstance(column.dtype, pd.StringDtype) and column.dtype.storage != "python" and len(column):
        return _strings(pa.array(column.array))
    if len(column) > _LARGE and isinstance(column.dtype, np.dtype):
        values = column.to_numpy()
        if values.dtype.kind == "i" and int(values.max()) - int(values.min()) < 2 * len(values):
            return _close_integers(values)
        if values.dtype.kind == "O" and len(set(map(id, values[:_LARGE]))) < 0.9 * _LARGE:
            return _shared_objects(values)
    codes, ids = pd.factorize(column)
    return codes.astype(np.int32), ids


def _strings(strings: Any) -> tuple[Codes, pd.Index]:
    encoded = pc.dictionary_encode(strings)
    chunks = encoded.chunks if isinstance(encoded, pa.ChunkedArray) else [encoded]
    codes = pa.chunked_array([chunk.indices for chunk in chunks])
    return (codes.fill_null(-1) if codes.null_count else codes).to_numpy(), pd.Index(
        chunks[-1].dictionary.to_pandas()
    )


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
