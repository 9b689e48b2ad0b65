"""Votes that give an item a number."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from crowdbayes.tables import gold as golden
from crowdbayes.tables.anonymous import name_anonymous
from crowdbayes.tables.choices import Choices, joint
from crowdbayes.tables.columns import Columns, select
from crowdbayes.tables.ids import Floats, Integers, encode
from crowdbayes.tables.rows import first_votes, sort_rows, usable
from crowdbayes.tables.spelling import count, numbers
from crowdbayes.tables.votes import Votes


class Ratings(Votes):
    """Columns `task`, `worker` and `label`, a number. Rows are sorted by task, then worker.

    `gold` gives known values by task. The attribute of that name has NaN where the value is unknown.

    >>> Ratings(pd.DataFrame({"task": [1, 1], "worker": ["ann", "bo"], "label": [3.5, 4]}))
    Ratings(2 votes, 1 task, 2 workers)
    """

    schema: ClassVar = {"task": "tasks", "worker": "workers", "value": float}
    roles = ("task", "worker", "label", "gold")
    per_task = ("gold",)

    tasks: pd.Index
    task: Integers
    value: Floats
    gold: Floats
    n_tasks: int

    def __init__(self, frame: Any, gold: Any = None, *, columns: Columns | None = None) -> None:
        self.notes = []
        given = select(frame, "task worker label", columns, optional="gold")
        task, worker, value = encode(given["task"]), encode(given["worker"]), numbers(given["label"])
        keep = usable(self.notes, {"with an empty rating": np.isnan(value), "with no task": task.codes < 0})
        task, worker = task.where(keep), worker.where(keep)
        level, levels = pd.factorize(value[keep], sort=True)
        self.tasks = task.ids
        self.task, voter, level = sort_rows(task.codes, worker.codes, level)
        self.value = levels[level]
        first = np.flatnonzero(first_votes(voter, self.task))
        if repeats := len(voter) - len(first):
            self.notes.append(
                f"Merged {count(repeats, 'repeated vote')}: a worker's mean on an item counts once."
            )
            self.value = np.add.reduceat(self.value, first) / np.diff(first, append=len(voter))
            self.task, voter = self.task[first], voter[first]
        self.worker, self.workers = name_anonymous(self.notes, voter, worker.ids)
        self.gold = np.full(self.n_tasks, np.nan)
        if (known := golden.gather(given, gold, task.ids)) is not None:
            place, known = golden.match(self.notes, known, self.tasks)
            self.gold = golden.by_task(self.tasks, place, numbers(known), np.nan)

    def question_codes(self) -> Integers:
        return self.task

    def on_one_scale(self) -> Floats:
        return self.value

    def choices(self) -> Choices:
        return Choices.on_a_scale(self.worker, self.task, joint(self.value), self.value, self.gold[self.task])

    def _columns(self) -> dict[str, Any]:
        return {"task": self.tasks[self.task], "worker": self.workers[self.worker], "label": self.value}
