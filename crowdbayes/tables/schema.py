"""Reading any table whose columns are declared."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.tables.anonymous import name_anonymous
from crowdbayes.tables.choices import distinct_rows
from crowdbayes.tables.ids import Coded, encode, shared
from crowdbayes.tables.lists import as_lists
from crowdbayes.tables.rows import first_votes, usable
from crowdbayes.tables.spelling import count, encode_classes, numbers

#: A column of lists is held as a dense matrix of at most this many cells.
MOST_CELLS = 200_000_000


class Column(NamedTuple):
    """What a cell holds: `ids` of the index so named, or else numbers; one, or a `list` or `set`."""

    ids: str | None
    container: type | None

    @classmethod
    def of(cls, declared: Any) -> "Column":
        match declared:
            case str():
                return cls(declared, None)
            case [str(index)]:
                return cls(index, list)
            case set() if [*map(type, declared)] == [str]:
                return cls(min(declared), set)
        if declared not in (float, [float]):
            raise InputError(f'a column holds float, "ids", [float], ["ids"] or {{"ids"}}, not {declared!r}')
        return cls(None, None if declared is float else list)

    def array(self, values: np.ndarray, rows: pd.Index, n_rows: int, n_ids: int) -> np.ndarray:
        """One row for each vote, from the codes or numbers in its cells and the row that each came from."""
        if self.container is None:
            return values
        place = values if self.container is set else pd.Series(rows).groupby(rows).cumcount().to_numpy()
        width = n_ids if self.container is set else place.max() + 1
        if n_rows * width > MOST_CELLS:
            raise InputError(f"{n_rows:,} lists by {width:,} entries are past the limit of {MOST_CELLS:,}")
        matrix = np.full((n_rows, width), 0.0 if self.container is set else -1 if self.ids else np.nan)
        matrix[rows, place] = 1.0 if self.container is set else values
        return matrix

    def cells(self, array: np.ndarray, ids: Any) -> Any:
        """The way back, to the user's ids."""
        if self.container is None:
            return ids[array] if self.ids else array
        if self.container is set:
            return [ids[row > 0].tolist() for row in array]
        return [(ids[row[row >= 0]] if self.ids else row[~np.isnan(row)]).tolist() for row in array]


def parsed(given: Mapping[str, pd.Series], schema: Mapping[str, Column], outcome: tuple[str, ...]) -> Any:
    """A table's `parts()`. Rows are sorted by task, then by the rest of the question, then by worker."""
    notes: list[str] = []
    lists = {
        name: as_lists(given[name], column.container is list, bool(column.ids))
        for name, column in schema.items()
        if column.container
    }
    empty = {
        f"with no {name}": (lists[name].map(len) == 0).to_numpy()
        if column.container
        else (encode(given[name]).codes < 0 if column.ids else np.isnan(numbers(given[name])))
        for name, column in schema.items()
        if name != "worker" and column.container is not set
    }
    keep = usable(notes, {"": np.zeros(len(given["worker"]), bool)} | empty)
    cells = {name: column[keep] for name, column in {**given, **lists}.items()}
    for name in lists:
        if (blank := int((cells[name].map(len) == 0).sum())) == keep.sum():
            raise InputError(f"every cell of column {given[name].name!r} is empty")
        if blank:
            notes.append(f"Took {count(blank, 'empty cell')} of {name!r} as a vote for none.")
        cells[name] = cells[name].reset_index(drop=True).explode().dropna()

    ids: dict[str, Any] = {}
    values: dict[str, Any] = {
        name: numbers(cells[name]) for name, column in schema.items() if column.ids is None
    }
    for index in dict.fromkeys(filter(None, (column.ids for column in schema.values()))):
        names = [name for name, column in schema.items() if column.ids == index]
        if len(names) > 1:
            cells |= {
                name: _chosen(cells, name, set(names) - {*outcome, *lists})
                for name in {*names} & {*outcome} - {*lists}
            }
            coded = shared(*(encode(cells[name]) for name in names))
        else:
            coded = [
                encode_classes(cells[names[0]], notes) if names[0] in outcome else encode(cells[names[0]])
            ]
        ids[index] = coded[0].ids
        values |= {name: own.codes for name, own in zip(names, coded, strict=True)}
    arrays = {
        name: column.array(
            values[name], cells[name].index, int(keep.sum()), len(ids.get(column.ids or "", ()))
        )
        for name, column in schema.items()
    }
    rows = _once_each(arrays, outcome, notes)
    arrays = {name: array[rows] for name, array in arrays.items()}
    arrays["worker"], ids["workers"] = name_anonymous(notes, *Coded(arrays["worker"], ids["workers"]))
    return ids | arrays | {"notes": notes}


def _once_each(arrays: Mapping[str, np.ndarray], outcome: tuple[str, ...], notes: list[str]) -> np.ndarray:
    """The rows in their canonical order, less those that repeat a worker's answer."""
    worker, answer = arrays["worker"], distinct_rows(*(arrays[name] for name in outcome))
    asked = [array for name, array in arrays.items() if name not in ("worker", *outcome)]
    question = distinct_rows(0 * worker, *asked)
    order = np.lexsort([answer, worker, question, arrays.get("task", question)])
    rows = order[first_votes(worker[order], question[order], answer[order])]
    if repeats := len(order) - len(rows):
        notes.append(f"Dropped {count(repeats, 'vote')} that repeated a worker's answer to a question.")
    if further := np.count_nonzero(~first_votes(worker[rows], question[rows])):
        notes.append(f"Kept {count(int(further), 'vote')} that gave a worker's second answer to a question.")
    return rows


def _chosen(cells: Mapping[str, pd.Series], answer: str, options: set[str]) -> pd.Series:
    """An answer such as "left" stands for the id in the column of that name, unless it is itself an id."""
    said, chosen = cells[answer].astype(str).str.strip().str.lower().to_numpy(), cells[answer].astype(object)
    ids = {str(value).lower() for option in options for value in cells[option].unique()}
    for option in options:
        chosen = chosen.mask((said == option.lower()) & (option.lower() not in ids), cells[option].to_numpy())
    return chosen
