"""A table of votes on its way from a file: found, but not yet validated."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import pandas as pd


@dataclass
class Draft:
    """Rows of votes, the columns known to play each role, and what the file says of their kind."""

    frame: pd.DataFrame
    columns: dict[str, Hashable] = field(default_factory=dict)
    kind: str | None = None
    notes: list[str] = field(default_factory=list)
    platform: str | None = None
