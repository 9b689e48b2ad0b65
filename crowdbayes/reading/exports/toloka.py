"""Toloka's TSV of assignments."""

import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading.exports.export import Export, cells, has, identity, prefixed, without

NAME = "Toloka"


def matches(frame: pd.DataFrame) -> bool:
    return has(frame, "ASSIGNMENT:worker_id")


def parse(frame: pd.DataFrame) -> Export:
    notes: list[str] = []
    for status in ("rejected", "skipped", "expired", "active"):
        frame = without(
            frame, cells(frame, "ASSIGNMENT:status").str.lower() == status, f"{status} row", notes
        )
    inputs = pd.DataFrame(prefixed(frame, "input:"), frame.index)
    task = cells(frame, "ASSIGNMENT:task_id")
    if (task == "").any() or _one_id_a_page(inputs, task):
        if not len(inputs.columns):
            raise InputError(
                "the export has neither ASSIGNMENT:task_id nor INPUT: columns to identify a task"
            )
        task = identity(inputs)
    worker = cells(frame, "ASSIGNMENT:worker_id")
    return Export(inputs, task, worker, prefixed(frame, "output:"), notes, gold=prefixed(frame, "golden:"))


def _one_id_a_page(inputs: pd.DataFrame, task: pd.Series) -> bool:
    return len(inputs.astype(str).assign(_task=task).drop_duplicates()) > len(task.unique())
