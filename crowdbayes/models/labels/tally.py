"""Counting votes."""

import numpy as np

from crowdbayes.tables import Labels


def tally(table: Labels, weights: np.ndarray | None = None) -> np.ndarray:
    """Tasks x classes: the votes, or the sum of their weights."""
    cell = table.task.astype(np.int64) * table.n_classes + table.label
    return np.bincount(cell, weights, table.n_tasks * table.n_classes).reshape(table.n_tasks, -1)


def tasks_won(table: Labels) -> np.ndarray:
    """For each class, the tasks on which it leads. A close vote is shared."""
    lead = tally(table).astype(np.float32)
    lead *= lead
    lead *= lead
    return np.asarray((1 / lead.sum(1).clip(min=1)) @ lead, dtype=float)
