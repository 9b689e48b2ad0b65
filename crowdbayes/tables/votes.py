"""What all tables of votes share."""

import re
from collections.abc import Mapping
from functools import cached_property, partial
from html import escape
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.tables.anonymous import are_anonymous
from crowdbayes.tables.choices import Choices, distinct_rows
from crowdbayes.tables.columns import Columns, select
from crowdbayes.tables.ids import Floats, Integers, Mask
from crowdbayes.tables.schema import Column, parsed
from crowdbayes.tables.spelling import count, fold, listed
from crowdbayes.tables.synonyms import plain


class Votes:
    """Validated votes: indexes of the user's ids, and arrays of positions in them, one entry a vote.

    Ids and rows are in a canonical order, so the order of the input changes nothing.
    `notes` says what was dropped, merged or assumed. A subclass declares its columns:

        class Points(cb.Votes):
            schema = {"task": "tasks", "worker": "workers", "x": float, "y": float}
            outcome = ("x", "y")

    A column holds numbers, `float`, or ids of the index that it names. In square brackets it holds a list,
    as a row padded with NaN or -1; in braces, a set of ids, as a row of 0 and 1.
    """

    #: The name of its `Kind`: by default the class's own, in lower case.
    kind: ClassVar[str]
    schema: ClassVar[Mapping[str, Any]]
    #: The columns that are the answer: by default the last. The others, but for the worker, are the question.
    outcome: ClassVar[tuple[str, ...]]
    #: The roles that a file's columns may play: by default the schema's.
    roles: ClassVar[tuple[str, ...]]
    #: Arrays with one entry for each task.
    per_task: ClassVar[tuple[str, ...]] = ()
    #: Whether an answer means the same on every question, so that a worker can have a habit of giving it.
    has_classes: ClassVar[bool] = True
    per_vote: ClassVar[dict[str, Column]]
    indexes: ClassVar[tuple[str, ...]]

    #: The items' own columns, such as their text or URL, by task or item.
    details: pd.DataFrame | None = None
    notes: list[str]
    workers: pd.Index
    worker: Integers
    n_workers: int

    def __init_subclass__(cls) -> None:
        if (schema := vars(cls).get("schema")) is None:
            return
        defaults = {"kind": cls.__name__.lower(), "outcome": tuple(schema)[-1:], "roles": tuple(schema)}
        for name in defaults.keys() - vars(cls).keys():
            setattr(cls, name, defaults[name])
        cls.per_vote = {name: Column.of(declared) for name, declared in schema.items()}
        cls.indexes = tuple(dict.fromkeys(filter(None, (own.ids for own in cls.per_vote.values()))))
        if schema.get("worker") != "workers" or schema.get("task", "tasks") != "tasks":
            raise InputError('a schema has "worker": "workers", and "task": "tasks" if it has tasks')
        if not set(cls.outcome) <= schema.keys() - {"worker"}:
            raise InputError(f"outcome is a tuple of the answer's columns, from {listed(schema)}")
        taken = {*dir(Votes), *Votes.__annotations__} - {"worker", "workers"}
        for name in (*schema, *cls.indexes):
            if not name.isidentifier() or name in taken or (name in schema and name in cls.indexes):
                raise InputError(f"{name!r} cannot name an attribute of the table: choose another name")
        for index in cls.indexes:
            setattr(cls, f"n_{index}", property(partial(_length, index)))

    def __init__(self, frame: Any, *, columns: Columns | None = None) -> None:
        if not hasattr(self, "schema"):
            raise InputError("a table needs a schema: use cb.read, cb.Labels or a subclass that declares one")
        given = select(frame, " ".join(self.schema), columns)
        vars(self).update(parsed(given, self.per_vote, self.outcome))

    def _columns(self) -> dict[str, Any]:
        """The tidy frame's columns."""
        return {
            name: column.cells(getattr(self, name), column.ids and getattr(self, column.ids))
            for name, column in self.per_vote.items()
        }

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The votes that count, under the user's ids."""
        return pd.DataFrame(self._columns())

    @property
    def anonymous(self) -> Mask:
        """For each worker, whether they stand for votes with no id, and so are nobody in another table."""
        return are_anonymous(self.workers)

    def __len__(self) -> int:
        return len(self.worker)

    def parts(self) -> dict[str, Any]:
        """Everything by name: `indexes`, the `per_vote` and `per_task` arrays, notes and details."""
        names = (*self.indexes, *self.per_vote, *self.per_task, "notes", "details")
        return {name: getattr(self, name) for name in names}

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

    def with_details(self, results: pd.DataFrame) -> pd.DataFrame:
        """Results by task or item, with each one's own columns after them."""
        if self.details is None or results.index.name not in (self.details.index.name, None):
            return results
        taken = set(map(plain, [*results.columns, results.index.name]))
        own = self.details.rename(columns=lambda name: f"item {name}" if plain(name) in taken else name)
        return results.join(own)

    def is_a(self, table: type["Votes"]) -> bool:
        """`isinstance`, which also holds when a notebook has run the class's definition again."""
        same = getattr(table, "kind", None) == self.kind and table.per_vote == self.per_vote
        return same or isinstance(self, table)

    def aligned(self, earlier: Self) -> Self:
        """The table over an earlier one's classes or options, which a small batch may not all use."""
        asked = {column.ids for name, column in self.per_vote.items() if name not in self.outcome}
        changes: dict[str, Any] = {}
        for name in self.outcome:
            index, container = self.per_vote[name]
            if index is not None and index not in asked:
                position, array = self._positions(index, earlier), getattr(self, name)
                changes[index] = options = getattr(earlier, index)
                if container is set:
                    changes[name] = array @ (position[:, None] == np.arange(len(options)))
                else:
                    changes[name] = np.where(array >= 0, position[array], -1)
        return self.replace(**changes)

    def _positions(self, index: str, earlier: Self) -> Integers:
        own = getattr(self, index)
        position = pd.Index(fold(getattr(earlier, index))).get_indexer(fold(own))
        if (position < 0).any():
            raise InputError(
                f"the new votes have {index} that the fit lacks ({listed(own[position < 0])}): "
                "fit all the votes together"
            )
        return np.asarray(position)

    def question_codes(self) -> Integers:
        asked = (getattr(self, name) for name in self.per_vote if name not in ("worker", *self.outcome))
        return distinct_rows(0 * self.worker, *asked)

    def on_one_scale(self) -> Floats:
        """Each answer as one number: its first principal component, with numbers taken by their rank."""
        from scipy import sparse
        from sklearn.decomposition import PCA

        blocks = []
        for name in self.outcome:
            (index, container), array = self.per_vote[name], getattr(self, name).reshape(len(self), -1)
            options = [
                getattr(self, x)
                for x, own in self.per_vote.items()
                if x not in self.outcome and own == (index, None)
            ]
            if index is None:
                array = pd.DataFrame(array).rank(pct=True).fillna(0).to_numpy()
            elif container is list:  # a contrast of early and late places, whichever ids were there to order
                place = (
                    np.arange(array.shape[1]) / np.maximum((array >= 0).sum(1, keepdims=True) - 1, 1) - 0.5
                )
                tone = np.r_[np.random.default_rng(0).standard_normal(array.max() + 1), 0.0][array]
                array = pd.DataFrame((place * tone).sum(1)).rank(pct=True).to_numpy()
            elif container is None and options:
                array = 1.0 * (array == np.column_stack(options))
            elif container is None:
                array = sparse.csr_array((np.ones(len(self)), (np.arange(len(self)), array[:, 0])))
            blocks.append(sparse.csr_array(array))
        features = sparse.hstack(blocks, "csr")
        if min(features.shape) == 1 or (features.max(0) - features.min(0)).max() == 0:
            return np.asarray(features.sum(1))
        return np.asarray(PCA(1, random_state=0).fit_transform(features)[:, 0].round(9))

    def choices(self) -> Choices:
        """The votes in the form in which the checks on workers compare them."""
        answer = distinct_rows(*(getattr(self, name) for name in self.outcome))
        return Choices.on_a_scale(self.worker, self.question_codes(), answer, self.on_one_scale())

    def comparable(self, choices: Choices) -> Choices:
        """Those that can show copying."""
        return choices

    def signature(self) -> tuple[dict[str, Any], Any]:
        """What tells ids apart when their names are hidden: a weight by column of ids, and each answer."""
        single = [name for name, column in self.per_vote.items() if column.ids and not column.container]
        arrays = (getattr(self, name) for name in self.outcome)
        numbers = (np.nansum(x.reshape(len(x), -1), 1) for x in arrays if x.dtype.kind == "f")
        return dict.fromkeys(single, 1.0), sum(numbers)

    def describe(self) -> str:
        """The table's size in words."""
        lengths = {name: len(getattr(self, name)) for name in self.indexes}
        sizes = [f"{n:,} {singular(name) if n == 1 else name}" for name, n in lengths.items() if n]
        return ", ".join([count(len(self), "vote"), *sizes])

    def __repr__(self) -> str:
        return "\n  ".join([f"{type(self).__name__}({self.describe()})", *self.notes])

    def _repr_html_(self) -> str:
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        head = self.take(slice(5)).frame.to_html(index=False)
        return f"<p><b>{type(self).__name__}</b>: {self.describe()}</p><ul>{notes}</ul>{head}"


def _length(index: str, table: Votes) -> int:
    return len(getattr(table, index))


def singular(index: str) -> str:
    return re.sub(r"(?<=ss|ox)es$|s$", "", re.sub("ies$", "y", index))
