"""The filled cells of several columns, over one set of values."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdbayes.tables.ids import Floats, Integers, Mask, distinct
from crowdbayes.tables.spelling import NO_NUMBER, as_numbers, fold, some


class Cells(NamedTuple):
    """Each cell's row and column, as positions, and its value, as a position in `ids`."""

    row: Integers
    column: Integers
    codes: Integers
    ids: pd.Index

    @classmethod
    def of(cls, frame: pd.DataFrame, names: list[Hashable]) -> "Cells":
        cells = pd.concat([frame[name] for name in names], ignore_index=True).rename(
            f"{names[0]}..{names[-1]}"
        )
        filled = cells.notna() & (cells != "") if cells.dtype.kind == "O" else cells.notna()
        column, row = np.divmod(np.flatnonzero(filled), len(frame))
        return cls(row, column, *distinct(cells if filled.all() else cells[filled]))

    def take(self, keep: Mask) -> "Cells":
        return Cells(self.row[keep], self.column[keep], self.codes[keep], self.ids)

    def meant(self) -> "Cells":
        """With one code for all spellings of a value, and without the marks for no value."""
        word, words = pd.factorize(pd.Index(fold(self.ids), dtype=object))
        cells = Cells(self.row, self.column, word[self.codes], words)
        return cells.take(~words.isin(NO_NUMBER)[cells.codes])

    def numbers(self) -> Floats:
        return as_numbers(self.ids)[self.codes]

    def scales(self) -> dict[str, list[int]]:
        """The columns in groups that draw on the same values, as a column of text or of ages does not."""
        number = pd.Series(self.numbers()).groupby(self.column).agg(["min", "median", "max", "count", "size"])
        numeric = number[number["count"] > number["size"] / 2]
        groups = self.take(~np.isin(self.column, numeric.index))._sharing_words()
        while len(numeric):
            low, high = (np.quantile(numeric[end], 0.5, method="lower") for end in ("min", "max"))
            slack = max(high - low, 1) if numeric["size"].sum() >= 20 else np.inf
            alike = numeric["median"].between(low - slack, high + slack)
            alike |= (
                (numeric["min"] >= 0) & (numeric["max"] <= 10) & (high <= 10)
            )  # a few points of one scale
            alike = alike if alike.any() else ~alike
            groups[f"{numeric['min'][alike].min():g} to {numeric['max'][alike].max():g}"] = list(
                alike.index[alike]
            )
            numeric = numeric[~alike]
        return groups

    def _sharing_words(self) -> dict[str, list[int]]:
        uses = (
            pd.DataFrame({"column": self.column, "word": self.codes}).value_counts().rename("n").reset_index()
        )
        uses["shared"] = uses.word.duplicated(keep=False)
        share = (uses.n * uses.shared).groupby(uses.column).sum() / uses.n.groupby(uses.column).sum()
        uses = uses[uses.shared & uses.column.map(share >= 0.3)].assign(group=lambda uses: uses.column)
        while not (joined := _least(_least(uses.group, uses.word), uses.column)).equals(uses.group):
            uses["group"] = joined
        return {
            some(sorted(self.ids[part.word.unique()]), 3): sorted(set(part.column))
            for _, part in uses.groupby("group")
        }


def _least(values: pd.Series, within: pd.Series) -> pd.Series:
    return values.groupby(within).transform("min")
