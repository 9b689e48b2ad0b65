"""What a table's cells show about its columns: which fix which, and which agree."""

import re
from collections.abc import Hashable, Iterable, Sequence
from statistics import median

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading.cells import Cells
from crowdbayes.reading.guessing import names
from crowdbayes.reading.selectors import own
from crowdbayes.tables.ids import Coded, Floats, Integers, distinct
from crowdbayes.tables.spelling import NO_NUMBER, as_numbers

Names = Sequence[Hashable]
#: Whatever holds for this share of rows is the table's design, and the rest is slips.
NEARLY_ALL = 0.9
#: Votes agree more than this beyond chance, and columns that have nothing to do with each other do not.
SOME_AGREEMENT = 0.1
_SAMPLE_ROWS = 20_000
_BLANK = NO_NUMBER | {"nat"}
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d[\d., ]*([eE][-+]?\d+)?|True|False")
_FRACTION = re.compile(r"[.,]0*[1-9]")
_MOMENT = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4},?[ T]\d{1,2}[:.]\d\d")


class Facts:
    """Questions about a frame's columns. Each column is coded once, when it is first asked about."""

    def __init__(self, frame: pd.DataFrame, notes: list[str] | None = None) -> None:
        self.frame, self.names, self.notes = frame, own(frame.columns), [] if notes is None else notes
        self._coded: dict[Hashable, Coded] = {}
        self.samples: dict[tuple[Hashable, ...], Cells] = {}
        self._some: dict[Hashable, list[str]] = {}
        self._numbers: dict[Hashable, Floats | None] = {}
        self._keys: dict[tuple[Hashable, ...], Integers] = {}

    def __len__(self) -> int:
        return len(self.frame)

    def but(self, *taken: Iterable[Hashable]) -> list[Hashable]:
        """The other columns."""
        skipped = set().union(*taken)
        return [name for name in self.names if name not in skipped]

    def sampled(self, task: Names) -> "Facts":
        """About all the rows of some tasks, if the table is long."""
        if len(self) <= 2 * _SAMPLE_ROWS or self.identify(task):
            return self
        key = self.key(task)
        step = min(len(self) // _SAMPLE_ROWS, 1 + int(key.max()) // 50)
        return Facts(self.frame[pd.util.hash_array(key) % step == 0], self.notes)

    def coded(self, name: Hashable) -> Coded:
        if name not in self._coded:
            try:
                cells = distinct(self.frame[name])
            except InputError:  # lists or objects
                cells = distinct(self.frame[name].map(str))
            if cells.ids.dtype.kind == "O" and (blank := np.asarray(cells.ids == "")).any():
                cells = Coded(cells.mapped(np.where(blank, -1, np.cumsum(~blank) - 1)), cells.ids[~blank])
            self._coded[name] = cells
        return self._coded[name]

    def with_codes(self, columns: Names) -> pd.DataFrame:
        """The frame, with those of these columns that are already coded held as codes."""
        frame = self.frame.copy(deep=False)
        for name in set(columns) & self._coded.keys():
            frame[name] = pd.Categorical.from_codes(*self._coded[name], validate=False)
        return frame

    def key(self, columns: Names) -> Integers:
        """A code from 0 for each distinct row of these columns."""
        if (known := tuple(columns)) not in self._keys:
            codes = self.coded(known[-1]).codes.astype(np.int64) + 1 if known else np.zeros(len(self), int)
            if known[1:]:
                codes += self.key(known[:-1]) * (len(self.coded(known[-1]).ids) + 1)
            self._keys[known] = pd.factorize(codes)[0] if known[1:] else codes - codes.min(initial=1)
        return self._keys[known]

    def distinct(self, columns: Names) -> int:
        return int(self.key(columns).max(initial=-1)) + 1

    def filled(self, name: Hashable) -> float:
        return float((self.coded(name).codes >= 0).sum() / max(len(self), 1))

    def identify(self, columns: Names) -> bool:
        """Whether these columns tell nearly all rows apart."""
        return self.distinct(columns) >= NEARLY_ALL * len(self)

    def fix(self, columns: Names, name: Hashable) -> bool:
        """Whether rows that are alike in these columns are alike in that one too."""
        key, codes = self.key(columns), self.coded(name).codes
        some = np.zeros(self.distinct(columns), codes.dtype)
        some[key] = codes
        return bool((some[key] == codes).all())

    def values(self, name: Hashable) -> pd.Index:
        """Some of a column's distinct values."""
        ids = self.coded(name).ids
        return ids[:: 1 + len(ids) // 500]

    def some(self, name: Hashable) -> list[str]:
        """A few filled cells from all over a column, which is far quicker than coding it."""
        if name not in self._some:
            cells = np.asarray(self.frame[name].array[:: 1 + len(self) // 100], object)
            self._some[name] = [
                text for cell in cells if (text := str(cell)) and text.casefold() not in _BLANK
            ]
        return self._some[name]

    def numbers(self, name: Hashable) -> Floats | None:
        """A column that is mostly numbers, with NaN for the rest; else None. One slip must not disown it."""
        if name not in self._numbers:
            self._numbers[name] = None
            if self._is_numeric(name):
                cells = self.coded(name)
                number = cells.mapped(as_numbers(cells.ids), np.nan)
                if 4 * np.isfinite(number).sum() > (cells.codes >= 0).sum():
                    self._numbers[name] = np.where(np.isfinite(number), number, np.nan)
        return self._numbers[name]

    def _is_numeric(self, name: Hashable) -> bool:
        cells = self.some(name)
        return sum(map(bool, map(_NUMBER.fullmatch, cells))) >= 0.75 * len(cells)

    def is_fractional(self, name: Hashable) -> bool:
        return self._is_numeric(name) and any(map(_FRACTION.search, self.some(name)))

    def is_time(self, name: Hashable) -> bool:
        return bool(cells := self.some(name)) and all(map(_MOMENT.match, cells))

    def is_prose(self, name: Hashable) -> bool:
        """Whether the column holds many sentences, as no set of classes does."""
        return len(cells := set(self.some(name))) >= 10 and median(map(len, cells)) > 40

    def is_bookkeeping(self, name: Hashable) -> bool:
        return names.is_bookkeeping(name) or self.is_time(name)

    def is_about_workers(self, worker: Names, name: Hashable) -> bool:
        """Whether the column never changes for a worker, as their age does not, though they vote again."""
        return bool(worker) and 1 < self.distinct(worker) <= len(self) - 5 and self.fix(worker, name)

    def agreement(self, task: Names, name: Hashable) -> float:
        """How far the column's cells agree within a task beyond chance."""
        cells, number = self.coded(name), self.numbers(name)
        keep = cells.codes >= 0 if number is None else ~np.isnan(number)
        return agreement(self.key(task)[keep], cells.codes[keep], None if number is None else number[keep])


def agreement(group: Integers, code: Integers, number: Floats | None = None) -> float:
    """Krippendorff's alpha: nominal, or interval if that is higher. 0 with nothing to compare."""
    nominal, interval = alphas(group, code, number)
    return nominal if number is None else max(nominal, interval)


def alphas(group: Integers, code: Integers, number: Floats | None) -> tuple[float, float]:
    """Krippendorff's alpha for classes and for numbers."""
    paired = np.bincount(group)[group] > 1
    group, code = pd.factorize(group[paired])[0], code[paired]
    size, n = np.bincount(group), len(group)
    if not n or code.min() == code.max():
        return (1.0, 1.0) if n else (0.0, 0.0)
    cell = pd.factorize(group * (int(code.max()) + 1) + code)[0]
    differ = ((size[group] - np.bincount(cell)[cell]) / (size[group] - 1)).sum()
    nominal = float(1 - differ * (n - 1) / (n**2 - (np.bincount(code) ** 2).sum()))
    if number is None or np.ptp(value := number[paired]) == 0:
        return nominal, nominal
    apart = (value - (np.bincount(group, value) / size)[group]) ** 2 * (size / (size - 1))[group]
    return nominal, float(1 - apart.mean() / value.var(ddof=1))
