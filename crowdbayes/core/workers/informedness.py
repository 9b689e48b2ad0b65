"""How far each worker's answers follow the truth, as the other workers see it.

    P(answer) = informedness * P(it is right | the other votes) + (1 - informedness) * slip[worker, answer]

A worker's slips are whatever keeps their answers' shares as they are. So those shares say nothing by
themselves, and always giving the commonest class earns nothing. Below zero, a worker knows the answer and
gives another.
"""

import numpy as np
import pandas as pd

LEVELS = np.array([-0.9, -0.6, -0.3, 0.0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.87, 0.97])
#: The crowd that is assumed before its votes are seen, as a number of workers at each of those levels.
USUAL_CROWD = np.array([0.2, 0.2, 0.1, 1.0, 0.3, 1.0, 1.5, 2.0, 2.0, 1.5, 0.5])
FEWEST_VOTES = 10


def informedness(
    worker: np.ndarray, answer: np.ndarray, belief: np.ndarray, truths: np.ndarray, n_workers: int
) -> np.ndarray:
    """Workers x levels: the posterior, under a mix of levels that is learned from the crowd.

    `belief` is the probability that each vote's `answer` is right, and `truths` the right answers' shares.
    """
    votes, n_answers = np.bincount(worker, minlength=n_workers), len(truths)
    cell, cells = pd.factorize(worker.astype(np.int64) * n_answers + answer)
    (whose, which), times = np.divmod(cells, n_answers), np.bincount(cell)
    usual = np.bincount(answer, minlength=n_answers) / max(len(answer), 1)
    doubt = (1 - belief) / max(n_answers - 1, 1)
    evidence = np.empty((n_workers, len(LEVELS)))
    for k, level in enumerate(LEVELS):
        known, shares = (belief, truths) if level > 0 else (doubt, (1 - truths) / max(n_answers - 1, 1))
        slips = np.maximum(times - abs(level) * votes[whose] * shares[which], 0)
        # A vote is left out of its own habit, which two votes of each answer steady.
        prior = n_answers * usual[which] + 1
        slip = (np.maximum(slips - 1, 0) + prior) / (np.bincount(whose, slips)[whose] + 2 * n_answers - 1)
        chance = ((1 - abs(level)) * slip)[cell]
        chance += abs(level) * known
        evidence[:, k] = np.bincount(worker, np.log(chance, out=chance), n_workers)
    return _mixture_posterior(evidence, votes >= FEWEST_VOTES)


def _mixture_posterior(evidence: np.ndarray, seasoned: np.ndarray) -> np.ndarray:
    """The levels' shares are fitted by EM to the workers who have a record."""
    likelihood = np.exp(evidence - evidence.max(1, keepdims=True))
    known, shares = likelihood[seasoned], USUAL_CROWD
    for _ in range(30):
        shares = USUAL_CROWD + shares * ((1 / (known @ shares)) @ known)
    return np.asarray(likelihood * shares / (likelihood @ shares)[:, None])
