"""Keys: tables of candidates by questions."""

from typing import Any

import pandas as pd

from crowdbayes.tables.files import read_frame


def read_key(source: Any) -> pd.DataFrame:
    """P(yes | candidate), with a row for each candidate and a column for each question."""
    frame = read_frame(source)
    return frame.set_index(frame.columns[0]).astype(float)
