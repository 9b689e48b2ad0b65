"""From a draft to a validated table, saying what was assumed on the way."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from crowdbayes.core.kind import Kind
from crowdbayes.errors import InputError
from crowdbayes.models.labels.votes import Labels
from crowdbayes.models.ratings.votes import Ratings
from crowdbayes.reading import guessing
from crowdbayes.reading.drafts import Draft
from crowdbayes.reading.exports.questions import settle_gold
from crowdbayes.tables.columns import find, select
from crowdbayes.tables.ids import distinct
from crowdbayes.tables.spelling import NOT_AVAILABLE, count, fold, listed
from crowdbayes.tables.synonyms import plain
from crowdbayes.tables.votes import Votes


def build(draft: Draft, gold: Any) -> Votes:
    """The table of the draft's kind. With no kind it is labels or ratings, by its values."""
    if draft.platform:
        draft = settle_gold(draft)
    table: Votes
    if draft.kind in (None, "labels", "ratings"):
        table = _about_one_item(draft, gold)
    elif gold is not None:
        raise InputError(f"gold goes with labels and ratings, and these votes are {draft.kind}")
    else:
        table = Kind.named(str(draft.kind)).table_type(draft.frame, columns=draft.columns)
    table.notes[:0] = draft.notes
    return table


def _about_one_item(draft: Draft, gold: Any) -> Labels | Ratings:
    given = select(draft.frame, "task worker label", draft.columns, optional="gold")
    columns = {role: column.name for role, column in given.items()}
    guessed = {
        role: name for role, name in columns.items() if plain(name) != role and role not in draft.columns
    }
    if guessed:
        draft.notes.append(f"Took {', '.join(f'{name!r} as the {role}' for role, name in guessed.items())}.")
    frame, kind = draft.frame, draft.kind or guessing.numeric_kind(given["label"])
    if draft.kind is None and kind in ("labels", None):
        frame = _without_na(frame, columns["label"], draft.notes)
    table = (Ratings if kind == "ratings" else Labels)(frame, gold, columns=columns)
    if kind is None and isinstance(table, Labels) and guessing.look_like_ratings(table):
        table = Ratings(frame, gold, columns=columns)
    if draft.kind is None and kind != "text" and (isinstance(table, Ratings) or table.n_classes > 2):
        read_as, other = (
            ("ratings on a scale", "labels") if isinstance(table, Ratings) else ("classes", "ratings")
        )
        draft.notes.append(f"Read the numbers as {read_as}; kind={other!r} or --kind {other} overrides.")
    if "task" in guessed and table.n_tasks == len(table) and table.n_workers > 1:
        _refuse_row_ids(frame, columns)
    return table


def _without_na(frame: pd.DataFrame, label: Hashable, notes: list[str]) -> pd.DataFrame:
    """Among numbers, NA is an empty cell and not a class."""
    said = distinct(frame[label])
    absent = said.mapped(pd.Index(fold(said.ids), dtype=object).isin(NOT_AVAILABLE), False)
    if not absent.any():
        return frame
    notes.append(f"Dropped {count(int(absent.sum()), 'row')} with NA among numbered labels.")
    return frame[~absent]


def _refuse_row_ids(frame: pd.DataFrame, columns: dict[str, Hashable]) -> None:
    """A guessed task column that never repeats may well number the rows, and aggregate nothing."""
    others = [name for name in frame.columns if name not in columns.values()]
    if others and (plain(columns["task"]) == "id" or find(others, ["task"])):
        raise InputError(
            f"column {columns['task']!r} never repeats, so the task may be one of {listed(others)}:"
            " say which with columns={'task': NAME} or --column task=NAME"
        )
