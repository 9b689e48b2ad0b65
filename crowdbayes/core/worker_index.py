"""Who works on which task."""

import copy
from collections.abc import Mapping
from functools import cached_property, reduce

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from crowdbayes.core.task import TaskModel
from crowdbayes.core.tensors.shapes import gather
from crowdbayes.tables.votes import Votes


class WorkerIndex:
    """The workers of a composite. An entry is one worker in one task, and has one ability.

    Entries run task by task, each task's in the order of its table's workers.
    """

    def __init__(self, models: Mapping[str, TaskModel]) -> None:
        tables = {task: model.table for task, model in models.items()}
        self.set_spreads = [model.ability_spread or 0.0 for model in models.values()]
        self.tasks = list(tables)
        self.sizes = [table.n_workers for table in tables.values()]
        self.spans = {
            task: slice(end - size, end)
            for task, size, end in zip(self.tasks, self.sizes, np.cumsum(self.sizes).tolist(), strict=True)
        }
        ids = _comparable(tables)
        self.workers: pd.Index = reduce(pd.Index.union, ids).rename("worker") if ids else pd.Index([])
        none = np.zeros(0, dtype=np.int64)
        self.worker_of = np.concatenate([none, *(self.workers.get_indexer(own) for own in ids)])
        self.task_of = np.repeat(np.arange(len(self.tasks)), self.sizes)
        self.vote_counts = np.concatenate(
            [none, *(np.bincount(t.worker, None, t.n_workers) for t in tables.values())]
        )

    @property
    def size(self) -> int:
        return len(self.worker_of)

    @cached_property
    def worker(self) -> Tensor:
        return torch.as_tensor(self.worker_of)

    @cached_property
    def task(self) -> Tensor:
        return torch.as_tensor(self.task_of)

    @cached_property
    def other_tasks(self) -> Tensor:
        """For each entry, in how many other tasks its worker takes part."""
        return self.worker_total(torch.ones(self.size)) - 1

    def unplaced(self) -> "WorkerIndex":
        """A copy without the cached tensors, which belong to one device."""
        worker_index = copy.copy(self)
        for name in ("worker", "task", "other_tasks"):
            vars(worker_index).pop(name, None)
        return worker_index

    def worker_total(self, by_entry: Tensor) -> Tensor:
        """For each entry, the sum over all of its worker's entries."""
        total = by_entry.new_zeros(*by_entry.shape[:-1], len(self.workers))
        return gather(total.index_add(-1, self.worker, by_entry), self.worker)

    def elsewhere(self, ability: Tensor) -> Tensor:
        """For each entry, its worker's mean ability in the other tasks; 0 if there are none."""
        return (self.worker_total(ability) - ability) / self.other_tasks.clamp(min=1)


def _comparable(tables: Mapping[str, Votes]) -> list[pd.Index]:
    """Worker 7 of a data frame is worker "7" of a file, but no two tasks share an anonymous worker."""
    ids = [table.workers for table in tables.values()]
    if len(ids) < 2 or all(index.dtype.kind == "i" for index in ids):
        return ids
    return [
        (own := table.workers.astype(str)).where(~table.anonymous, own + f" in {task}")
        for task, table in tables.items()
    ]
