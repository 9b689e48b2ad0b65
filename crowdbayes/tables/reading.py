"""From a file or a frame to a table of votes."""

from typing import Any

from crowdbayes.tables.columns import Columns, find
from crowdbayes.tables.files import read_frame
from crowdbayes.tables.labels import Labels
from crowdbayes.tables.preferences import Preferences
from crowdbayes.tables.ratings import Ratings
from crowdbayes.tables.responses import Responses
from crowdbayes.tables.similarities import Similarities
from crowdbayes.tables.votes import Votes

KINDS: dict[str, type[Votes]] = {
    table.kind: table for table in (Labels, Ratings, Preferences, Similarities, Responses)
}


def read(source: Any, kind: str | None = None, columns: Columns | None = None) -> Any:
    """Read a table of votes."""
    frame = read_frame(source)
    found = find(frame.columns, ["left", "task", "question"], columns)
    kind = kind or ("preferences" if "left" in found else "responses" if "question" in found else "labels")
    return KINDS[kind](frame, columns=columns)
