"""Annotation platforms' exports. Each module has a `NAME`, `matches(frame)` and `parse(frame, notes)`.

`parse` declares the platform's layout, after flattening any JSON that a layout cannot describe. A module's
`UNWANTED` names the rows that are no votes, by column and value.
"""

from types import ModuleType

import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading.exports import (
    appen,
    argilla,
    doccano,
    google_forms,
    label_studio,
    label_studio_flat,
    mturk,
    prodigy,
    prolific,
    qualtrics,
    toloka,
    zooniverse,
)
from crowdbayes.reading.exports.export import Export
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.rows import filtered, present

PLATFORMS = (
    *(zooniverse, label_studio_flat, label_studio, toloka, mturk, appen),
    *(prolific, prodigy, argilla, doccano, qualtrics, google_forms),
)


def platform_of(frame: pd.DataFrame) -> ModuleType | None:
    return next((platform for platform in PLATFORMS if platform.matches(frame)), None)


def recognise(frame: pd.DataFrame, notes: list[str]) -> Export | None:
    """The flat table and layout of a platform's export, or None if this is none."""
    if (platform := platform_of(frame)) is None:
        return None
    notes.insert(0, f"Read as an export from {platform.NAME}.")
    unwanted = Layout(drop=present(frame, getattr(platform, "UNWANTED", {})))
    frame, _ = filtered(frame, unwanted, notes)
    export: Export = platform.parse(frame, notes) if len(frame) else Export(frame, Layout())
    if not len(export.frame):
        raise InputError(f"the export has no usable votes. {' '.join(notes[1:])}".strip())
    export.platform = platform.NAME
    return export
