"""Prodigy's JSON Lines."""

import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading.exports.export import Export, cells, column, has
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.rows import filtered, present
from crowdbayes.reading.selectors import FILE
from crowdbayes.reading.unpacking import entries

NAME = "Prodigy"
UNWANTED = {"answer": ["ignore"]}


def matches(frame: pd.DataFrame) -> bool:
    return has(frame, "_task_hash", "answer")


def parse(frame: pd.DataFrame, notes: list[str]) -> Export:
    """In a task with options, `answer` says whether the choice counts. In any other it is the vote."""
    worker = column(frame, "_annotator_id") or column(frame, "_session_id") or FILE
    data = [
        name for part in ("id", "text", "image", "audio", "video", "path") for name in column(frame, part)
    ]
    roles = {"task": column(frame, "_task_hash"), "worker": worker, "details": data}
    if label := column(frame, "accept"):
        frame, _ = filtered(frame, Layout(drop=present(frame, {"answer": ["reject"]})), notes)
        chosen = [tuple(map(str, entries(cell))) for cell in frame[label[0]]]
        return Export(
            frame.assign(**{str(label[0]): pd.Series(chosen, frame.index, object)}),
            Layout(roles | {"label": label}),
        )
    if cells(frame, "_view_id").str.endswith(("_manual", "relations", "text_input")).any():
        raise InputError(
            "the export has only spans, drawings or text, and no choices, ratings or comparisons"
        )
    return Export(frame, Layout(roles | {"label": column(frame, "answer"), "aspect": column(frame, "label")}))
