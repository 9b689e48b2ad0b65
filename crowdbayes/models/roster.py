"""Who works on which task."""

import copy
from collections.abc import Mapping
from functools import cached_property, reduce

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from crowdbayes.models.task import TaskModel
from crowdbayes.tables import Votes


class Roster:
    """The workers of a composite. A seat is one worker in one task, and has one ability.

    Seats run task by task, each task's in the order of its table's workers.
    """

    def __init__(self, models: Mapping[str, TaskModel]) -> None:
        tables = {task: model.table for task, model in models.items()}
        self.set_spreads = [model.ability_spread or 0.0 for model in models.values()]
        self.tasks = list(tables)
        self.sizes = [table.n_workers for table in tables.values()]
        self.seats = {
            task: slice(end - size, end)
            for task, size, end in zip(self.tasks, self.sizes, np.cumsum(self.sizes).tolist(), strict=True)
        }
        ids = _comparable(tables)
        self.workers: pd.Index = reduce(pd.Index.union, ids).rename("worker") if ids else pd.Index([])
        none = np.zeros(0, dtype=np.int64)
        self.seat_worker = np.concatenate([none, *(self.workers.get_indexer(own) for own in ids)])
        self.seat_task = np.repeat(np.arange(len(self.tasks)), self.sizes)
        self.seat_votes = np.concatenate(
            [none, *(np.bincount(t.worker, None, t.n_workers) for t in tables.values())]
        )

    @property
    def n_seats(self) -> int:
        return len(self.seat_worker)

    @cached_property
    def worker(self) -> Tensor:
        return torch.as_tensor(self.seat_worker)

    @cached_property
    def task(self) -> Tensor:
        return torch.as_tensor(self.seat_task)

    @cached_property
    def other_seats(self) -> Tensor:
        """For each seat, in how many other tasks its worker takes part."""
        return self.worker_total(torch.ones(self.n_seats)) - 1

    def unplaced(self) -> "Roster":
        """A copy without the cached tensors, which belong to one device."""
        roster = copy.copy(self)
        for name in ("worker", "task", "other_seats"):
            vars(roster).pop(name, None)
        return roster

    def worker_total(self, by_seat: Tensor) -> Tensor:
        """For each seat, the sum over all of its worker's seats."""
        total = by_seat.new_zeros(len(self.workers)).index_add(0, self.worker, by_seat)
        return total.index_select(0, self.worker)

    def elsewhere(self, ability: Tensor) -> Tensor:
        """For each seat, its worker's mean ability in the other tasks; 0 if there are none."""
        return (self.worker_total(ability) - ability) / self.other_seats.clamp(min=1)


def _comparable(tables: Mapping[str, Votes]) -> list[pd.Index]:
    """Worker 7 of a data frame is worker "7" of a file, but no two tasks share an anonymous worker."""
    ids = [table.workers for table in tables.values()]
    if len(ids) < 2 or all(index.dtype.kind == "i" for index in ids):
        return ids
    return [
        (own := table.workers.astype(str)).where(~table.anonymous, own + f" in {task}")
        for task, table in tables.items()
    ]
