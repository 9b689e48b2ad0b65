"""Mechanical Turk's batch results."""

import re
from collections import defaultdict
from typing import Any

import pandas as pd

from crowdbayes.reading.exports.export import (
    Export,
    by_question,
    cells,
    has,
    objects,
    parsed,
    prefixed,
    without,
)
from crowdbayes.tables.spelling import count, listed
from crowdbayes.tables.synonyms import SYNONYMS, plain

NAME = "Mechanical Turk"
Fields = dict[str, pd.Series]


def matches(frame: pd.DataFrame) -> bool:
    return has(frame, "HITId", "WorkerId") and any(str(name).lower().startswith("answer.") for name in frame)


def parse(frame: pd.DataFrame) -> Export:
    notes: list[str] = []
    # An x under `Reject` is a rejection that the requester has yet to upload.
    rejected = (cells(frame, "AssignmentStatus").str.lower() == "rejected") | (cells(frame, "Reject") != "")
    frame = without(frame, rejected, "rejected assignment", notes)
    inputs, answers = prefixed(frame, "input."), _answers(prefixed(frame, "answer."), frame.index)
    task, worker = cells(frame, "HITId"), cells(frame, "WorkerId")
    if (slots := _slots(inputs, answers)) is not None:
        notes.append(f"Each HIT holds {count(len(slots), 'item')}, named HITId/number.")
        inputs, _ = _unroll(inputs, len(slots))
        answers, others = _unroll(answers, len(slots))
        if others:
            notes.append(f"Left out answers about a whole HIT: {listed(others)}.")
        task, worker = pd.concat([task + f"/{slot}" for slot in slots]), pd.concat([worker] * len(slots))
    gold = {
        question: column
        for question in answers
        for name, column in inputs.items()
        if plain(name) in (f"gold{plain(question)}", f"{plain(question)}gold")
    }
    for name in inputs:
        if plain(name) in SYNONYMS["gold"]:
            gold[""] = inputs[name]
    table = pd.DataFrame({name: column.array for name, column in inputs.items()}, task.index)
    return Export(table, task, worker, answers, notes, gold=gold)


def _answers(fields: Fields, index: pd.Index) -> Fields:
    """Answers by question. A group of radio buttons or boxes comes as a true or false for each option."""
    for name in [name for name in fields if plain(name) == "taskanswers"]:
        forms = (objects(parsed(cell, row, "Answer.taskAnswers")) for row, cell in fields.pop(name).items())
        fields |= by_question((_flat(form[0]) if form else {} for form in forms), index)
    answers: Fields = {}
    options: dict[str, Fields] = defaultdict(dict)
    for name, column in fields.items():
        question, _, option = name.partition(".")
        if option and column.astype(str).str.lower().isin(["true", "false", ""]).all():
            options[question][option] = column.str.lower()
        else:
            choices = column.map(lambda cell: tuple(cell.split("|")) if "|" in cell else cell)
            answers[re.sub(r"\.labels?$", "", name)] = choices
    for question, boxes in options.items():
        rows = zip(*boxes.values(), strict=True)
        ticked = [
            tuple(o for o, box in zip(boxes, row, strict=True) if box == "true") if any(row) else ""
            for row in rows
        ]
        answers[question] = pd.Series(ticked, index, dtype=object) if len(boxes) > 1 else boxes.popitem()[1]
    return answers


def _flat(form: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for name, value in form.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = (
                "|".join(map(str, value)) if isinstance(value, list) else str("" if value is None else value)
            )
    return flat


def _numbered(fields: Fields) -> dict[str, dict[int, pd.Series]]:
    """The fields that have a number in their name, by the rest of the name, in numeric order."""
    families: dict[str, dict[int, pd.Series]] = defaultdict(dict)
    for name, column in fields.items():
        if match := re.fullmatch(r"(.*?)[_ -]?(\d{1,6})(\D*)", name):
            families[(match[1] + match[3]).strip("_ -") or "answer"][int(match[2])] = column
    return {stem: dict(sorted(family.items())) for stem, family in families.items() if len(family) > 1}


def _slots(inputs: Fields, answers: Fields) -> list[int] | None:
    """The items' numbers, if inputs and answers are numbered alike."""
    sizes = {len(family) for family in _numbered(answers).values()}
    return max(
        (list(family) for family in _numbered(inputs).values() if len(family) in sizes), key=len, default=None
    )


def _unroll(fields: Fields, n_slots: int) -> tuple[Fields, list[str]]:
    """The fields that each item has, with a row for each item, and the names of the others."""
    families = {stem: family for stem, family in _numbered(fields).items() if len(family) == n_slots}
    used = {id(column) for family in families.values() for column in family.values()}
    others = [name for name, column in fields.items() if id(column) not in used]
    return {stem: pd.concat(family.values()) for stem, family in families.items()}, others
