"""Results as Label Studio's predictions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading.exports.boxes import NO_BOX
from crowdbayes.reading.inspection import Reading
from crowdbayes.tables.spelling import listed

Control = dict[str, str]
_TYPES = {"labels": "choices", "ratings": "number"}


def controls(reading: Reading, to_name: str | None) -> dict[str, Control]:
    """For each table of labels or ratings, the control that takes its answers."""
    if len(reading.layouts) > 1 or ("pooled" in reading.layouts and _is_from_studio(reading)):
        raise InputError("predictions are for one project's tasks: give one file")
    found = {
        name: {"from_name": "label", "type": _TYPES[table.kind], "to_name": to_name or ""}
        | reading.drafts[name].control
        for name, table in reading.tables.items()
        if table.kind in _TYPES
    }
    if not found:
        raise InputError("only labels and ratings can be written as predictions")
    if unknown := [control["from_name"] for control in found.values() if not control["to_name"]]:
        raise InputError(
            f"only Label Studio's JSON export says which tag {listed(unknown)} is about:"
            " give the control's toName with --to-name"
        )
    if _is_from_studio(reading) and any(layout["task"] != ["id"] for layout in reading.layouts.values()):
        raise InputError("predictions need Label Studio's own ids: export as JSON, or pass --column task=id")
    return found


def predictions(
    reading: Reading, answers: Mapping[str, pd.DataFrame], to_name: str | None
) -> list[dict[str, Any]]:
    """One for each task of an export. Votes from anywhere else give new tasks, each with its prediction.

    A prediction's score is the lowest confidence among its labels.
    """
    results: dict[str, dict[tuple[str, str], dict[str, Any]]] = defaultdict(dict)
    score: dict[str, float] = {}
    data: dict[str, Any] = {}
    exported = _is_from_studio(reading)
    for name, control in controls(reading, to_name).items():
        table, frame = reading.tables[name], answers[name]
        if table.details is not None:
            data |= table.details.set_axis(table.details.index.astype(str)).to_dict("index")
        for item, answer, confidence in _rows(frame, table.kind):
            task, _, index = item.partition("/") if exported else (item, "", "")
            score[task] = min(score.get(task, 1.0), confidence)
            result = results[task].setdefault((control["from_name"], index), _result(control, index))
            _enter(result["value"], control, answer)
    made = {
        task: {
            "result": [result for result in found.values() if result["value"]],
            "score": score[task],
            "model_version": f"crowdbayes {version('crowdbayes')}",
        }
        for task, found in results.items()
    }
    if not exported:
        return [
            {"data": {"task": task, **data.get(task, {})}, "predictions": [one]} for task, one in made.items()
        ]
    if odd := [task for task in made if not task.isdecimal()]:
        raise InputError(f"{odd[0]!r} is not a task's id in Label Studio: export as JSON")
    return [{"task": int(task), **one} for task, one in made.items()]


def _is_from_studio(reading: Reading) -> bool:
    return any(draft.platform == "Label Studio" for draft in reading.drafts.values())


def _rows(answers: pd.DataFrame, kind: str) -> Iterator[tuple[str, Any, float]]:
    confidence = answers["confidence"].tolist() if kind == "labels" else [1.0] * len(answers)
    return zip(map(str, answers.index), answers.iloc[:, 0].tolist(), confidence, strict=True)


def _result(control: Control, index: str) -> dict[str, Any]:
    result: dict[str, Any] = {part: control[part] for part in ("from_name", "to_name", "type")}
    return result | {"value": {}} | ({"item_index": int(index)} if index else {})


def _enter(value: dict[str, Any], control: Control, answer: Any) -> None:
    """Undo the reader's spelling of an answer. Label Studio drops a choice that is not exactly its own."""
    kind = control["type"]
    if kind in ("rating", "number"):
        value[kind] = round(float(answer)) if kind == "rating" else float(answer)
        return
    if "box" in control:
        boxes = [control["box"]] * (answer == "yes")
    else:
        boxes = [] if answer == NO_BOX else str(answer).split(" + ") if "joined" in control else [str(answer)]
    for box in boxes:
        value.setdefault(kind, []).append(box.split(" > ") if kind == "taxonomy" else box)
