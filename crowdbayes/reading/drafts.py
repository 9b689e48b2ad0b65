"""A table of votes on its way from a file: found, but not yet validated."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa

from crowdbayes.core.kind import Kind
from crowdbayes.tables.columns import find
from crowdbayes.tables.factorize import shrink


@dataclass
class Draft:
    """Rows of votes, the columns known to play each role, and what the file says of their kind."""

    frame: pd.DataFrame
    columns: dict[str, Hashable] = field(default_factory=dict)
    kind: str | None = None
    notes: list[str] = field(default_factory=list)
    platform: str | None = None

    def roles(self) -> dict[str, Hashable]:
        """The column for each role in a table of this kind."""
        return find(self.frame.columns, Kind.named(self.kind or "labels").table_type.roles, self.columns)

    def shrink(self) -> None:
        """Swap the frame's text for codes, so that the text is gone before the table is built."""
        for name in self.roles().values():
            self.frame[name] = shrink(self.frame[name])
            pa.default_memory_pool().release_unused()
