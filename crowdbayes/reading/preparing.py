"""From one file or frame to drafts: load it, choose its rows, settle its layout, and reshape it."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.core.kind import BUILT_IN, Kind, kinds
from crowdbayes.errors import InputError
from crowdbayes.reading import exports
from crowdbayes.reading.drafts import Draft, drafts
from crowdbayes.reading.exports import questions
from crowdbayes.reading.guessing import guess
from crowdbayes.reading.layout import ROLES, Layout, Unclear
from crowdbayes.reading.rows import filtered
from crowdbayes.reading.selectors import FILE, MADE_UP, ROW, as_runs, own, select, short
from crowdbayes.reading.unpacking import unpacked
from crowdbayes.tables.columns import find, missing, named
from crowdbayes.tables.files import is_file, read_frame
from crowdbayes.tables.spelling import listed
from crowdbayes.tables.synonyms import SYNONYMS, plain

_SAME_AS_LABEL = {"answer": None, "similar": "similarities", "winner": "preferences"}
_SINGLE = ("left_won", "winner", "loser", "question", "gold", "count")


def load(source: Any, given: Layout, notes: list[str]) -> pd.DataFrame:
    """The table, with a name of its own for each column and a number for each row."""
    frame = read_frame(source, given.sheet, notes, given.header)
    if not len(frame):
        raise InputError("the table has no rows")
    has_ids = frame.index.dtype.kind not in "iu" and frame.index.nlevels == 1
    if has_ids and not given["task"] and not find(frame.columns, ["task", "worker"]):
        frame = frame.reset_index(names="task")
    names = [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else name
        for name in frame.columns.tolist()
    ]
    names = [name if name != "" else f"column {j}" for j, name in enumerate(names, 1)]
    copies = {name: count(1) for name, uses in Counter(names).items() if uses > 1}
    names = [f"{name} ({next(copies[name])})" if name in copies else name for name in names]
    numbered = is_file(source) or not frame.index.is_unique or frame.index.nlevels > 1
    row = np.arange(1, len(frame) + 1) if numbered else frame.index
    return frame.set_axis(pd.Index(names, object), axis=1).assign(**{ROW: row})


def prepare(frame: pd.DataFrame, file: str | None, given: Layout, notes: list[str]) -> dict[str, Draft]:
    """A draft for each question. Each has the whole layout, as it would be given to get the same again."""
    frame, waiting = filtered(frame, given, notes)
    if kind := _users_kind(frame, given, notes):
        return {"": _as_it_is(_unpacked(frame, given, waiting, notes), given, kind, notes)}
    export = exports.recognise(frame, notes)
    frame = _unpacked(export.frame if export else frame, given, waiting, notes)
    given = _resolved(given, own(frame), export.layout["label"] if export else [])
    try:
        frame, layout = (
            questions.settle(export, frame, given, notes) if export else guess(frame, given, notes)
        )
    except Unclear as error:
        error.layouts = [
            _printable(layout.over(replace(given, columns={})), frame) for layout in error.layouts
        ]
        raise
    if FILE not in frame and any(FILE in names for names in layout.columns.values()):
        frame = frame.assign(**{FILE: file})
    if export:
        result = questions.finish(export, drafts(frame, layout, questions.beside(export, frame, layout)))
    else:
        _note_guesses(layout, given, notes)
        result = {name: draft for _, name, draft in drafts(frame, layout, [])}
    shown = _printable(layout, frame)
    return {
        name: replace(draft, layout=shown, given=given, notes=[*notes, *draft.notes])
        for name, draft in result.items()
    }


def _unpacked(frame: pd.DataFrame, given: Layout, waiting: Layout, notes: list[str]) -> pd.DataFrame:
    frame, waiting = filtered(unpacked(frame, given.unpack, notes), waiting, notes)
    for name in (*waiting.where, *waiting.drop):
        named(own(frame), name)
    return frame


def _resolved(given: Layout, names: list[Hashable], asked: list[Hashable]) -> Layout:
    """With the columns as the file spells them, and each role under one name."""
    if unknown := [role for role in given.columns if role not in (*ROLES, *_SAME_AS_LABEL)]:
        raise InputError(
            f"{listed(unknown)} is not a role: map roles to your columns, as in {{'label': 'my column'}};"
            f" the roles are {', '.join(ROLES)}"
        )
    columns = {
        role: [name for one in several for name in select(names, one)]
        for role, several in given.columns.items()
    }
    if crowded := [role for role in _SINGLE if len(columns.get(role, ())) > 1]:
        raise InputError(f"only one column can be the {crowded[0]}, not {listed(columns[crowded[0]])}")
    if asked and "label" in columns:  # an input may go by the same short name as a question
        columns["label"] = [name for one in given["label"] for name in _question(asked, names, one)]
    kind = given.kind
    for role, implied in _SAME_AS_LABEL.items():
        if role in columns and "loser" not in columns and not (role == "winner" and find(names, ["loser"])):
            columns["label"], kind = columns.pop(role), kind or implied
    if "question" in columns and kind not in (None, "responses"):
        columns["aspect"] = columns.pop("question")
    return replace(given, columns=columns, kind=kind)


def _question(asked: list[Hashable], names: list[Hashable], wanted: Hashable) -> list[Hashable]:
    return [name for name in asked if plain(short(name)) == plain(wanted)] or select(names, wanted)


def _printable(layout: Layout, frame: pd.DataFrame) -> Layout:
    names = own(frame)
    runs = {role: as_runs(names, layout[role]) for role in ("label", "details")}
    return layout.but(columns=runs)


def _note_guesses(layout: Layout, given: Layout, notes: list[str]) -> None:
    taken = [
        f"{' and '.join(map(repr, names))} as the {role}"
        for role in ("task", "worker", "label", "left", "right")
        if (names := layout[role]) and not given[role] and names[0] not in MADE_UP and plain(names[0]) != role
        if role != "label" or layout.across is None
    ]
    if taken:
        notes.append(f"Took {', '.join(taken)}.")
    if layout["task"] == [ROW] and not given["task"]:
        notes.append("No column names the tasks, so they are numbered by row.")


def _users_kind(frame: pd.DataFrame, given: Layout, notes: list[str]) -> str | None:
    """The latest of the user's kinds whose columns are all here, if one of them is no built-in kind's."""
    if given.kind is not None:
        return None if given.kind in BUILT_IN else given.kind
    for kind in kinds()[len(BUILT_IN) :][::-1]:
        roles = kind.table_type.roles
        if set(map(plain, roles)) <= set(map(plain, frame.columns)) and not set(roles) <= SYNONYMS.keys():
            notes.append(f"Read as {kind.name}, whose columns are all here.")
            return kind.name
    return None


def _as_it_is(frame: pd.DataFrame, given: Layout, kind: str, notes: list[str]) -> Draft:
    """A kind of the user's own has a row for each vote."""
    roles = Kind.named(kind).table_type.roles
    found = find(own(frame), roles, {role: several[0] for role, several in given.columns.items()})
    if absent := [role for role in Kind.named(kind).table_type.schema if role in roles and role not in found]:
        raise missing(absent[0], own(frame))
    return Draft(
        frame[list(found.values())].set_axis(list(found), axis=1),
        found,
        given.but(columns=found),
        kind,
        notes,
    )
