"""What checking a fit needs to know of a kind's answers."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.core.results.checking.replay import Draw, Replay
from crowdbayes.core.results.checking.statistics import (
    Check,
    Crowd,
    of_agreement,
    of_answers,
    of_numbers,
    one_hot,
)
from crowdbayes.tables.ids import locate
from crowdbayes.tables.votes import Votes

#: Numbers lie on a scale of points if they take no more values than this, and each of them this often.
MOST_POINTS, USES = 11, 5


class Checker:
    """It reads all this off the table's schema. A kind's result may name a subclass that knows better."""

    def __init__(self, replay: Replay) -> None:
        self.replay, self.table = replay, replay.table

    @property
    def question(self) -> list[str]:
        """The columns that say what a new worker is asked."""
        return [name for name in self.table.per_vote if name not in ("worker", *self.table.outcome)]

    def options(self) -> dict[Any, Any] | None:
        """Each answer that can be given, as the table would hold it, or -1 in a vote where it cannot.

        None where they are too many to list.
        """
        name, *more = self.table.outcome
        index, container = self.table.per_vote[name]
        if more or container or index is None:
            return None
        sides = {side: getattr(self.table, side) for side in self._sides(name)}
        return sides or {option: code for code, option in enumerate(getattr(self.table, index))}

    def checks(self, crowd: Crowd) -> Iterator[Check]:
        yield from of_agreement(crowd)
        for name in self.table.outcome:
            of = f" in {name}" * (len(self.table.outcome) > 1)
            if (answers := self.answers(name)) is not None:
                for check in of_answers(crowd, answers, lambda table, name=name: self.given(table, name)):  # type: ignore[misc]
                    yield check._replace(name=check.name + of)
            if self.table.per_vote[name] == (None, None) and (answers is None or len(answers) > 2):
                yield from of_numbers(crowd, name, of)

    def log_units(self) -> np.ndarray:
        """By vote, what to add to the program's log probability for that of the table's own answer."""
        return self.replay.log_slopes

    def replicate(self, draw: Draw, seed: int) -> Votes:
        return self.as_recorded(self.replay.replicate(draw, seed))

    def as_recorded(self, table: Votes) -> Votes:
        """Simulated numbers at the nearest point of the scale, if the real ones keep to one."""
        nearest = {
            name: points[np.searchsorted((points[1:] + points[:-1]) / 2, getattr(table, name))]
            for name, points in self._points.items()
        }
        return table.replace(**nearest) if nearest else table

    def answers(self, column: str) -> pd.Index | None:
        """The few values that one column of the answer takes, if they are few."""
        index, container = self.table.per_vote[column]
        if index is None or container is list:
            return pd.Index(self._points[column]) if column in self._points else None
        return pd.Index(self._sides(column)) if self._sides(column) else getattr(self.table, index)

    def given(self, table: Votes, column: str) -> Any:
        """Votes x `answers`, with a 1 for each that is given."""
        (index, container), value = table.per_vote[column], getattr(table, column)
        if container is set:
            return value
        if index is None:
            return one_hot(np.searchsorted(self._points[column], value), len(self._points[column]))
        if sides := self._sides(column):
            return np.column_stack([1.0 * (value == getattr(table, side)) for side in sides])
        ids, known = getattr(table, index), getattr(self.table, index)
        return one_hot(value if ids.equals(known) else locate(ids, known)[value], len(known))

    def _sides(self, column: str) -> list[str]:
        """The question's columns, such as left and right, among which this answer chooses."""
        columns = self.table.per_vote
        return [name for name in self.question if columns[name] == columns[column] != (None, None)]

    @cached_property
    def _points(self) -> dict[str, np.ndarray]:
        numbers = (name for name in self.table.outcome if self.table.per_vote[name] == (None, None))
        values = {name: np.unique(getattr(self.table, name)) for name in numbers}
        most = min(MOST_POINTS, len(self.table) / USES)
        return {name: points for name, points in values.items() if len(points) <= most}
