"""Confidence for crowds whose errors on a task are related.

Votes alone cannot show that a whole crowd is wrong together, so the size of this correction comes from real
crowds with known answers. The fitted dependence decides how much of it applies.
"""

from dataclasses import dataclass

import numpy as np

from crowdbayes.tables import Labels


@dataclass(frozen=True)
class Hedge:
    """The constants. `benchmarks/tune_labels.py` fits them, and checks them with each set left out in turn."""

    tally: float = 1.0
    overlap: float = 0.06
    tail: float = 0.3


DEFAULT = Hedge()


def hedged(
    logits: np.ndarray, table: Labels, strength: np.ndarray, dependence: float, hedge: Hedge = DEFAULT
) -> np.ndarray:
    """Tasks x classes logits after three corrections, each of which vanishes at a dependence of 0.

    1. Workers who err together pass for bias and confusion, so the evidence is averaged with a plain tally
       in which each vote counts for its worker's `strength`.
    2. n related votes say as much as n / (1 + overlap * (n - 1)) independent ones.
    3. A class behind by a gap has odds (1 + tail * gap) ** (-1 / tail), which fall slower than exp(-gap).
    """
    share = min(dependence / 0.7, 1.0) ** 2
    cell = table.task.astype(np.int64) * table.n_classes + table.label
    blend = np.bincount(cell, share * hedge.tally * strength[table.worker], logits.size).reshape(logits.shape)
    blend += logits
    votes = np.bincount(table.task, minlength=table.n_tasks)[:, None]
    blend /= (1 + share * hedge.tally) * (1 + share * hedge.overlap * np.maximum(votes - 1, 0))
    tail = max(share * hedge.tail, 1e-9)
    return np.asarray(np.log1p(tail * (blend.max(1, keepdims=True) - blend)) / -tail)
