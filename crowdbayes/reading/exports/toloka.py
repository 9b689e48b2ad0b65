"""Toloka's TSV of assignments."""

import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading.exports.export import Export, cells, column, has, identity, prefixed
from crowdbayes.reading.guessing.facts import Facts
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.selectors import bare

NAME = "Toloka"
UNWANTED = {"assignmentstatus": ["rejected", "skipped", "expired", "active"]}


def matches(frame: pd.DataFrame) -> bool:
    return has(frame, "ASSIGNMENT:worker_id")


def parse(frame: pd.DataFrame, notes: list[str]) -> Export:
    inputs, outputs = prefixed(frame, "input:"), prefixed(frame, "output:")
    task, facts = column(frame, "ASSIGNMENT:task_id"), Facts(frame)
    # Some exports give one id to a whole page of tasks.
    if (cells(frame, "ASSIGNMENT:task_id") == "").any() or not all(facts.fix(task, name) for name in inputs):
        if not inputs:
            raise InputError("the export has neither a task's id nor inputs to identify a task")
        task = identity(frame, inputs)
    gold = {name: known[0] for name in outputs if (known := column(frame, f"GOLDEN:{bare(name)}"))}
    worker = column(frame, "ASSIGNMENT:worker_id")
    return Export(frame, Layout({"task": task, "worker": worker, "label": outputs, "details": inputs}), gold)
