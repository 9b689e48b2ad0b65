"""Label Studio's JSON export."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

import pandas as pd

from crowdbayes.reading.exports.export import (
    Export,
    by_question,
    cells,
    has,
    is_true,
    item_names,
    note_dropped,
    objects,
    parsed,
)
from crowdbayes.reading.guessing.facts import Facts
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.selectors import EXPERT, ITEM, LOCAL, STAMP

NAME = "Label Studio"
UPLOAD = r"^(?:https?://[^/]+)?/data/upload/(?:\d+/)?(?:[0-9a-f]{8}-)?"
_KINDS = {
    "choices": "labels",
    "taxonomy": "labels",
    "rating": "ratings",
    "number": "ratings",
    "selected": "preferences",
}
_ITS_OWN = ("id", "completed_by")


def matches(frame: pd.DataFrame) -> bool:
    return has(frame, "data", "annotations") or has(frame, "data", "completions")


def parse(frame: pd.DataFrame, notes: list[str]) -> Export:
    """A list of tasks with their annotations. Drafts and predictions are other fields, and are not read."""
    export, dropped = Export(frame, Layout()), Counter[str]()
    rows, inputs, answers = [], [], []
    for row, task, data, annotation in _annotations(frame, dropped):
        stamp = (
            f"{annotation['id']} {annotation['created_at']}"
            if {"id", "created_at"} <= annotation.keys()
            else ""
        )
        worker, expert = _person(annotation.get("completed_by")), annotation.get("ground_truth")
        for index, answer in _by_item(objects(annotation.get("result")), export, dropped).items():
            part = "" if index is None else f"/{index}"
            rows.append((row, f"{task or row}{part}", worker, expert, stamp and stamp + part))
            inputs.append(
                data if index is None else {name: entry(cell, index) for name, cell in data.items()}
            )
            answers.append(answer)
    note_dropped(dropped, notes)
    table = pd.DataFrame(rows, columns=["row", *_ITS_OWN, EXPERT, STAMP]).set_index("row")
    asked, data = by_question(answers, table.index), by_question(inputs, table.index).astype(str)
    item = items(data, table.id, table.completed_by)
    data.columns = [f"input.{name}" if name in (*_ITS_OWN, *asked) else name for name in data]
    marks = {EXPERT: is_true(table[EXPERT]), LOCAL: table.completed_by.astype(str).str.isdigit(), ITEM: item}
    export.frame = pd.concat([table.assign(**marks), data, with_unticked(asked)], axis=1)
    export.layout = Layout(
        {"task": "id", "worker": "completed_by", "label": list(asked), "details": list(data)}
    )
    return export


def _annotations(frame: pd.DataFrame, dropped: Counter[str]) -> Iterator[tuple[Hashable, str, Any, Any]]:
    """Each finished annotation, after its task's row, id and data."""
    work = cells(frame, "annotations" if has(frame, "annotations") else "completions")
    columns = (cells(frame, "id").tolist(), cells(frame, "data").tolist(), work.tolist())
    for row, task, data, annotations in zip(frame.index, *columns, strict=True):
        data, annotations = parsed(data, row, "data"), objects(parsed(annotations, row, "annotations"))
        if not annotations:
            dropped["unannotated task"] += 1
        for annotation in annotations:
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                dropped["skipped annotation"] += 1
            elif annotation.get("last_action") == "rejected":
                dropped["rejected annotation"] += 1
            else:
                yield row, task, data if isinstance(data, dict) else {}, annotation


def _by_item(
    results: list[dict[str, Any]], export: Export, dropped: Counter[str]
) -> dict[Any, dict[str, Any]]:
    """The answers about the whole task, under None, and about each of its items, by number."""
    answers: dict[Any, dict[str, Any]] = defaultdict(dict)
    for result in results:
        name = str(result.get("from_name"))
        if (found := read_result(result.get("value"))) is None:
            dropped["region, span, ranking or text result"] += 1
            continue
        column, index = f"answer.{name}" if name in _ITS_OWN else name, result.get("item_index")
        export.kinds[column], answers[None if index is None else str(index)][column] = found
        if column not in export.controls:
            export.controls[column] = {
                part: str(result.get(part)) for part in ("from_name", "to_name", "type")
            }
    return answers or {None: {}}


def entry(cell: Any, index: str) -> Any:
    """One item's own part of a field that lists all the task's items."""
    return (
        cell[int(index)] if isinstance(cell, list) and index.isdecimal() and int(index) < len(cell) else cell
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
            boxes = tuple(" > ".join(map(str, c)) if isinstance(c, list) else str(c) for c in answer)
            return kind, boxes[0] if len(boxes) == 1 else boxes
        if answer is not None:
            return kind, "" if field == "selected" and answer == "none" else str(answer)
    return None


def with_unticked(answers: pd.DataFrame) -> pd.DataFrame:
    """Where several boxes may be ticked, an annotation with no result has ticked none."""
    boxes = [
        name for name, cells in answers.items() if cells.dtype == object and tuple in set(map(type, cells))
    ]
    return answers.assign(**{str(name): answers[name].map(lambda cell: cell or ()).array for name in boxes})


def items(data: pd.DataFrame, task: pd.Series, worker: pd.Series) -> pd.Series:
    """What was labelled, without each install's own prefix to an upload, if that confuses no tasks."""
    if not len(data.columns):
        return task
    names = item_names(data.apply(lambda column: column.astype(str).str.replace(UPLOAD, "", regex=True)))
    facts = Facts(pd.DataFrame({"name": names.array, "worker": worker.array, "task": task.array}))
    return names if facts.fix(["name", "worker"], "task") else item_names(data)
