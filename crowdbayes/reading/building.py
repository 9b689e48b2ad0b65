"""From a draft to a validated table, saying what was assumed on the way."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.core.kind import BUILT_IN, Kind
from crowdbayes.errors import InputError
from crowdbayes.models.labels.votes import Labels
from crowdbayes.models.preferences.winners import UnknownWinners
from crowdbayes.models.ratings.votes import Ratings
from crowdbayes.reading import misfits
from crowdbayes.reading.codes import decoded, likely_codes
from crowdbayes.reading.drafts import Draft, coded
from crowdbayes.reading.guessing import kinds, names, pairs
from crowdbayes.reading.layout import Layout, Unclear
from crowdbayes.reading.rows import among
from crowdbayes.reading.unpacking import entries
from crowdbayes.tables.ids import encode, locate, text
from crowdbayes.tables.spelling import listed
from crowdbayes.tables.votes import Votes


def build(draft: Draft, gold: Any) -> tuple[Votes, Layout]:
    """The table, and the draft's layout with the kind, codes and missing marks that its labels showed."""
    table: Votes
    if draft.kind not in (None, *BUILT_IN):
        table = _table(draft, Kind.named(str(draft.kind)).table_type, gold)
    elif "left" in draft.frame or "loser" in draft.frame:
        table, draft = _about_two_items(draft, gold)
    else:
        draft = _without_missing(_single_valued(draft))
        draft.frame = draft.frame if "worker" in draft.frame else draft.frame.assign(worker=np.nan)
        if draft.kind == "responses":
            table = _table(draft, Kind.named("responses").table_type, gold)
        else:
            table = _about_one_item(draft, gold)
            if _gold_is_guessed(draft) and isinstance(table, Labels) and kinds.is_the_majority(table):
                note = f"Left out {draft.titles['gold']!r} as gold, since it is the votes' majority."
                draft = draft.but(draft.frame.drop(columns="gold"), note)
                draft.layout, table = draft.layout.but(columns={"gold": []}), _table(draft, Labels, gold)
    table.notes[:0] = draft.notes
    if draft.details is not None:
        tasks = vars(table)["tasks"]
        table.details = draft.details.iloc[locate(tasks, draft.details.index)].set_axis(tasks.rename("task"))
    return table, draft.layout.but(kind=table.kind)


def _gold_is_guessed(draft: Draft) -> bool:
    return "gold" in draft.titles and not draft.given["gold"] and not draft.platform


def _table(draft: Draft, table_type: Any, gold: Any) -> Any:
    """With the file's own names for its columns, so that a complaint names one that the file has."""
    roles = [role for role in draft.frame if role in (*table_type.roles, "label") or role in draft.titles]
    titles = {role: draft.titles.get(role, role) for role in roles}
    titles = titles if len(set(titles.values())) == len(roles) else {role: role for role in roles}
    frame = draft.frame[roles].set_axis(list(titles.values()), axis=1)
    if issubclass(table_type, Labels | Ratings):
        return table_type(frame, gold, columns=titles)
    if gold is not None:
        raise InputError(f"gold goes with labels and ratings, and these votes are {table_type.kind}")
    return table_type(frame, columns=titles)


def _single_valued(draft: Draft) -> Draft:
    """A list of one label is that label."""
    label = draft.frame.label
    if label.dtype == object and any(isinstance(cell, list | np.ndarray) for cell in label.iloc[:1000]):
        lists = [list(map(str, entries(cell))) for cell in label]
        if draft.layout.kind is None and (long := [cell for cell in lists if len(cell) > 1]):
            raise misfits.tags(draft, long[0])
        label = pd.Series([" + ".join(sorted(cell)) for cell in lists], name=label.name)
    return draft.but(draft.frame.assign(label=coded(label.rename(draft.titles["label"]))))


def _without_missing(draft: Draft) -> Draft:
    label, layout = draft.frame.label, draft.layout
    marks = layout.missing or kinds.missing(label.cat.categories, layout.across in ("workers", "tasks"))
    if not (marks := [mark for mark in marks if mark != ""]):
        return draft
    draft = draft.without(among(label, marks), f"whose label is {listed(marks)}, which means no vote")
    draft.frame = draft.frame.assign(label=coded(draft.frame.label))
    return replace(draft, layout=layout.but(missing=marks))


def _about_one_item(draft: Draft, gold: Any) -> Any:
    if draft.kind is not None:
        return _table(draft, Ratings if draft.kind == "ratings" else Labels, gold)
    values, title = draft.frame.label.cat.categories, draft.titles["label"]
    counted = draft.layout.across in ("counts", "classes") or draft.layout["count"]
    kind = kinds.numeric_kind(values[text(values) != ""], "" if counted else title)
    table = _table(draft, Ratings if kind == "ratings" else Labels, gold)
    if isinstance(table, Labels) and kind != "text" and _are_ratings(draft, table, few=kind == "labels"):
        table = _table(draft, Ratings, gold)
    misfits.refuse(draft, table)
    if kind != "text" and (isinstance(table, Ratings) or table.n_classes > 2):
        read_as, other = (
            ("classes", "ratings") if table.kind == "labels" else ("ratings on a scale", "labels")
        )
        draft.notes.append(f"Read the numbers as {read_as}; kind={other!r} or --kind {other} overrides.")
    return table


def _are_ratings(draft: Draft, table: Labels, few: bool) -> bool:
    """A few whole numbers are classes in a column called "label", in an export, or in a sheet of raters."""
    title, across = draft.titles["label"], draft.layout.across
    named = names.mentions(title, ("label", "class", "category", "answer", "choice"))
    classes = across != "tasks" and (named or draft.platform or across or names.is_usual(title, "label"))
    return (not few and kinds.look_like_ratings(table)) or (not classes and kinds.miss_narrowly(table))


def _about_two_items(draft: Draft, gold: Any) -> tuple[Votes, Draft]:
    kind = draft.kind or "preferences"
    if "label" in draft.frame:
        draft = draft.but(draft.frame.assign(label=coded(draft.frame.label.rename(draft.titles["label"]))))
        if marks := draft.layout.missing:
            draft = draft.without(among(draft.frame.label, marks), f"whose label is {listed(marks)}")
        codes = draft.layout.codes or pairs.codes(draft.titles["label"], encode(draft.frame.label).ids)
        if draft.kind is None and not codes.keys() - {"tie"} and not draft.layout.codes:
            kind = pairs.kind(draft.frame, draft.titles, draft.notes)
        if kind == "preferences" and (draft.layout.codes or codes.keys() - {"tie"}):
            draft = decoded(draft, codes)
    if kind == "similarities":
        draft.frame = draft.frame if "worker" in draft.frame else draft.frame.assign(worker=np.nan)
    try:
        return _table(draft, Kind.named(kind).table_type, gold), draft
    except UnknownWinners as error:
        raise Unclear(error.args[0], likely_codes(draft.layout, error.words)) from None
