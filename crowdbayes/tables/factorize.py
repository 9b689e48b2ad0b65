"""The one pass over a column that finds its distinct values. It is most of a large table's cost."""

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray


def factorize(column: pd.Series) -> tuple[NDArray[np.int32], pd.Index]:
    """Codes, with -1 for an empty cell, and ids. An Arrow dictionary keeps its unused ids."""
    codes, ids = pd.factorize(column)
    return codes.astype(np.int32), ids


def shrink(column: pd.Series) -> pd.Series:
    """A column of text as codes, which take a fraction of the memory and need no hashing again."""
    if not isinstance(column.dtype, pd.StringDtype):
        return column
    coded = pa.array(column.array).dictionary_encode()
    return pd.Series(pd.arrays.ArrowExtensionArray(coded), column.index)
