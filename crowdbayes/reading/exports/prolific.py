"""Prolific's report on a batch: a row for each item and question, with a slot for each annotator."""

import pandas as pd

from crowdbayes.reading.exports.export import Export, column, has
from crowdbayes.reading.guessing.facts import Facts
from crowdbayes.reading.layout import Layout

NAME = "Prolific"
UNWANTED = {"tasktype": ["free_text"]}


def matches(frame: pd.DataFrame) -> bool:
    return has(frame, "DataPoint_ID", "Annotator1_ID", "Annotator1_Response")


def parse(frame: pd.DataFrame, notes: list[str]) -> Export:
    task, facts = column(frame, "DataPoint_ID"), Facts(frame)
    worker, label = (
        str(column(frame, f"Annotator1_{part}")[0]).replace("1", "*") for part in ("ID", "Response")
    )
    data = [name for name in facts.names if not str(name).lower().startswith(("annotator", "task_"))]
    roles = {
        "task": task,
        "worker": worker,
        "label": label,
        "aspect": column(frame, "Task_Question") or column(frame, "Question"),
    }
    return Export(frame, Layout(roles | {"details": [name for name in data if facts.fix(task, name)]}))
