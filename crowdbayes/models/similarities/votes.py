"""Votes that say whether two items are alike."""

from typing import Any, ClassVar

import numpy as np

from crowdbayes.tables import pairs
from crowdbayes.tables.anonymous import name_anonymous
from crowdbayes.tables.choices import Choices, joint
from crowdbayes.tables.columns import Columns, select
from crowdbayes.tables.ids import Floats, distinct_each, shared, tidy
from crowdbayes.tables.rows import once_each, usable
from crowdbayes.tables.spelling import NO, YES, fold, refuse_rows

ALIKE = YES | {"similar", "same", "match", "duplicate", "alike"}
UNLIKE = NO | {"dissimilar", "different", "not similar", "no match", "not duplicate", "distinct"}


class Similarities(pairs.Pairs):
    """Columns `worker`, `left`, `right` and `label`, 1 for similar and 0 for not.

    A pair has no order: `left` is the item that sorts first. Rows are sorted by pair, then worker.

    >>> import pandas as pd
    >>> Similarities(pd.DataFrame({"worker": ["ann"], "left": ["x"], "right": ["y"], "label": [1]}))
    Similarities(1 vote, 2 items, 1 worker)
    """

    schema: ClassVar = {"left": "items", "right": "items", "worker": "workers", "similar": float}
    roles = ("left", "right", "similar", "worker")

    similar: Floats

    def __init__(self, frame: Any, *, columns: Columns | None = None) -> None:
        self.notes = []
        given = select(frame, "left right similar worker", columns)
        raw = distinct_each(given)
        (left, right), label = shared(raw["left"], raw["right"]), tidy(raw["similar"])
        meaning = [1 if word in ALIKE else 0 if word in UNLIKE else -2 for word in fold(label.ids)]
        similar = label.mapped(np.array(meaning, np.int8))
        refuse_rows(given["similar"], similar == -2, "is neither 1 (similar) nor 0 (not similar)")
        keep = usable(self.notes, {"with an empty label": similar < 0, **pairs.faults(left, right)})
        left, right = pairs.sides_where(keep, left, right)
        worker = tidy(raw["worker"]).where(keep)
        pair = [np.minimum(left.codes, right.codes), np.maximum(left.codes, right.codes)]
        self.left, self.right, voter, similar = once_each(self.notes, pair, worker.codes, similar[keep])
        self.items, self.similar = left.ids, similar.astype(np.float64)
        self.worker, self.workers = name_anonymous(self.notes, voter, worker.ids)

    def choices(self) -> Choices:
        return Choices.among_few(self.worker, joint(self.left, self.right), self.similar.astype(np.int64))

    def signature(self) -> tuple[dict[str, Any], Any]:
        return {"worker": 1.0, "left": 1.5, "right": 1.5}, self.similar

    def _columns(self) -> dict[str, Any]:
        return {**super()._columns(), "label": self.similar.astype(np.int64)}
