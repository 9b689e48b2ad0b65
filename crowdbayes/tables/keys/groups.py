"""Columns of which an item shows just one, such as "colour: brown" and "colour: grey".

Names cannot tell whether an item may be both brown and grey, so columns are grouped only when the user asks.
"""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.tables.keys.alternatives import NONE
from crowdbayes.tables.keys.cells import Cells, Form
from crowdbayes.tables.keys.priors import is_prior
from crowdbayes.tables.spelling import brief, count, listed
from crowdbayes.tables.synonyms import plain, words

OneOf = bool | str | Sequence[Hashable] | Mapping[Hashable, Sequence[Hashable]]
Groups = dict[Hashable, list[Hashable]]

ROUNDING = 0.02
_STEM = re.compile(r"([^:=]*[^\s:=])\s*[:=]+\s*[^\s:=].*|([a-z]{3,})[A-Z]\w*")
_VERBS = words("has can are was does eats lives")


def declared(frame: pd.DataFrame, one_of: OneOf) -> tuple[pd.DataFrame, Groups]:
    """The frame without its `one of` row, and the columns of each question named there or in `one_of`."""
    columns, groups = frame.columns.tolist(), Groups()
    if one_of is True:
        groups = _by_stem(columns)
    elif isinstance(one_of, Mapping):
        groups = {name: list(members) for name, members in one_of.items()}
    elif one_of is not False and one_of is not None:
        for name in [one_of] if isinstance(one_of, str) else one_of:
            groups[name] = [name] if name in columns else [c for c in columns if _option(c, name) != c]
    present = set(columns)
    for name, members in groups.items():
        if lacking := [member for member in members if member not in present] or ([] if members else [name]):
            raise InputError(f"one_of names {listed(lacking)}, and the columns are {listed(columns)}")

    marked = np.array([plain(name) == "oneof" for name in frame.index.tolist()], bool)
    for column, name in _marks(Cells.of(frame.iloc[marked])) if marked.any() else ():
        spelt = next((known for known in groups if str(known).casefold() == str(name).casefold()), name)
        groups[spelt] = list(dict.fromkeys([*groups.get(spelt, []), column]))
    every = pd.Index([member for members in groups.values() for member in members], tupleize_cols=False)
    if every.has_duplicates:
        raise InputError(f"`one of` puts {listed(every[every.duplicated()])} in two questions")
    if any(map(is_prior, every)):
        raise InputError("`one of` marks the column of priors, which is no question")
    return frame.iloc[~marked] if marked.any() else frame, groups


def _marks(row: Cells) -> Iterator[tuple[Hashable, Hashable]]:
    """Each marked column and its question: the one named, or for a tick the start of the column's name."""
    for j, (column, name) in enumerate(row.frame.iloc[0].items()):
        if row.form[0, j] == Form.TEXT:
            yield column, name
        elif row.value[0, j] > 0:
            yield column, _stem(column) or column


def as_choices(link: pd.DataFrame, groups: Groups, notes: list[str]) -> dict[Hashable, pd.DataFrame]:
    """By group, candidates x options. Several yeses share alike, and what a row leaves goes to "none"."""
    choices, short = {}, []
    for name, columns in groups.items():
        shares = link[columns].rename(columns={column: _option(column, name) for column in columns})
        if shares.columns.has_duplicates:
            raise InputError(f"two of {listed(columns)} name the same option of {brief(name)}")
        none = next((option for option in shares if plain(option) == NONE), NONE)
        rest = 1 - shares.sum(axis=1)
        if (rest > ROUNDING).any():
            shares[none] = shares.get(none, 0) + rest.where(rest > ROUNDING, 0)
            short.append(name)
        shares = shares[sorted(shares, key=lambda option: option != none)]
        choices[name] = shares.div(shares.sum(axis=1), axis=0)
    if groups:
        columns_used = count(sum(map(len, groups.values())), "column")
        notes.append(f"Read {columns_used} as alternatives, of which an item shows one: {listed(groups, 5)}.")
    if short:
        notes.append(
            f"In {listed(short, 5)}, rows that sum to under 1 leave the rest to the option {NONE!r}."
        )
    return choices


def suggest(link: pd.DataFrame, notes: list[str]) -> None:
    """Say which columns look like alternatives, though they were not declared to be."""
    if groups := _by_stem(link.columns.tolist()):
        notes.append(
            f"Columns such as {listed(next(iter(groups.values()))[:2])} are separate yes-or-no questions, so"
            " an item is expected to show every yes in its row. If it shows only one in each group"
            f" ({listed(groups, 5)}), add a `one of` row or pass one_of=True."
        )


def _by_stem(columns: list[Hashable]) -> Groups:
    groups = Groups()
    for column in columns:
        groups.setdefault(_stem(column), []).append(column)
    return {stem: members for stem, members in groups.items() if stem and len(members) > 1}


def _stem(column: Hashable) -> str | None:
    """The "colour" in "colour: brown", "colour::brown", "colour=brown" or "colourBrown"."""
    match = _STEM.fullmatch(column) if isinstance(column, str) else None
    return match[1] or match[2] if match and match[2] not in _VERBS else None


def _option(column: Hashable, question: Hashable) -> Hashable:
    """A column's name without the question's before it."""
    match = re.fullmatch(rf"(?i:{re.escape(str(question))})(?:[\s:=_.-]+|(?=[A-Z]))(.+)", str(column))
    return match[1] if match else column
