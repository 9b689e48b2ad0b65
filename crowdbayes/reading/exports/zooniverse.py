"""Zooniverse's classification export."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from textwrap import shorten
from typing import Any

import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading.exports.export import (
    Export,
    by_question,
    cells,
    column,
    has,
    is_true,
    note_dropped,
    objects,
    parsed,
)
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.selectors import EXPERT, LOCAL, STAMP
from crowdbayes.reading.unpacking import structure
from crowdbayes.tables.files import limits
from crowdbayes.tables.spelling import listed

NAME = "Zooniverse"
_UNKNOWN = "unknown answer label"
_ASKED = "annotations", "workflow_id", "workflow_version"
Asked = tuple[str, str, str, str]  # workflow, task key, wording, version


def matches(frame: pd.DataFrame) -> bool:
    return has(frame, "annotations", "subject_ids", "user_name")


def parse(frame: pd.DataFrame, notes: list[str]) -> Export:
    # Most classifications are word for word like some other, so each different one is parsed once.
    annotations, *versions = (cells(frame, name).tolist() for name in _ASKED)
    seen: dict[tuple[Any, ...], int] = {}
    like = [
        seen.setdefault((cell if isinstance(cell, str) else place, workflow, version), place)
        for place, (cell, workflow, version) in enumerate(zip(annotations, *versions, strict=True))
    ]
    rows, uses, numbers, dropped = [], Counter(like), frame.index.tolist(), Counter[str]()
    for (_, workflow, version), place in seen.items():
        left_out: list[str] = []
        answers = _answers(parsed(annotations[place], numbers[place], "annotations"), left_out)
        rows.append({(workflow, key, wording, version): answer for key, wording, answer in answers})
        for what in left_out:
            dropped[what] += uses[place]
    note_dropped(dropped, notes)
    _join_shortcuts(rows, notes)
    given: dict[Asked, Counter[Any]] = defaultdict(Counter)
    for row, place in zip(rows, seen.values(), strict=True):
        for asked, answer in row.items():
            given[asked][answer] += uses[place]
    # A list that is always empty is a drawing on which nobody drew, and one that is not may hold no drawing.
    chosen = {asked[:2] for asked, answers in given.items() if any(answers)}
    if not chosen and dropped["drawing"]:
        raise InputError("the export has only drawings, and no choices, ratings or comparisons")
    names = _question_names({asked: n for asked, n in given.items() if asked[:2] in chosen}, notes)
    named = ({names[asked]: answer for asked, answer in row.items() if asked in names} for row in rows)
    different = by_question(named, pd.Index(seen.values(), dtype=int))
    limits.check_shape(len(frame), different.shape[1])
    worker, subject = cells(frame, "user_name"), _subject_data(frame)
    marks = {
        EXPERT: is_true(cells(frame, "gold_standard")),
        LOCAL: worker.str.startswith("not-logged-in"),
        STAMP: cells(frame, "classification_id"),
    }
    flat = pd.concat([frame.assign(**marks), subject, different.loc[like].set_axis(frame.index)], axis=1)
    roles = {"task": column(frame, "subject_ids"), "worker": column(frame, "user_name")}
    return Export(flat, Layout(roles | {"label": list(different), "details": list(subject)}))


def _answers(annotations: Any, dropped: list[str]) -> Iterator[tuple[str, str, Any]]:
    """The task key, wording and answer of each question, from inside combo tasks too."""
    for annotation in objects(annotations):
        key, wording = str(annotation.get("task")), " ".join(str(annotation.get("task_label") or "").split())
        value = annotation.get("value")
        parts = [value] if isinstance(value, dict) else objects(value)
        if "markIndex" in annotation:
            dropped.append("follow-up answer")
        elif any("task" in part for part in parts):
            yield from _answers(parts, dropped)
        elif any("select_label" in part for part in parts):
            for part in parts:
                if (chosen := part.get("label") or part.get("value")) not in (None, ""):
                    title = str(part.get("select_label"))
                    yield (
                        (key, title, str(chosen))
                        if part is value
                        else (f"{key} {title}", wording, str(chosen))
                    )
        elif any("choice" not in part for part in parts):
            dropped += ["drawing"] * len(parts)
            dropped += ["follow-up answer"] * sum(len(objects(part.get("details"))) for part in parts)
        elif isinstance(value, list):
            choices = [str(entry["choice"] if isinstance(entry, dict) else entry) for entry in value]
            known = tuple(choice for choice in choices if choice != _UNKNOWN)
            dropped += [_UNKNOWN] * (len(choices) - len(known))
            dropped += ["follow-up answer"] * sum(len(structure(part.get("answers")) or ()) for part in parts)
            if known or not choices:
                yield key, wording, known
        elif value == _UNKNOWN:
            dropped.append(_UNKNOWN)
        else:
            yield key, wording, "" if value is None else str(value)


def _join_shortcuts(rows: list[dict[Asked, Any]], notes: list[str]) -> None:
    """A shortcut such as "Nothing here" is a task of its own, ticked just where another is left empty."""
    beside: dict[tuple[Asked, Asked], set[tuple[bool, bool]]] = defaultdict(set)
    for row in rows:
        for shortcut in (asked for asked in row if not asked[2] and isinstance(row[asked], tuple)):
            for main in row.keys() - {shortcut}:
                beside[shortcut, main].add((bool(row[shortcut]), bool(row[main])))
    # The two could be the other way round, and the shortcut is the one with fewer answers.
    n_answers = {asked: len({row.get(asked) for row in rows}) for pair in beside for asked in pair}
    joined: set[Asked] = set()
    for shortcut, main in sorted(beside, key=lambda pair: (n_answers[pair[0]], -n_answers[pair[1]], pair)):
        states = beside[shortcut, main]
        if (True, False) in states and (True, True) not in states and not {shortcut, main} & joined:
            joined.add(shortcut)
            for row in (row for row in rows if shortcut in row):
                row[main] = row.pop(shortcut) or row.get(main, "")
            if (note := f"Took the shortcut {shortcut[1]} as an answer to {main[1]}.") not in notes:
                notes.append(note)


def _subject_data(frame: pd.DataFrame) -> pd.DataFrame:
    """Each subject's own fields, as its first classification has them."""
    if not has(frame, "subject_data"):
        return frame[[]]
    subject, data = cells(frame, "subject_ids"), cells(frame, "subject_data")
    first = ~subject.duplicated()
    found = (structure(cell) for cell in data[first].tolist())
    fields = (next(iter(objects(list(one.values()))), {}) if isinstance(one, dict) else {} for one in found)
    table = by_question(fields, pd.Index(subject[first]))
    # A field that begins with # or ! is hidden from volunteers, so it stays out of whatever is passed on.
    table = table[[name for name in table if name != "retired" and not name.startswith(("#", "!"))]]
    table = table.rename(columns=lambda name: f"input.{name}" if name in frame else name)
    return table.loc[subject].set_axis(frame.index) if len(table.columns) else frame[[]]


def _question_names(given: dict[Asked, Counter[Any]], notes: list[str]) -> dict[Asked, str]:
    """Versions of a task are one question while its wording and answers stay the same."""
    versions: dict[tuple[str, str], list[list[Asked]]] = defaultdict(list)
    for asked in sorted(given, key=lambda asked: (-given[asked].total(), asked)):
        groups = versions[asked[:2]]
        same = [group for group in groups if group[0][2] == asked[2] and _fits(given[asked], given[group[0]])]
        if same:
            same[0].append(asked)
        else:
            groups.append([asked])
    several_workflows = len({workflow for workflow, _ in versions}) > 1
    names: dict[Asked, str] = {}
    for (workflow, key), groups in sorted(versions.items()):
        name = f"workflow {workflow} {key}" if several_workflows else key
        if len(groups) > 1:
            notes.append(
                f"{name} is worded differently in versions {listed([g[0][3] for g in groups])}: kept apart."
            )
        for group in groups:
            _, _, wording, version = group[0]
            title = f"{name} v{version}" if len(groups) > 1 else name
            names |= dict.fromkeys(
                group, f"{title}: {shorten(wording, 120, placeholder='...')}" if wording else title
            )
    return names


def _fits(answers: Counter[Any], established: Counter[Any]) -> bool:
    unseen = sum(n for answer, n in answers.items() if answer and answer not in established)
    return len(established) < 2 or unseen < 0.2 * answers.total()
