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
    habit = (times - 1 + 2 * n_answers * usual[answer]) / (votes[worker] - 1 + 2 * n_answers)
    right, wrong = belief / habit, (1 - belief) / max(n_answers - 1, 1) / habit

    def against_guessing(level: float, otherwise: np.ndarray | float) -> np.ndarray:
        ratio = abs(level) * (right if level > 0 else wrong) + (1 - abs(level)) * otherwise
        return np.bincount(worker, np.log(ratio), n_workers)

    # An honest worker's slips may follow their habit, or fall evenly.
    even = 1 / n_answers / habit
    evidence = [
        np.logaddexp(against_guessing(level, 1.0), against_guessing(level, even)) - np.log(2)
        if level > 0
        else against_guessing(level, 1.0)
        for level in INFORMEDNESS
    ]
    posterior = _mixture_posterior(np.stack(evidence, axis=1), votes >= FEWEST_VOTES)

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


def _mixture_posterior(evidence: np.ndarray, seasoned: np.ndarray) -> np.ndarray:
    """Workers x levels, with the levels' shares fitted by EM to the workers who have a record."""
    likelihood = np.exp(evidence - evidence.max(1, keepdims=True))
    known, shares = likelihood[seasoned], USUAL_CROWD
    for _ in range(30):
        shares = USUAL_CROWD + shares * ((1 / (known @ shares)) @ known)
    return np.asarray(likelihood * shares / (likelihood @ shares)[:, None])
