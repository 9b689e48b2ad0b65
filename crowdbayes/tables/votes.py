"""What all tables of votes share."""

from abc import ABC, abstractmethod
from functools import cached_property
from html import escape
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from crowdbayes.tables.anonymous import are_anonymous
from crowdbayes.tables.ids import Integers, Mask
from crowdbayes.tables.spelling import count


class Votes(ABC):
    """Validated votes: indexes of the user's ids, and arrays of positions in them, one entry a vote.

    Ids and rows are in a canonical order, so the order of the input changes nothing.
    `notes` says what was dropped, merged or assumed.
    """

    kind: ClassVar[str]
    indexes: ClassVar[tuple[str, ...]]
    per_vote: ClassVar[tuple[str, ...]]
    per_task: ClassVar[tuple[str, ...]] = ()

    notes: list[str]
    workers: pd.Index
    worker: Integers

    @abstractmethod
    def _columns(self) -> dict[str, Any]:
        """The tidy frame's columns."""

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The votes that count, under the user's ids."""
        return pd.DataFrame(self._columns())

    @property
    def n_workers(self) -> int:
        return len(self.workers)

    @property
    def anonymous(self) -> Mask:
        """For each worker, whether they stand for votes with no id, and so are nobody in another table."""
        return are_anonymous(self.workers)

    def __len__(self) -> int:
        return len(self.worker)

    def parts(self) -> dict[str, Any]:
        """Everything in the table by name: `indexes`, the `per_vote` and `per_task` arrays, and notes."""
        return {
            name: getattr(self, name) for name in (*self.indexes, *self.per_vote, *self.per_task, "notes")
        }

    @classmethod
    def from_parts(cls, **parts: Any) -> Self:
        """The table with these `parts()`, taken on trust."""
        table = cls.__new__(cls)
        vars(table).update({"notes": []}, **parts)
        return table

    def replace(self, **arrays: Any) -> Self:
        """The same table with some arrays swapped, each cast to the type of the one that it replaces."""
        parts = self.parts()
        for name, array in arrays.items():
            old = parts[name]
            parts[name] = (
                np.asarray(array).astype(old.dtype, copy=False) if isinstance(old, np.ndarray) else array
            )
        return self.from_parts(**parts)

    def take(self, rows: Any) -> Self:
        """Only these votes (positions, a slice or a mask), over the same ids and codes."""
        return self.replace(**{name: getattr(self, name)[rows] for name in self.per_vote})

    def describe(self) -> str:
        """The table's size in words."""
        nouns = {"classes": "class"}
        lengths = {name: len(getattr(self, name)) for name in self.indexes}
        sizes = [count(length, nouns.get(name, name[:-1])) for name, length in lengths.items() if length]
        return ", ".join([count(len(self), "vote"), *sizes])

    def __repr__(self) -> str:
        return "\n  ".join([f"{type(self).__name__}({self.describe()})", *self.notes])

    def _repr_html_(self) -> str:
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        head = self.take(slice(5)).frame.to_html(index=False)
        return f"<p><b>{type(self).__name__}</b>: {self.describe()}</p><ul>{notes}</ul>{head}"
