"""Readers of annotation platforms' exports. Each module has a `NAME`, `matches(frame)` and `parse(frame)`."""

from dataclasses import replace

import pandas as pd

from crowdbayes.reading.drafts import Draft
from crowdbayes.reading.exports import (
    appen,
    label_studio,
    label_studio_flat,
    mturk,
    questions,
    toloka,
    zooniverse,
)
from crowdbayes.tables.columns import Columns

PLATFORMS = (zooniverse, label_studio_flat, label_studio, toloka, mturk, appen)


def read_export(frame: pd.DataFrame, columns: Columns, kind: str | None) -> dict[str, Draft] | None:
    """A draft table for each question, or None if this is no platform's export."""
    for platform in PLATFORMS:
        if platform.matches(frame):
            export = platform.parse(frame)
            export.notes.insert(0, f"Read as an export from {platform.NAME}.")
            drafts = questions.drafts(export, columns, kind)
            return {name: replace(draft, platform=platform.NAME) for name, draft in drafts.items()}
    return None
