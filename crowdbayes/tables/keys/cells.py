"""What each cell of a key says, taken by itself."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crowdbayes.errors import InputError
from crowdbayes.tables.ids import Floats, Mask, distinct
from crowdbayes.tables.spelling import NO, NOT_AVAILABLE, YES, as_numbers, brief, fold
from crowdbayes.tables.synonyms import words


class Form(IntEnum):
    """How a cell is written."""

    VALUE = 0
    TICK = 1
    FREQUENCY = 2
    BLANK = 3
    UNKNOWN = 4
    TEXT = 5
    CROSS = 6
    """An x, which is a tick or a no by the cells beside it."""


# An unknown cell must never rule a candidate in or out.
LEAST_GUESS = 0.1
FREQUENCIES = {
    word: share
    for share, kin in {
        0.9: "usually, mostly, typically, generally, normally, almost always, nearly always",
        0.7: "often, frequently, commonly",
        0.5: "sometimes, maybe, yes or no, yes/no, y/n",
        0.2: "occasionally",
        0.1: "rarely, seldom, almost never, hardly ever",
    }.items()
    for word in kin.split(", ")
}
VARIES = ("variable", "varies", "either", "any")
NO_MARKS = words("✗ ✘ ❌ ❎")
ANSWERS = {
    **dict.fromkeys([*YES, "always", "present"], 1.0),
    **dict.fromkeys([*NO, *NO_MARKS, *words("never absent none ☐")], 0.0),
    **dict.fromkeys(words("- \N{EN DASH} \N{EM DASH} \N{MINUS SIGN}"), 0.0),
}
_UNKNOWN = [*NOT_AVAILABLE, *words("? ?? ??? n/a unknown unsure unclear"), "not known", "don't know"]
_MEANINGS = {
    "": (np.nan, Form.BLANK),
    **dict.fromkeys(_UNKNOWN, (np.nan, Form.UNKNOWN)),
    **dict.fromkeys(words("+ ✓ ✔ √ ☑ ✅"), (1.0, Form.TICK)),
    **dict.fromkeys(words("x \N{MULTIPLICATION SIGN} ✕ ✖ ☒"), (1.0, Form.CROSS)),
    **dict.fromkeys(VARIES, (0.5, Form.FREQUENCY)),
    **{word: (share, Form.FREQUENCY) for word, share in FREQUENCIES.items()},
    **{word: (share, Form.VALUE) for word, share in ANSWERS.items()},
}


@dataclass(frozen=True)
class Cells:
    """A frame as it was typed, with each cell's form and its value: NaN where it gives none."""

    frame: pd.DataFrame
    value: Floats
    form: NDArray[np.int8]

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Cells":
        numeric = np.array([dtype.kind in "biuf" for dtype in frame.dtypes], bool)
        value, form = np.empty(frame.shape, order="F"), np.empty(frame.shape, np.int8, order="F")
        if numeric.any():
            value[:, numeric] = numbers = frame.loc[:, numeric].to_numpy(float, na_value=np.nan)
            form[:, numeric] = np.isnan(numbers) * np.int8(Form.BLANK)
        if not numeric.all():
            value[:, ~numeric], form[:, ~numeric] = _read(frame.loc[:, ~numeric])
        return cls(frame, value, form)

    def columns(self, keep: Mask) -> "Cells":
        return self if keep.all() else Cells(self.frame.loc[:, keep], self.value[:, keep], self.form[:, keep])

    def name(self, row: int, column: int) -> str:
        """Where a cell is, in the user's words."""
        candidate, question = self.frame.index.tolist()[row], self.frame.columns.tolist()[column]
        return f"candidate {brief(candidate)}, question {brief(question)}"

    def typed(self, row: int, column: int) -> str:
        cell = self.frame.iloc[:, column].tolist()[row]
        return brief("" if self.form[row, column] == Form.BLANK else cell)

    def complaint(self, row: int, column: int, reason: str) -> InputError:
        return InputError(f"{self.name(row, column)}: {self.typed(row, column)} {reason}")


def first(mask: Mask) -> tuple[int, int]:
    """The row and column of the first true cell."""
    return divmod(int(mask.argmax()), int(mask.shape[1]))


def _read(frame: pd.DataFrame) -> tuple[Floats, NDArray[np.int8]]:
    """Each distinct spelling is read once, so a large key costs little more than its numbers would."""
    cells = distinct(pd.concat([column for _, column in frame.items()], ignore_index=True).rename("key"))
    value, form = as_numbers(cells.ids), np.zeros(len(cells.ids), np.int8)
    odd = np.flatnonzero(np.isnan(value))
    spelled = [word.removesuffix("\N{VARIATION SELECTOR-16}") for word in fold(cells.ids[odd])]  # of an emoji
    percents = as_numbers(pd.Index([word[:-1] if word.endswith("%") else "" for word in spelled], object))
    for i, word, percent in zip(odd, spelled, percents, strict=True):
        # A garbled number is a bad value, and no category.
        worded = np.isnan(percent) and (any(map(str.isalpha, word)) or not any(map(str.isdigit, word)))
        value[i], form[i] = _MEANINGS.get(word, (percent / 100, Form.TEXT if worded else Form.VALUE))
    shape = frame.shape[::-1]
    return cells.mapped(value, np.nan).reshape(shape).T, cells.mapped(form, Form.BLANK).reshape(shape).T
