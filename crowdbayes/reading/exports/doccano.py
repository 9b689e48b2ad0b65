"""doccano's export, which has a file for each user."""

import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading.exports.export import Export, column, has, split
from crowdbayes.reading.guessing import names
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.selectors import FILE, ITEM, own
from crowdbayes.reading.unpacking import structure

NAME = "doccano"


def matches(frame: pd.DataFrame) -> bool:
    shown = has(frame, "text") or has(frame, "filename")
    return (
        "Comments" in frame
        and has(frame, "id", "label")
        and shown
        and not names.for_role(own(frame), "worker")
    )


def parse(frame: pd.DataFrame, notes: list[str]) -> Export:
    (label,) = column(frame, "label")
    if any(isinstance(entry, list | dict) for cell in frame[label] for entry in structure(cell) or ()):
        raise InputError("the export has only spans or drawings, and no choices, ratings or comparisons")
    boxes = split(frame[label], "#")
    boxes = boxes.map(lambda cell: cell or "")  # an item that the user has not reached has no labels either
    roles = {"task": column(frame, "id"), "worker": FILE, "label": label}
    data = column(frame, "text") + column(frame, "filename")  # which hold across projects, as ids do not
    return Export(
        frame.assign(**{str(label): boxes, ITEM: frame[data[-1]]}), Layout(roles | {"details": data})
    )
