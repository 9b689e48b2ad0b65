"""From a table and its layout to the votes on each question: found, but not yet validated."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.reading import reshaping
from crowdbayes.reading.cells import Cells
from crowdbayes.reading.guessing.facts import Facts
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.selectors import NOBODY, ROW, SCALE, bare, short
from crowdbayes.tables.factorize import shrink
from crowdbayes.tables.files import limits
from crowdbayes.tables.ids import Integers, distinct, encode, text
from crowdbayes.tables.spelling import count, encode_classes, listed


@dataclass
class Draft:
    """A row for each vote and a column for each role. `titles` are those columns' names in the file."""

    frame: pd.DataFrame
    titles: dict[str, Hashable]
    layout: Layout
    kind: str | None = None
    notes: list[str] = field(default_factory=list)
    details: pd.DataFrame | None = None
    platform: str | None = None
    #: The part of the layout that the user gave.
    given: Layout = field(default_factory=Layout)
    #: What Label Studio calls the question, and the box if it is one of several.
    control: dict[str, str] = field(default_factory=dict)

    def but(self, frame: pd.DataFrame, *notes: str) -> "Draft":
        return replace(self, frame=frame, notes=[*self.notes, *notes])

    def without(self, unwanted: Any, why: str) -> "Draft":
        """Less some rows, which are counted."""
        if not (n := int(np.count_nonzero(unwanted))):
            return self
        return self.but(self.frame[~np.asarray(unwanted)], f"Left out {count(n, 'row')} {why}.")


def drafts(
    frame: pd.DataFrame, layout: Layout, beside: list[Hashable]
) -> Iterator[tuple[Hashable, str, Draft]]:
    """Each question's column, its name, and its votes. The columns `beside` come along as they are."""
    notes: list[str] = []
    if layout["count"]:
        frame = frame.iloc[reshaping.repeated(frame[layout["count"][0]])]
        if layout["task"] == [ROW]:
            frame = frame.assign(**{ROW: np.arange(1, len(frame) + 1)})
    frame = reshaping.stacked(
        frame, [*(name for names in layout.columns.values() for name in names), *beside]
    )
    named = {
        role: names
        for role, names in layout.columns.items()
        if role not in ("label", "count", "details") and names[0] not in (NOBODY, SCALE)
    }
    roles = pd.DataFrame(
        {role: joined(frame, names).array for role, names in named.items()}, frame.index, copy=False
    )
    titles = {
        role: names[0] if len(names) == 1 else " | ".join(map(str, names)) for role, names in named.items()
    }
    if len(frame) > limits.SMALL_ROWS:
        roles = roles.assign(**{role: shrink(roles[role]).array for role in roles})
    details = _details(frame, roles, layout["details"], notes)
    roles = roles.assign(**{str(name): frame[name].array for name in beside})
    columns = layout["label"]
    if layout.across is None and columns:
        asked = {name: roles.assign(label=frame[name].array) for name in columns}
    else:
        asked = {f"{columns[0]}..{columns[-1]}" if columns else "": _across(frame, roles, layout, notes)}
    for column, votes in asked.items():
        draft = Draft(votes, titles | {"label": column}, layout, layout.kind, list(notes), details)
        name = short(column) if len(asked) > 1 else ""
        for aspect, part in _by_aspect(draft):
            yield column, ": ".join(filter(None, [name, aspect])), part


def joined(frame: pd.DataFrame, names: list[Hashable]) -> pd.Series:
    """One name from several columns. A bar inside a cell is doubled, so that no two share a name."""
    if len(names) == 1:
        column = frame[names[0]]
        nested = column.dtype == object and len(column) and isinstance(column.iloc[0], list | dict)
        return column.map(str) if nested else column  # a prompt given as its messages
    facts = Facts(frame)
    key = facts.key(names)
    rows = np.zeros(facts.distinct(names), int)
    rows[key] = np.arange(len(key))
    spelled = (
        text(facts.coded(name).ids).append(pd.Index([""]))[facts.coded(name).codes[rows]] for name in names
    )
    first, *rest = (part.str.replace("|", "||") for part in spelled)
    whole = first.str.cat(rest, sep=" | ")
    return pd.Series(whole.where(whole.str.strip(" |") != "", "")[key], frame.index)


def _across(frame: pd.DataFrame, roles: pd.DataFrame, layout: Layout, notes: list[str]) -> pd.DataFrame:
    """The votes in columns that are not questions."""
    columns = layout["label"]
    if layout.across is None:
        return roles
    if layout.across == "classes":
        return roles.assign(label=reshaping.ticked(frame, columns))
    if layout.across == "counts":
        row, label = reshaping.counted(frame, columns, notes, shorten=not layout.codes)
        return _spread(roles, row).assign(label=label)
    row, column, label = reshaping.melted(frame, columns)
    votes = _spread(roles, row).assign(**{layout.across[:-1]: column, "label": label})
    if layout["aspect"] == [SCALE]:
        groups = Cells.of(frame, columns).meant().scales()
        scale = {j: name for name, group in groups.items() for j in group}
        votes["aspect"] = np.array([scale.get(j, str(name)) for j, name in enumerate(columns)])[column.codes]
    return votes


def _spread(roles: pd.DataFrame, row: Integers) -> pd.DataFrame:
    """As codes, since each row is repeated many times."""
    return roles.assign(**{str(role): coded(roles[role]) for role in roles}).iloc[row]


def coded(column: pd.Series) -> pd.Categorical:
    cells = distinct(column)
    return pd.Categorical.from_codes(cells.codes, cells.ids, validate=False)


def _by_aspect(draft: Draft) -> Iterator[tuple[str, Draft]]:
    if "aspect" not in draft.frame:
        yield "", draft
        return
    draft = draft.without(encode(draft.frame.aspect).codes < 0, f"with no {draft.titles.get('aspect')}")
    aspect = encode_classes(draft.frame.aspect, draft.notes)
    limits.check(len(aspect.ids), limits.QUESTIONS, "questions")
    for code, rows in draft.frame.drop(columns="aspect").groupby(aspect.codes):
        name = str(aspect.ids[code])
        yield (
            (name, draft.but(rows))
            if len(aspect.ids) > 1
            else ("", draft.but(rows, f"The question is {name!r}."))
        )


def _details(
    frame: pd.DataFrame, roles: pd.DataFrame, names: list[Hashable], notes: list[str]
) -> pd.DataFrame | None:
    """One row for each task. A column that differs within a task is not the task's."""
    if not names or "task" not in roles or "left" in roles:
        return None
    roles["task"] = coded(roles["task"])
    codes = roles["task"].cat.codes.to_numpy()
    rows = np.zeros(len(roles["task"].cat.categories) + 1, int)
    rows[codes] = np.arange(len(codes))
    own = {}
    for name in names:
        column = frame[name].array if frame[name].dtype != object else frame[name].fillna("").map(str).array
        first = column.take(rows[codes])
        if (np.asarray((first == column) | (pd.isna(first) & pd.isna(column)), bool) | (codes < 0)).all():
            own[bare(name)] = column.take(rows[:-1])
    if len(own) < len(names):
        notes.append(
            f"Left out {listed([n for n in names if bare(n) not in own])}, which differs within a task."
        )
    return pd.DataFrame(own, roles["task"].cat.categories) if own else None
