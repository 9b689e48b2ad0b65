"""Keys: tables of candidates by questions, as people type them."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.tables.files import blame
from crowdbayes.tables.ids import Floats
from crowdbayes.tables.keys import categories, groups
from crowdbayes.tables.keys.cells import Cells
from crowdbayes.tables.keys.groups import OneOf
from crowdbayes.tables.keys.layout import by_candidate
from crowdbayes.tables.keys.priors import split_prior, suggest_prior
from crowdbayes.tables.keys.yes_or_no import chances_of_yes, check_rows


@dataclass(frozen=True)
class Key:
    """What a key says, and what had to be assumed to read it."""

    link: pd.DataFrame
    """Candidates x questions: P(yes). The column of a multiple-choice question only holds its place."""
    choices: dict[Hashable, pd.DataFrame]
    """By multiple-choice question, candidates x options: shares that sum to 1."""
    prior: Floats | None
    notes: tuple[str, ...]


def read_key(source: Any, sheet: str | None = None) -> pd.DataFrame:
    """P(yes | candidate), with a row for each candidate and a column for each question, in the file's order.

    The first column names the candidates. A cell is a probability, a percentage such as 80%, yes or no, or a
    mark such as x. Empty cells mean no in a key that never writes one. A long table of candidate, question
    and value is read too. A multiple-choice question gives a column for each option, as "coat: plain".
    `NoisyOR.from_table` keeps it whole, with the key's priors and with notes on what was assumed.
    """
    key = parse_key(source, sheet)
    if not key.choices:
        return key.link
    parts = (
        key.choices[name].add_prefix(f"{name}: ") if name in key.choices else column
        for name, column in key.link.items()
    )
    return pd.concat(parts, axis=1)


def parse_key(source: Any, sheet: str | None = None, one_of: OneOf = False) -> Key:
    """The key in a file or a frame, however it is laid out."""
    notes: list[str] = []
    with blame(source):
        return interpret(by_candidate(source, sheet, notes), one_of, notes)


def interpret(frame: pd.DataFrame, one_of: OneOf, notes: list[str]) -> Key:
    """The key in a frame that is indexed by candidate."""
    frame, declared = groups.declared(frame, one_of)
    frame, prior = split_prior(frame, notes)
    cells = Cells.of(frame)
    check_rows(cells, notes)
    alone = {columns[0]: name for name, columns in declared.items() if len(columns) == 1}
    several = {name: columns for name, columns in declared.items() if len(columns) > 1}
    grouped = frame.columns.isin([column for columns in several.values() for column in columns])
    worded, found = categories.read(cells, alone, grouped, notes)
    link = chances_of_yes(cells.columns(~worded), notes)
    if prior is None:
        suggest_prior(cells, ~(worded | grouped), notes)
    groups.suggest(link.loc[:, ~grouped[~worded]], notes)
    if not (worded.any() or several):
        return Key(link, {}, prior, tuple(notes))

    # Each multiple-choice question stands where its first column stood.
    choices = {alone.get(column, column): shares for column, shares in found.items()}
    choices |= groups.as_choices(link, several, notes)
    stands_for = {columns[0]: name for name, columns in declared.items()}
    kept = ~(worded | grouped) | frame.columns.isin([*found, *stands_for])
    questions = pd.Index([stands_for.get(name, name) for name in frame.columns[kept]], tupleize_cols=False)
    if questions.empty:
        raise InputError(f"the key has no questions. {' '.join(notes)}")
    if questions.has_duplicates:
        raise InputError(f"the key has two questions named {questions[questions.duplicated()][0]!r}")
    table = np.zeros(frame.shape)
    table[:, ~worded] = link
    return Key(pd.DataFrame(table[:, kept], frame.index, questions), choices, prior, tuple(notes))
