"""Label Studio's JSON export, and its flat ones: CSV, TSV and JSON-MIN."""

from collections import Counter
from typing import Any

import pandas as pd

from crowdbayes.tables.exports.export import (
    Export,
    as_text,
    by_question,
    cells,
    has,
    identity,
    is_true,
    objects,
    parsed,
    varying,
    without,
)
from crowdbayes.tables.spelling import count
from crowdbayes.tables.synonyms import plain, words

NAME = "Label Studio"
_BOOKKEEPING = words(
    "id annotationid annotator createdat updatedat leadtime wascancelled groundtruth agreement"
)
_UPLOAD = r"^(?:https?://[^/]+)?/data/upload/(?:\d+/)?(?:[0-9a-f]{8}-)?"
_KINDS = {
    "choices": "labels",
    "taxonomy": "labels",
    "rating": "ratings",
    "number": "ratings",
    "selected": "preferences",
}


def matches(frame: pd.DataFrame) -> bool:
    nested = has(frame, "data", "annotations") or has(frame, "data", "completions")
    return nested or has(frame, "annotation_id", "annotator", "id", "lead_time")


def parse(frame: pd.DataFrame) -> Export:
    return _flat(frame) if has(frame, "annotation_id") else _nested(frame)


def _nested(frame: pd.DataFrame) -> Export:
    """A list of tasks with their annotations. Drafts and predictions are other fields, and are not read."""
    kinds: dict[str, str] = {}
    dropped: Counter[str] = Counter()
    rows, inputs, answers = [], [], []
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
                if (found := _answer(result.get("value"))) is None:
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
        item=_item(data) if len(data.columns) else None,
    )


def _person(completed_by: Any) -> str:
    if isinstance(completed_by, dict):
        completed_by = completed_by.get("id") or completed_by.get("email")
    return "" if completed_by is None else str(completed_by)


def _answer(value: Any) -> tuple[str, Any] | None:
    """The kind and answer of a result about the whole item."""
    if not isinstance(value, dict) or value.keys() & {"x", "start", "points"}:
        return None
    for field, kind in _KINDS.items():
        if isinstance(answer := value.get(field), list):
            return kind, tuple(" > ".join(map(str, c)) if isinstance(c, list) else str(c) for c in answer)
        if answer is not None:
            return kind, "" if field == "selected" and answer == "none" else str(answer)
    return None


def _flat(frame: pd.DataFrame) -> Export:
    notes: list[str] = []
    frame = without(frame, is_true(cells(frame, "was_cancelled")), "skipped annotation", notes)
    task, worker = cells(frame, "id"), cells(frame, "annotator")
    own = {str(name): as_text(column) for name, column in frame.items() if plain(name) not in _BOOKKEEPING}
    kinds: dict[str, str] = {}
    answers = {
        name: column.map(lambda cell, name=name: _flat_answer(cell, name, kinds))
        for name, column in own.items()
    }
    # Answers and data share the columns. Data is the same for a task, and tends to differ between tasks.
    asked = {*kinds, *varying(own, task)}
    repeating = {name for name, column in own.items() if column.astype(str).nunique() < 0.9 * task.nunique()}
    uploads = [name for name, column in own.items() if column.astype(str).str.match(_UPLOAD).mean() > 0.5]
    chosen = asked or (repeating - set(uploads)) or set(own) - set(uploads)
    data = pd.DataFrame({name: column for name, column in own.items() if name not in chosen}, frame.index)
    item = (
        _item(data[uploads] if uploads and set(uploads) <= set(data) else data) if len(data.columns) else None
    )
    if uploads and item is not None and not varying({"id": task}, item + worker):
        task = item
    return Export(
        pd.DataFrame({"id": cells(frame, "id"), **own}),
        task,
        worker,
        {name: column for name, column in answers.items() if name in chosen},
        notes,
        is_gold=is_true(cells(frame, "ground_truth")),
        kinds=kinds,
        unsure=not asked,
        local=worker.str.isdigit(),
        stamp=cells(frame, "annotation_id") + " " + cells(frame, "created_at"),
        item=item,
    )


def _flat_answer(cell: Any, name: str, kinds: dict[str, str]) -> Any:
    """One choice is written as its text, and anything else as the result's JSON."""
    if isinstance(cell, str) and not cell.startswith(('{"', '[{"')):
        return cell
    value = parsed(cell, "with JSON", name)
    found = _answer(value[0] if isinstance(value, list) and value else value)
    if found is None:
        return ""
    kinds[name] = found[0]
    return found[1]


def _item(data: pd.DataFrame) -> pd.Series:
    """What was labelled, without the folder and random prefix that each install gives an upload."""
    return identity(data.astype(str).apply(lambda column: column.str.replace(_UPLOAD, "", regex=True)))
