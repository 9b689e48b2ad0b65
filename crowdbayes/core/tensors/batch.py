"""Votes as a Pyro program sees them: tensors, and perhaps only a part of the table."""

from typing import Any

import numpy as np
import torch

from crowdbayes.core.tensors.shapes import as_tensor
from crowdbayes.tables.votes import Votes

#: Larger tables are taken batch by batch, which bounds the memory of autograd's graph.
BATCH_VOTES = 1_000_000


class Batch:
    """A table's arrays as tensors, under the same names.

    A table of tasks is cut between tasks, so that a batch has all the votes on each of its tasks.
    `task`, `n_tasks` and `gold` then count from the batch's first task.
    """

    def __init__(self, table: Votes, rows: slice = slice(None), tasks: slice | None = None) -> None:
        self._table = table
        self.rows = rows
        #: Each vote's weight, where some are copies. The model that takes the batch sets it.
        self.voice: torch.Tensor | None = None
        self.task_range = tasks
        if tasks is not None:
            self.n_tasks = tasks.stop - tasks.start

    @classmethod
    def split(cls, table: Any, count: int, dealt: bool) -> list["Batch"] | None:
        """`count` batches that together hold each vote once, or None if the table is too small for that.

        Pairs are `dealt` round so that each batch resembles the whole, or else cut into runs, with no copy.
        """
        if "task" not in table.per_vote:
            cuts = np.linspace(0, len(table), count + 1).astype(int).tolist()
            runs = [slice(k, None, count) if dealt else slice(*cuts[k : k + 2]) for k in range(count)]
            return [cls(table, rows) for rows in runs] if len(table) >= count else None
        if table.n_tasks < count:
            return None
        tasks = np.linspace(0, table.n_tasks, count + 1).astype(int).tolist()
        rows = np.searchsorted(table.task, tasks).tolist()
        return [cls(table, slice(*rows[k : k + 2]), slice(*tasks[k : k + 2])) for k in range(count)]

    def __len__(self) -> int:
        return len(range(len(self._table))[self.rows])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(self._table, name)
        if isinstance(value, np.ndarray):
            value = as_tensor(np.require(self._part_of(name, value), requirements=["C", "W"]))
        setattr(self, name, value)
        return value

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._table.per_vote, *(f"n_{index}" for index in self._table.indexes)]

    def _part_of(self, name: str, array: np.ndarray) -> np.ndarray:
        if name in (*self._table.per_task, "checks"):
            return array[self.task_range or slice(None)]
        if name == "task" and self.task_range is not None:
            return np.asarray(array[self.rows] - self.task_range.start)
        return array[self.rows] if name in self._table.per_vote else array
