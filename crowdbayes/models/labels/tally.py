"""Counting votes."""

import numpy as np
from scipy import sparse

from crowdbayes.models.labels.votes import Labels
from crowdbayes.tables.choices import joint

#: A worker is presumed to follow the others, with the weight of one task on which those are evenly split.
PRESUMED = 0.25
SAMPLE = 200_000


def tally(table: Labels, weights: np.ndarray | None = None) -> np.ndarray:
    """Tasks x classes: the votes, or the sum of their weights."""
    cell = table.task.astype(np.int64) * table.n_classes + table.label
    return np.bincount(cell, weights, table.n_tasks * table.n_classes).reshape(table.n_tasks, -1)


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.array(logits, order="F" if len(logits) > logits.shape[1] else "C")  # short rows are slow
    odds -= odds.max(1, keepdims=True)
    np.exp(odds, out=odds)
    odds /= odds.sum(1, keepdims=True)
    return np.asarray(odds)


def tasks_won(table: Labels, weights: np.ndarray) -> np.ndarray:
    """For each class, the tasks on which it leads. A close vote is shared."""
    lead = tally(table, weights).astype(np.float32).clip(min=0)
    lead /= lead.max(1, keepdims=True).clip(min=1e-9)
    lead *= lead
    lead *= lead
    return np.asarray((1 / lead.sum(1).clip(min=1)) @ lead, dtype=float)


def beyond_habit(table: Labels) -> np.ndarray:
    """For each vote, from 0 to 1: how far its worker's giving their usual answer follows the other votes.

    It is 1 for a worker with no usual answer. A tally by these weights is not swayed by a crowd of bots.
    """
    task, worker, n_workers = table.task, table.worker, table.n_workers
    votes = np.bincount(worker, minlength=n_workers)
    by_answer = joint(worker, table.label)
    is_usual = np.bincount(by_answer)[by_answer] > votes[worker] / 2
    usual = np.full(n_workers, -1)
    usual[worker[is_usual]] = table.label[is_usual]

    others = np.maximum(np.bincount(task)[task] - 1, 1)
    theirs = (tally(table)[task, usual[worker]] - is_usual) / others
    mean = np.bincount(worker, theirs, n_workers) / np.maximum(votes, 1)
    swing = theirs - mean[worker]
    # The slope of their usual answer on the others' share of it, drawn towards 1 where that hardly varies.
    follows, room = (np.bincount(worker, swing * x, n_workers) + PRESUMED for x in (is_usual, swing))
    return np.asarray(np.where(usual < 0, 1, (follows / room).clip(0, 1))[worker])


def sorted_by_class(table: Labels) -> float:
    """From 0, where tasks were dealt out at random, to 1, where each worker's tasks are all of one class.

    It is the kappa between a worker's answer on one task and their colleagues' answers on another.
    """
    paired = (np.bincount(table.task)[table.task] > 1) & (table.task % (1 + len(table) // SAMPLE) == 0)
    task, worker, label = table.task[paired], table.worker[paired], table.label[paired]
    counts, others = tally(table.take(paired)).astype(float), np.bincount(task)[task] - 1
    votes = np.bincount(worker, minlength=table.n_workers)
    if not (votes > 1).any():
        return 0.0
    met = sparse.csr_array((1 / others, (worker, task)), (table.n_workers, table.n_tasks))
    answer = worker.astype(np.int64) * table.n_classes + label
    colleagues = (met @ counts).ravel()[answer] - np.bincount(answer, 1 / others)[answer]
    elsewhere = (colleagues - (counts[task, label] - 1) / others) / (votes[worker] - 1).clip(min=1)
    chance = np.square(np.bincount(label) / len(label)).sum()
    return float((elsewhere[votes[worker] > 1].mean() - chance) / (1 - chance + 1e-9))
