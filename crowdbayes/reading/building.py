"""From a draft to a validated table, saying what was assumed on the way."""

from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.core.kind import BUILT_IN, Kind
from crowdbayes.errors import InputError
from crowdbayes.models.labels.votes import Labels
from crowdbayes.models.preferences.winners import UnknownWinners, side_words
from crowdbayes.models.ratings.votes import Ratings
from crowdbayes.reading.drafts import Draft, coded
from crowdbayes.reading.guessing import kinds, names, pairs
from crowdbayes.reading.layout import SIDES, Layout, Unclear
from crowdbayes.reading.rows import among
from crowdbayes.reading.selectors import NOBODY
from crowdbayes.reading.unpacking import entries
from crowdbayes.tables.ids import encode, locate, text
from crowdbayes.tables.spelling import listed
from crowdbayes.tables.synonyms import plain
from crowdbayes.tables.votes import Votes

_TAGS = "Several labels on an item are not supported as such"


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
            _refuse_tags(draft, long[0])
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


def _about_one_item(draft: Draft, gold: Any) -> Labels | Ratings:
    values, title, layout = draft.frame.label.cat.categories, draft.titles["label"], draft.layout
    counted = layout.across in ("counts", "classes") or bool(layout["count"])
    kind = draft.kind or kinds.numeric_kind(values[text(values) != ""], "" if counted else title)
    table = _table(draft, Ratings if kind == "ratings" else Labels, gold)
    if draft.kind is None and kind == "ratings" and len(values) < 100 and (both := kinds.codes_alike(values)):
        reason = f"{title!r} has both {both[0]} and {both[1]}, which are two classes or one number"
        raise Unclear(reason, [layout.but(kind=either) for either in ("labels", "ratings")])
    if (
        draft.kind is None
        and len(table) < len(draft.frame) / 2
        and (blank := among(draft.frame.task, [""])).mean() > 0.5
    ) and (blank & ~among(draft.frame.label, [""])).mean() > 0.5:
        reason = f"most votes have no {draft.titles['task']!r}: fill it in, if empty means the same as above"
        raise Unclear(reason, [layout.but(kind=table.kind)])
    if draft.kind is None and len(table) == table.n_tasks < 0.6 * len(draft.frame) and table.n_workers > 1:
        reason = f"{draft.titles['worker']!r} never differs within a task, so it may not be the worker"
        raise Unclear(reason, [layout.but(columns={"worker": NOBODY}), layout.but(kind=table.kind)])
    if isinstance(table, Labels) and draft.kind is None:
        # A few whole numbers in a column called "label", or in a sheet of raters, are classes.
        named = names.mentions(title, ("label", "class", "category", "answer", "choice"))
        free = layout.across == "tasks" or not (
            named or draft.platform or layout.across or names.is_usual(title, "label")
        )
        if kind != "text" and (
            (kind is None and kinds.look_like_ratings(table)) or (free and kinds.miss_narrowly(table))
        ):
            table = _table(draft, Ratings, gold)
        elif not draft.platform and kind == "text" and (several := kinds.tags_in_cells(table.classes)):
            _refuse_tags(draft, several)
        elif len(table) < 0.9 * len(draft.frame) and kinds.tags_in_rows(draft.frame):
            reason = f"workers give an item several labels, a row each: these are tags. {_TAGS}"
            raise Unclear(
                f"{reason}, and --kind labels keeps one of each worker's", [layout.but(kind="labels")]
            )
    if draft.kind is None and kind != "text" and (isinstance(table, Ratings) or table.n_classes > 2):
        read_as, other = (
            ("ratings on a scale", "labels") if isinstance(table, Ratings) else ("classes", "ratings")
        )
        draft.notes.append(f"Read the numbers as {read_as}; kind={other!r} or --kind {other} overrides.")
    return table  # type: ignore[no-any-return]


def _refuse_tags(draft: Draft, cell: Any) -> None:
    reason = (
        f"cells of {draft.titles['label']!r} hold several labels, as in {cell!r}: these are tags. {_TAGS}"
    )
    raise Unclear(f"{reason}, but each combination can be a class", [draft.layout.but(kind="labels")])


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
            draft = _decoded(draft, codes)
    if kind == "similarities":
        draft.frame = draft.frame if "worker" in draft.frame else draft.frame.assign(worker=np.nan)
    try:
        return _table(draft, Kind.named(kind).table_type, gold), draft
    except UnknownWinners as error:
        raise Unclear(error.args[0], _likely_codes(draft.layout, error.words)) from None


def _decoded(draft: Draft, codes: Any) -> Draft:
    """With the winner's id for each code. If one side has no code and one value is left, that is its code."""
    frame, said = draft.frame, encode(draft.frame.label).ids
    known = side_words(said, pd.Index([]))
    coded_already = among(pd.Series(said), [cell for cells in codes.values() for cell in cells])
    spare = [word for word in text(said[~coded_already]) if plain(word) not in known]
    if len(absent := {"left", "right"} - codes.keys()) == 1 and len(spare) == 1:
        codes = {**codes, absent.pop(): spare}
    winner = frame.label.astype(object)
    for side, cells in codes.items():
        chosen = among(frame.label, cells)
        winner = winner.mask(chosen, "" if side == "tie" else frame[side].astype(object).to_numpy())
    return replace(draft, frame=frame.assign(label=winner), layout=draft.layout.but(codes=codes))


def _likely_codes(layout: Layout, unknown: list[str]) -> list[Layout]:
    if len(unknown) == 1:
        return [layout.but(codes={"tie": unknown}), layout.but(missing=[*layout.missing, *unknown])]
    if len(unknown) > 3:
        return []
    middle = sorted(unknown)[1:2] if len(unknown) == 3 else []
    orders = sorted(permutations(sorted(unknown)), key=lambda order: list(order[2:]) != middle)
    return [layout.but(codes=dict(zip(SIDES, order, strict=False))) for order in orders]
