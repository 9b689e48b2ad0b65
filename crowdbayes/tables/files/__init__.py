"""The one reader of files: votes, keys, gold and campaign rounds all come through `read_frame`."""

from pathlib import Path
from typing import Any

import pandas as pd

from crowdbayes.tables.columns import as_frame
from crowdbayes.tables.writing import unescape


def read_frame(source: Any) -> pd.DataFrame:
    """A file's cells as text, with "" for an empty one. A frame passes through."""
    if not isinstance(source, str | Path):
        return as_frame(source)
    return pd.read_csv(source, dtype=str, keep_default_na=False).apply(unescape)
