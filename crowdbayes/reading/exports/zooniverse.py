"""Zooniverse's classification export."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from crowdbayes.reading.exports.export import Export, by_question, cells, has, is_true, objects, parsed
from crowdbayes.tables.files import limits
from crowdbayes.tables.spelling import count, listed

NAME = "Zooniverse"
_UNKNOWN = "unknown answer label"
_ASKED = "annotations", "workflow_id", "workflow_version"
Asked = tuple[str, str, str, str]  # workflow, task key, wording, version


def matches(frame: pd.DataFrame) -> bool:
    return has(frame, "annotations", "subject_ids", "user_name")


def parse(frame: pd.DataFrame) -> Export:
    notes: list[str] = []
    dropped: Counter[str] = Counter()
    given: dict[Asked, Counter[Any]] = defaultdict(Counter)
    # Most classifications are word for word like some other, so each different one is parsed once.
    annotations, *versions = (cells(frame, name).tolist() for name in _ASKED)
    seen: dict[tuple[Any, ...], int] = {}
    like = [
        seen.setdefault((cell if isinstance(cell, str) else place, workflow, version), place)
        for place, (cell, workflow, version) in enumerate(zip(annotations, *versions, strict=True))
    ]
    rows, uses, numbers = [], Counter(like), frame.index.tolist()
    for (_, workflow, version), place in seen.items():
        left_out: list[str] = []
        answers = _answers(parsed(annotations[place], numbers[place], "annotations"), left_out)
        rows.append({(workflow, key, wording, version): answer for key, wording, answer in answers})
        for asked, answer in rows[-1].items():
            given[asked][answer] += uses[place]
        for what in left_out:
            dropped[what] += uses[place]
    notes += [f"Left out {count(n, what)}." for what, n in sorted(dropped.items())]
    names = _question_names(given, notes)
    named = ({names[asked]: answer for asked, answer in row.items()} for row in rows)
    different = by_question(named, pd.Index(seen.values(), dtype=int))
    limits.check_shape(len(frame), len(different))
    worker = cells(frame, "user_name")
    return Export(
        frame,
        cells(frame, "subject_ids"),
        worker,
        {name: column.loc[like].set_axis(frame.index) for name, column in different.items()},
        notes,
        is_gold=is_true(cells(frame, "gold_standard")),
        local=worker.str.startswith("not-logged-in"),
        stamp=cells(frame, "classification_id"),
    )


def _answers(annotations: Any, dropped: list[str]) -> Iterator[tuple[str, str, Any]]:
    """The task key, wording and answer of each question, from inside combo tasks too."""
    for annotation in objects(annotations):
        key, wording = str(annotation.get("task")), str(annotation.get("task_label") or "")
        value = annotation.get("value")
        parts = objects(value)
        if any("task" in part for part in parts):
            yield from _answers(parts, dropped)
        elif any("select_label" in part for part in parts):
            for part in parts:
                if chosen := part.get("label") or part.get("value"):
                    yield f"{key} {part.get('select_label')}", wording, str(chosen)
        elif isinstance(value, dict) or any("choice" not in part for part in parts):
            dropped.append("drawing")
        elif isinstance(value, list):
            choices = [str(entry["choice"] if isinstance(entry, dict) else entry) for entry in value]
            known = tuple(choice for choice in choices if choice != _UNKNOWN)
            dropped += [_UNKNOWN] * (len(choices) - len(known))
            if known or not choices:
                yield key, wording, known
        elif value == _UNKNOWN:
            dropped.append(_UNKNOWN)
        elif value is not None:
            yield key, wording, str(value)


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
            names |= dict.fromkeys(group, f"{name} v{group[0][3]}" if len(groups) > 1 else name)
    return names


def _fits(answers: Counter[Any], established: Counter[Any]) -> bool:
    unseen = sum(n for answer, n in answers.items() if answer not in established)
    return len(established) < 2 or unseen < 0.2 * answers.total()
