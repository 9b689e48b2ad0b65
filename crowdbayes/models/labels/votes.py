"""Votes that put an item in a class."""

from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.models.labels.corrections import are_corrections
from crowdbayes.tables import gold as golden
from crowdbayes.tables.anonymous import name_anonymous
from crowdbayes.tables.choices import Choices
from crowdbayes.tables.columns import Columns, select
from crowdbayes.tables.ids import Coded, Integers, encode, shared
from crowdbayes.tables.rows import once_each, usable
from crowdbayes.tables.spelling import encode_classes, fold, listed
from crowdbayes.tables.votes import Votes


class Labels(Votes):
    """Columns `task`, `worker` and `label`, a class. Rows are sorted by task, then worker.

    `gold` gives known classes by task, as a Series, a mapping, a frame or a file.
    The attribute of that name has one class position for each task, -1 where it is unknown.

    >>> Labels(pd.DataFrame({"task": [1, 1], "worker": ["ann", "bo"], "label": ["cat", "dog"]}))
    Labels(2 votes, 1 task, 2 workers, 2 classes)
    """

    schema: ClassVar = {"task": "tasks", "worker": "workers", "label": "classes"}
    roles = ("task", "worker", "label", "gold")
    per_task = ("gold",)

    tasks: pd.Index
    classes: pd.Index
    task: Integers
    label: Integers
    gold: Integers
    n_tasks: int
    n_classes: int

    def __init__(self, frame: Any, gold: Any = None, *, columns: Columns | None = None) -> None:
        self.notes = []
        given = select(frame, "task worker label", columns, optional="gold")
        task, worker = encode(given["task"]), encode(given["worker"])
        label = encode_classes(given["label"], self.notes)
        keep = usable(self.notes, {"with an empty label": label.codes < 0, "with no task": task.codes < 0})
        task, worker, label = task.where(keep), worker.where(keep), label.where(keep)
        self.gold = np.full(len(task.ids), -1)
        if (known := golden.gather(given, gold, task.ids)) is not None:
            place, known = golden.match(self.notes, known, task.ids)
            label, truth = self._with_gold_classes(label, encode_classes(known, []))
            self.gold = golden.by_task(task.ids, place, truth.codes, -1)
        self.tasks, self.classes = task.ids, label.ids
        self.task, voter, self.label = once_each(self.notes, [task.codes], worker.codes, label.codes)
        self.worker, self.workers = name_anonymous(self.notes, voter, worker.ids)
        if self.checks is not self.gold:
            self.notes.append(
                "The gold seems to correct wrong labels, so it is kept but does not judge the crowd."
            )

    @cached_property
    def checks(self) -> Integers:
        """The gold that tests the votes: all of it, or none if it was entered because they were wrong."""
        return np.full_like(self.gold, -1) if are_corrections(self) else self.gold

    def _with_gold_classes(self, label: Coded, truth: Coded) -> list[Coded]:
        """Votes and gold over one set of classes, spelled as the votes spell them."""
        voted = dict(zip(fold(label.ids), label.ids, strict=True))
        spelled = dict(zip(fold(truth.ids), truth.ids, strict=True))
        unvoted = [name for key, name in spelled.items() if key not in voted]
        if len(unvoted) == len(spelled) and len(voted) > 1:
            raise InputError(
                f"the gold classes ({listed(unvoted)}) are none of the voted ({listed(label.ids)})"
            )
        if unvoted:
            self.notes.append(f"Added gold classes that no worker chose: {listed(unvoted)}.")
        renamed = pd.Index([voted.get(key, name) for key, name in spelled.items()], tupleize_cols=False)
        return shared(label, Coded(truth.codes, renamed))

    def aligned(self, earlier: Self) -> Self:
        gold = np.where(self.gold >= 0, self._positions("classes", earlier)[self.gold], -1)
        return super().aligned(earlier).replace(gold=gold)

    def choices(self) -> Choices:
        return Choices.among_few(self.worker, self.task, self.label, self.checks[self.task])
