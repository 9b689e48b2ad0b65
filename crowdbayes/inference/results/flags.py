"""Which workers guess, invert, or always give the same answer."""

import numpy as np
import pandas as pd

#: A worker knows the answer on this share of their votes, and otherwise follows a habit. Below zero, they
#: know it and give another.
INFORMEDNESS = np.array([-0.9, -0.6, -0.3, 0.0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.87, 0.97])
#: The crowd that is assumed before its votes are seen, as a number of workers at each of those levels.
USUAL_CROWD = np.array([0.2, 0.2, 0.1, 1.0, 0.3, 1.0, 1.5, 2.0, 2.0, 1.5, 0.5])
FEWEST_VOTES = 10
THRESHOLD = 0.5
#: Votes are taken this many at a time, which keeps the work in the cache.
PART_VOTES = 100_000


def judge_workers(
    worker: np.ndarray,
    answer: np.ndarray,
    belief: np.ndarray,
    n_workers: int,
    n_answers: int,
    same: str = "constant",
) -> tuple[np.ndarray, np.ndarray]:
    """Each worker's informedness, and a flag: "", "guessing", "inverted" or `same`.

    The arrays have one entry for each vote. `belief` is the probability, on the other workers' evidence,
    that the vote's `answer` is the right one.

        P(answer) = informedness * belief + (1 - informedness) * habit[worker, answer]

    The mix of informedness in the crowd is learned, so the bar for a flag is high where workers are honest
    and lower where many are not.
    """
    votes = np.bincount(worker, minlength=n_workers)
    pair = pd.factorize(worker.astype(np.int64) * n_answers + answer)[0]
    times = np.bincount(pair)[pair]
    usual = np.bincount(answer, minlength=n_answers) / max(len(answer), 1)
    evidence = np.zeros((2, len(INFORMEDNESS), n_workers))
    step = max(PART_VOTES, n_workers)
    for rows in (slice(first, first + step) for first in range(0, len(worker), step)):
        habit = times[rows] - 1 + 2 * n_answers * usual[answer[rows]]
        habit /= votes[worker[rows]] - 1 + 2 * n_answers
        evidence += _against_guessing(worker[rows], belief[rows], habit, n_workers, n_answers)
    posterior = _mixture_posterior(np.logaddexp(*evidence).T, votes >= FEWEST_VOTES)

    inverts, guesses = posterior[:, INFORMEDNESS < 0].sum(1), posterior[:, INFORMEDNESS == 0].sum(1)
    suspect = inverts + guesses > THRESHOLD
    favourite = times >= 0.95 * votes[worker]
    repeats = np.bincount(worker, favourite, n_workers) > 0
    contradicted = np.bincount(worker, favourite * (1 - belief), n_workers) >= 3 + 0.05 * votes
    flag = np.select(
        [votes < FEWEST_VOTES, repeats & (suspect | contradicted), suspect & (inverts > guesses), suspect],
        ["", same, "inverted", "guessing"],
        "",
    )
    return posterior @ INFORMEDNESS, flag.astype(object)


def _against_guessing(
    worker: np.ndarray, belief: np.ndarray, habit: np.ndarray, n_workers: int, n_answers: int
) -> np.ndarray:
    """2 x levels x workers: log likelihood ratios if slips follow a habit, and if honest ones fall evenly."""
    right, wrong, even = belief / habit, (1 - belief) / max(n_answers - 1, 1) / habit, 1 / n_answers / habit
    evidence = np.empty((2, len(INFORMEDNESS), n_workers))
    for k, level in enumerate(INFORMEDNESS):
        known = abs(level) * (right if level > 0 else wrong)
        evidence[:, k] = np.bincount(worker, np.log(known + (1 - abs(level))), n_workers)
        if level > 0:
            evidence[1, k] = np.bincount(worker, np.log(known + (1 - level) * even), n_workers)
    return evidence


def _mixture_posterior(evidence: np.ndarray, seasoned: np.ndarray) -> np.ndarray:
    """Workers x levels, with the levels' shares fitted by EM to the workers who have a record."""
    likelihood = np.exp(evidence - evidence.max(1, keepdims=True))
    known, shares = likelihood[seasoned], USUAL_CROWD
    for _ in range(30):
        shares = USUAL_CROWD + shares * ((1 / (known @ shares)) @ known)
    return np.asarray(likelihood * shares / (likelihood @ shares)[:, None])
