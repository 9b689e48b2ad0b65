"""Whether gold was entered because the votes were wrong, and so is no fair test of them."""

from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.tables.choices import joint

FEWEST = 3
#: In standard errors: how much more divided corrections are than other tasks, and how much more often wrong
#: than that explains.
DIVIDED, WRONG = 2.5, 2.0
#: Where gold overrules this share of the clear majorities, the only other account is a crowd that inverts.
#: That is rare unless the crowd has a second camp, so the bar drops to half the usual gap for each gold task.
MOST, HALF_GAP = 0.5, 0.35
#: Lone votes cannot show division. Gold corrects them if it overrules this share, and chance does better.
LONE = 0.6
#: The share of the votes that makes a camp.
CAMP = 0.15
#: In standard errors.
STANDS_OUT = 4.0


def are_corrections(table: Any) -> bool:
    """A crowd that is wrong together is wrong on typical tasks. Corrections gather where it was divided.

    Gold that was chosen for being in doubt gathers there too, but is wrong no more often than the votes say.
    """
    task, gold = table.task, table.gold
    if np.count_nonzero(gold >= 0) < FEWEST:
        return False
    cell = joint(task, table.label)
    votes, backers, lead = (
        np.bincount(task, minlength=len(gold)),
        np.bincount(cell)[cell],
        np.zeros_like(gold),
    )
    np.maximum.at(lead, task, backers)
    known = (gold >= 0) & (votes > 0) & (np.bincount(task, backers == lead[task], len(gold)) == lead)
    wrong = (np.bincount(task, table.label == gold[task], len(gold)) < lead)[known]
    if len(wrong) < FEWEST or votes[known].max() == 1:
        return bool(len(wrong) >= FEWEST and wrong.mean() >= max(LONE, 1 - 1 / table.n_classes))

    share = lead / votes.clip(min=1)
    rank, expected = pd.Series(share).rank().to_numpy(), 1 - share[known]
    root = np.sqrt(np.count_nonzero(gold >= 0))
    bar = DIVIDED
    if wrong.mean() >= MOST and not _has_two_camps(table, (backers - 1) / (votes[task] - 1).clip(min=1)):
        bar = min(bar, HALF_GAP * root)
    divided = (rank.mean() - rank[gold >= 0].mean()) * root > bar * rank.std()
    overruled = (wrong - expected).sum() > WRONG * np.sqrt(expected @ (1 - expected))
    return bool(divided and overruled and not _sides_with_someone(table))


def _sides_with_someone(table: Any) -> bool:
    """Whether some worker is right on the gold so much more than the rest that it shows whom to trust."""
    rows = table.gold[table.task] >= 0
    worker, right = table.worker[rows], table.label[rows] == table.gold[table.task[rows]]
    tried, hits = np.bincount(worker), np.bincount(worker, right)
    rate = max(right.mean(), 0.5)
    return bool((hits - rate * tried > STANDS_OUT * np.sqrt(tried * rate * (1 - rate))).any())


def _has_two_camps(table: Any, agreement: np.ndarray) -> bool:
    """Whether many of the votes are from workers who agree with the others less than chance would."""
    chance = np.square(np.bincount(table.label) / len(table)).sum()
    return bool(np.mean(np.bincount(table.worker, agreement - chance)[table.worker] < 0) > CAMP)
