"""Label Studio's JSON export."""

from collections import Counter
from typing import Any

import pandas as pd

from crowdbayes.reading.exports.export import (
    Export,
    by_question,
    cells,
    has,
    identity,
    is_true,
    objects,
    parsed,
)
from crowdbayes.tables.spelling import count

NAME = "Label Studio"
UPLOAD = r"^(?:https?://[^/]+)?/data/upload/(?:\d+/)?(?:[0-9a-f]{8}-)?"
_KINDS = {
    "choices": "labels",
    "taxonomy": "labels",
    "rating": "ratings",
    "number": "ratings",
    "selected": "preferences",
}


def matches(frame: pd.DataFrame) -> bool:
    return has(frame, "data", "annotations") or has(frame, "data", "completions")


def parse(frame: pd.DataFrame) -> Export:
    """A list of tasks with their annotations. Drafts and predictions are other fields, and are not read."""
    kinds: dict[str, str] = {}
    dropped: Counter[str] = Counter()
    rows, inputs = [], []
    answers: list[dict[str, Any]] = []
    work = cells(frame, "annotations" if has(frame, "annotations") else "completions")
    for row, task, data, annotations in zip(
        frame.index, cells(frame, "id"), cells(frame, "data"), work, strict=True
    ):
        data = parsed(data, row, "data")
        for annotation in objects(parsed(annotations, row, "annotations")):
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                dropped["skipped annotation"] += 1
                continue
            if annotation.get("last_action") == "rejected":
                dropped["rejected annotation"] += 1
                continue
            answers.append({})
            for result in objects(annotation.get("result")):
                name = str(result.get("from_name"))
                if (found := read_result(result.get("value"))) is None:
                    dropped["region, span or text result"] += 1
                else:
                    kinds[name], answers[-1][name] = found
            stamp = (
                f"{annotation['id']} {annotation['created_at']}"
                if {"id", "created_at"} <= set(annotation)
                else ""
            )
            rows.append(
                (
                    row,
                    task or row,
                    _person(annotation.get("completed_by")),
                    annotation.get("ground_truth"),
                    stamp,
                )
            )
            inputs.append(
                {name: str(value) for name, value in data.items()} if isinstance(data, dict) else {}
            )
    table = pd.DataFrame(rows, columns=["row", "task", "worker", "gold", "stamp"], dtype=object).set_index(
        "row"
    )
    data = pd.DataFrame(by_question(inputs, table.index), table.index)
    return Export(
        data,
        table.task.astype(str),
        table.worker,
        by_question(answers, table.index),
        [f"Left out {count(n, what)}." for what, n in sorted(dropped.items())],
        is_gold=is_true(table.gold),
        kinds=kinds,
        local=table.worker.astype(str).str.isdigit(),
        stamp=table.stamp,
        item=item_names(data) if len(data.columns) else None,
    )


def _person(completed_by: Any) -> str:
    if isinstance(completed_by, dict):
        completed_by = completed_by.get("id") or completed_by.get("email")
    return "" if completed_by is None else str(completed_by)


def read_result(value: Any) -> tuple[str, Any] | None:
    """The kind and answer of a result about the whole item."""
    if not isinstance(value, dict) or value.keys() & {"x", "start", "points"}:
        return None
    for field, kind in _KINDS.items():
        if isinstance(answer := value.get(field), list):
            return kind, tuple(" > ".join(map(str, c)) if isinstance(c, list) else str(c) for c in answer)
        if answer is not None:
            return kind, "" if field == "selected" and answer == "none" else str(answer)
    return None


def item_names(data: pd.DataFrame) -> pd.Series:
    """What was labelled, without the folder and random prefix that each install gives an upload."""
    return identity(data.astype(str).apply(lambda column: column.str.replace(UPLOAD, "", regex=True)))
