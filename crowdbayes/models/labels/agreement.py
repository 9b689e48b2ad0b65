"""How far workers agree with one another."""

import numpy as np

from crowdbayes.core.workers.flags import Checked
from crowdbayes.models.labels.tally import tally
from crowdbayes.models.labels.votes import Labels


def krippendorff_alpha(table: Labels) -> float:
    """1 - observed / expected disagreement between two votes on a task, for nominal classes.

    NaN where it is undefined: no task has two votes, or they are all for one class.
    """
    counts = tally(table)
    by_task, squares = counts.sum(1).astype(float), np.einsum("ij,ij->i", counts, counts)
    paired = by_task > 1
    by_class = np.bincount(table.label, paired[table.task])
    observed = ((by_task**2 - squares)[paired] / (by_task[paired] - 1)).sum()
    pairs_apart = by_class.sum() ** 2 - (by_class**2).sum()
    return float(1 - observed * (by_class.sum() - 1) / pairs_apart) if pairs_apart else float("nan")


def against_the_others(table: Labels, probabilities: np.ndarray, voice: np.ndarray) -> Checked:
    """The votes that can be checked, each against gold or else against the other votes on its task.

    Each of those counts for the log odds that its worker agrees with `probabilities` beyond chance.
    """
    task, worker, label, n_classes = table.task, table.worker, table.label, table.n_classes
    prevalence = (probabilities.sum(0) + 1) / (table.n_tasks + n_classes)
    agreement, chance = probabilities[task, label], prevalence[label]
    beyond, room = agreement - chance, 1 - chance + 1e-9
    # Three votes' worth of the crowd's average steadies a worker with a short record.
    beyond, room = (np.bincount(worker, x, table.n_workers) + 3 * x.mean() for x in (beyond, room))
    kappa = (beyond / room).clip(-0.9 / max(n_classes - 1, 1), 0.95)
    weight = np.log1p(kappa * n_classes / (1 - kappa))[worker] * voice

    odds = tally(table, weight)
    odds += np.log(prevalence)
    odds -= odds.max(1, keepdims=True)
    np.exp(odds, out=odds)
    own = odds[task, label]
    without = own * np.exp(-weight)
    belief = without / (without + (odds.sum(1)[task] - own).clip(min=0))
    tasks, first = np.arange(table.n_tasks), odds.argmax(1)
    odds[tasks, first] = 0
    second = odds.argmax(1)
    rival = np.where(label == first[task], second[task], first[task])
    expected = np.where(without >= np.where(label == first[task], odds[tasks, second][task], 1), label, rival)
    gold = table.checks[task]
    known, rows = gold >= 0, (np.bincount(task)[task] > 1) | (gold >= 0)
    columns = worker, label, np.where(known, gold, expected), np.where(known, gold == label, belief)
    return Checked(*(columns if rows.all() else (column[rows] for column in columns)))
