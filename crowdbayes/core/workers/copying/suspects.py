"""Groups of workers who agree with one another far more than with the rest."""

import math

import numpy as np

from crowdbayes.tables.choices import Choices

FEWEST_VOTES = 10
#: The busiest workers are compared, on a sample of the questions that holds at most so many pairs of votes.
MOST_WORKERS, MOST_PAIRS = 2000, 20_000_000
#: Copies disagree this share as often as independent workers of their skill would.
SLIPS = 0.3
#: The search ends after this many seeds in a row have grown into nothing.
MOST_FAILURES = 30


def suspects(votes: Choices, n_workers: int) -> list[np.ndarray]:
    """The groups' members, from the group that disagrees least."""
    cast = np.bincount(votes.worker, minlength=n_workers)
    busy = np.argsort(-cast, kind="stable")[: min(MOST_WORKERS, np.count_nonzero(cast >= FEWEST_VOTES))]
    if len(busy) < 2:
        return []
    met, agreed = _meetings(votes, busy, n_workers)
    evidence = _evidence(met, agreed)
    best, free, groups, failures = evidence.max(1), np.ones(len(busy), bool), [], 0
    while failures < MOST_FAILURES and best.max() > 0:
        group = _grown(evidence, int(best.argmax()), free)
        best[group] = 0
        # The bar pays for the choice of each member among all the workers.
        if evidence[np.ix_(group, group)].sum() / 2 > len(group) * np.log(len(busy)) / 2:
            free[group], failures = False, 0
            groups.append(group)
        else:
            failures += 1
    groups.sort(key=lambda group: -agreed[np.ix_(group, group)].sum() / met[np.ix_(group, group)].sum())
    return [busy[group] for group in groups]


def _meetings(votes: Choices, busy: np.ndarray, n_workers: int) -> list[np.ndarray]:
    """Busy workers x the same: the questions that both answered, and those that they answered alike."""
    place = np.full(n_workers, -1, np.int32)
    place[busy] = np.arange(len(busy))
    rows = place[votes.worker] >= 0
    if (step := 1 + (np.bincount(votes.question[rows]) ** 2).sum() // MOST_PAIRS) > 1:
        rows &= votes.question % step == 0
    order = np.flatnonzero(rows)[votes.question[rows].argsort(kind="stable")]
    worker, answer, question = place[votes.worker[order]], votes.answer[order], votes.question[order]
    # Each vote meets those that follow it on its question. One count tells agreement from disagreement.
    first, later = np.arange(len(order)), np.bincount(question).cumsum()[question]
    codes: list[np.ndarray] = []
    while len(first := first[first + len(codes) + 1 < later[first]]):
        second = first + len(codes) + 1
        codes.append((worker[first] * len(busy) + worker[second]) * 2 + (answer[first] == answer[second]))
    counts = np.bincount(np.concatenate([order[:0], *codes]), minlength=2 * len(busy) ** 2).astype(np.float32)
    differed, agreed = (x + x.T for x in counts.reshape(len(busy), -1, 2).transpose(2, 0, 1))
    np.fill_diagonal(differed, 0)
    np.fill_diagonal(agreed, 0)
    return [differed + agreed, agreed]


def _evidence(met: np.ndarray, agreed: np.ndarray) -> np.ndarray:
    """Each pair's log likelihood ratio for copying, against agreeing as each does with everyone else."""
    own, usual = (agreed.sum(1) + 1) / (met.sum(1) + 2), (agreed.sum() + 1) / (met.sum() + 2)
    chance = np.outer(own, own / usual).clip(max=0.99)
    return np.asarray(agreed * np.log(SLIPS + (1 - SLIPS) / chance) + (met - agreed) * math.log(SLIPS))


def _grown(evidence: np.ndarray, seed: int, free: np.ndarray) -> np.ndarray:
    """The group doubles while anyone is drawn to it, and drops those who no longer are."""
    group = np.array([seed])
    for _ in range(15):
        pull = evidence[group].sum(0) * free
        pull[seed] = np.inf
        grown = np.sort(np.argsort(-pull)[: min(2 * len(group), np.count_nonzero(pull > 0))])
        if np.array_equal(grown, group):
            break
        group = grown
    return group
