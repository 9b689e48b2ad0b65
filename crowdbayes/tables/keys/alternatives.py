"""A column of words as options: "brown", "brown or grey", "usually brown"."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdbayes.tables.ids import Floats, Integers, Mask, whole
from crowdbayes.tables.keys.cells import FREQUENCIES, LEAST_GUESS, VARIES, Cells, Form

NONE = "none"
_OFTEN = "|".join(FREQUENCIES)
_OR = re.compile(r"(?:\bor\b|[/,;|])(?![^(]*\))", re.I)  # but not within brackets
_ASIDE = re.compile(rf"\(((?:or|{_OFTEN}) [^()]*)\)", re.I)
_WEIGHED = re.compile(rf"({_OFTEN}) (.+)", re.I | re.A)

Alternatives = dict[str, float | None]
"""A cell's options, each with its share where a word such as "usually" gives one. Unknown, it has none."""


@dataclass(frozen=True)
class Words:
    """The distinct cells of a column, in their order of appearance."""

    typed: list[str]
    alternatives: list[Alternatives]
    value: Floats
    form: Integers
    row: Integers
    """Where each first appears."""
    codes: Integers
    """By candidate, which one it has."""

    @classmethod
    def of(cls, cells: Cells, column: int) -> "Words":
        codes, distinct = pd.factorize(cells.frame.iloc[:, column], use_na_sentinel=False)
        typed, row = [str(whole(cell)).strip() for cell in distinct], np.unique(codes, return_index=True)[1]
        value, form = cells.value[row, column], cells.form[row, column]
        spelling = {NONE: NONE}
        alternatives = [
            {spelling.setdefault(option.casefold(), option): share for option, share in split(*cell).items()}
            for cell in zip(typed, form, value == 0, strict=True)
        ]
        return cls(typed, alternatives, value, form, row, codes)

    def uses(self, only_text: bool = False) -> Counter[str]:
        """How many candidates have each option."""
        uses = Counter[str]()
        for cell, n, form in zip(self.alternatives, np.bincount(self.codes), self.form, strict=True):
            if form == Form.TEXT or not only_text:
                uses.update(dict.fromkeys(cell, int(n)))
        return uses

    def known(self) -> Mask:
        """By distinct cell, whether it names any option."""
        return np.array([bool(cell) for cell in self.alternatives])

    def shares(self) -> tuple[list[str], Floats]:
        """The options, and candidates x options. An unknown cell gets the shares of the known ones."""
        options = sorted(self.uses(), key=lambda option: option != NONE)
        place, known = {option: a for a, option in enumerate(options)}, self.known()
        shares = np.zeros((len(self.typed), len(options)))
        for row in np.flatnonzero(known):
            cell = {place[option]: share for option, share in self.alternatives[row].items()}
            shares[row] = share_out(cell, len(options))
        usual = np.average(shares[known], axis=0, weights=np.bincount(self.codes)[known])
        usual = np.maximum(usual, LEAST_GUESS / len(options))
        shares[~known] = usual / usual.sum()
        return options, shares[self.codes]


def share_out(cell: dict[int, float | None], options: int) -> Floats:
    """By option, from a cell's alternatives by position. Those with no share of their own have the rest."""
    row = np.zeros(options)
    row[list(cell)] = [share or 0 for share in cell.values()]
    rest = 1 - row.sum()
    if bare := [option for option, share in cell.items() if share is None]:
        row[bare] = max(rest, LEAST_GUESS) / len(bare)
    elif rest > 0 and not row.all():  # "usually brown" is otherwise any other colour
        row[row == 0] = rest / (row == 0).sum()
    return np.asarray(row / row.sum())


def split(cell: str, form: int, says_no: bool) -> Alternatives:
    if form in (Form.BLANK, Form.UNKNOWN) or cell.casefold() in VARIES:
        return {}
    if says_no and not (len(cell) == 1 and cell.isalnum()):  # N may be north, and F female
        return {NONE: None}
    alternatives: Alternatives = {}
    for part in _OR.split(_ASIDE.sub(r", \1", cell)):
        if option := " ".join(part.split()).rstrip("?. "):
            weighed = _WEIGHED.fullmatch(option)
            alternatives[weighed[2] if weighed else option] = (
                FREQUENCIES[weighed[1].lower()] if weighed else None
            )
    return alternatives
