"""From an export to one draft table for each question."""

import re
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading.drafts import Draft
from crowdbayes.reading.exports.boxes import one_answer_each
from crowdbayes.reading.exports.export import Export, as_text
from crowdbayes.tables.columns import Columns, check_roles, named
from crowdbayes.tables.files import limits
from crowdbayes.tables.spelling import as_numbers, count, listed
from crowdbayes.tables.synonyms import SYNONYMS, plain

_PREFIX = re.compile(r"^(input|output|answer|golden)[:.]", re.IGNORECASE)
_SIDES = [("left", "right"), ("1", "2"), ("a", "b"), ("first", "second"), ("0", "1")]


def drafts(export: Export, columns: Columns, kind: str | None) -> dict[str, Draft]:
    """The export's questions. `columns` may pick the question (`label`) and name the task, sides or gold."""
    check_roles(columns)
    if not len(export.task):
        raise InputError(f"the export has no usable votes. {' '.join(export.notes)}".strip())
    given = {role: _input(export, name) for role, name in columns.items() if role != "label"}
    result = {}
    asked = _questions(export, columns.get("label"))
    for question, answer in asked.items():
        gold = given.get("gold", export.gold.get(question, export.gold.get("") if len(asked) == 1 else None))
        for name, label, known in one_answer_each(question, answer, gold):
            result[name] = _draft(export, given, name, label, known, kind or export.kinds.get(question))
            limits.check(len(result), limits.QUESTIONS, "questions")
    return result


def _input(export: Export, name: Hashable) -> pd.Series:
    names = list(export.inputs.columns)
    return as_text(export.inputs[named(names, name if name in names else _PREFIX.sub("", str(name)))])


def _questions(export: Export, wanted: Hashable | None) -> dict[str, pd.Series]:
    answers = {name: answer for name, answer in sorted(export.answers.items()) if (answer != "").any()}
    if wanted is not None:
        match = [
            name for name in answers if plain(name) in (plain(wanted), plain(_PREFIX.sub("", str(wanted))))
        ]
        if match:
            return {match[0]: answers[match[0]]}
        if wanted in export.inputs.columns:
            return {str(wanted): _input(export, wanted)}
        raise InputError(f"no question is called {wanted!r}; the questions are {listed(answers)}")
    closed = {name: answer for name, answer in answers.items() if not _is_free_text(name, answer)}
    if closed and len(closed) < len(answers):
        export.notes.append(
            f"Left out free text: {listed([name for name in answers if name not in closed])}."
        )
    answers = closed or answers
    if export.unsure and len(answers) > 1:
        likely = [name for name in answers if plain(name) in SYNONYMS["label"]]
        if len(likely) != 1:
            raise InputError(
                f"any of {listed(answers)} could be the answer: choose with columns={{'label': NAME}}"
                " or --column label=NAME"
            )
        export.notes.append(f"Took {likely[0]!r} as the answer, and the other columns as data.")
        return {likely[0]: answers[likely[0]]}
    if not answers:
        raise InputError(
            f"the export has no choices, ratings or comparisons. {' '.join(export.notes)}".strip()
        )
    return answers


def _is_free_text(name: str, answer: pd.Series) -> bool:
    said = answer[answer != ""].astype(str)
    mostly_new = len(said) >= 10 and said.nunique() > 0.8 * len(said)
    wordy = mostly_new and np.isnan(as_numbers(pd.Index(said[:100]))).any()
    return bool(wordy or re.fullmatch(r"(comment|feedback|note|remark)s?\d*", plain(name)))


def _draft(
    export: Export, given: dict[str, pd.Series], name: str, label: pd.Series, gold: Any, kind: str | None
) -> Draft:
    parts = {
        "task": export.task,
        "worker": export.worker,
        "label": label,
        "local": export.local,
        "stamp": export.stamp,
        "item": None if "task" in given else export.item,
        **given,
        "gold": gold,
    }
    said = {word.lower() for word in label.unique()} - {""}
    if "left" not in given and (kind in ("preferences", "similarities") or said == {"left", "right"}):
        if sides := _sides(export.inputs):
            parts |= sides
        elif kind in ("preferences", "similarities"):
            raise InputError(
                f"{name!r}: which of {listed(export.inputs.columns)} are the left and right items?"
                " Say with columns={'left': NAME, 'right': NAME} or --column left=NAME --column right=NAME"
            )
    frame = pd.DataFrame({role: part.array for role, part in parts.items() if part is not None}, label.index)
    notes = list(export.notes)
    if "left" in frame:
        frame = frame.drop(columns="gold", errors="ignore")
    elif (
        export.is_gold is not None
        and (expert := export.is_gold.to_numpy(bool) & (label != "").to_numpy()).any()
    ):
        frame["gold"] = np.where(expert, frame.label, frame.get("gold", ""))
        # A known answer is not a vote, but an item that has nothing else must still come out.
        others = frame.task[~expert & (label != "").to_numpy()]
        frame["label"] = frame.label.mask(expert & frame.task.isin(others).to_numpy(), "")
        notes.append(f"Took {count(int(expert.sum()), 'answer')} marked as ground truth as gold.")
    if blank := int((label == "").sum()):
        notes.append(f"Left out {count(blank, 'row')} with no answer to this question.")
    keep = (frame.label != "") | (frame.gold != "" if "gold" in frame else False)
    names = {
        role: part.name for role, part in parts.items() if role in ("left", "right") and part is not None
    }
    names = {role: column for role, column in names.items() if column not in frame.columns}
    return Draft(frame[keep].rename(columns=names), names, kind, notes=notes)


def _sides(inputs: pd.DataFrame) -> dict[str, pd.Series]:
    """The two inputs whose names differ only as left and right, 1 and 2, or a and b do. Ids come first."""
    names = {plain(name): name for name in inputs.columns}
    pairs = [
        (name, names[twin])
        for left, right in _SIDES
        for key, name in names.items()
        for twin in {key.removesuffix(left) + right, right + key.removeprefix(left)}
        if twin in names and len(twin) - len(right) == len(key) - len(left)
    ]
    pairs = [pair for pair in pairs if "id" in plain(pair[0])] if len(pairs) > 1 else pairs
    return {"left": inputs[pairs[0][0]], "right": inputs[pairs[0][1]]} if len(pairs) == 1 else {}


def settle_gold(draft: Draft) -> Draft:
    """Put each task's gold beside its votes, less the tasks on which the gold disagrees with itself."""
    frame = draft.frame
    if "gold" not in frame:
        return draft
    known = frame.loc[frame.gold != "", ["task", "gold"]].drop_duplicates()
    disputed = known.task.duplicated(keep=False)
    if disputed.any():
        draft.notes.append(
            f"Ignored the gold of {count(known.task[disputed].nunique(), 'task')}, which disagrees."
        )
    votes = frame[frame.label != ""].drop(columns="gold")
    known = known[~disputed & known.task.isin(votes.task)]
    return replace(draft, frame=votes.assign(gold=votes.task.map(known.set_index("task").gold)))
