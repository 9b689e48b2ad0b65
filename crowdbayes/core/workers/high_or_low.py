"""A check on workers that any kind of vote allows, once each answer is one number."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from crowdbayes.core.workers.flags import Checked, judge_workers
from crowdbayes.tables.votes import Votes


def verdicts(votes: Votes, weight: np.ndarray) -> pd.DataFrame:
    """Judge each answer as high or low for its worker, against the same of the others on its question.

    A vote of negative `weight` is one whose worker is known to invert.
    """
    question, high = votes.question_codes(), _is_high(votes.worker, votes.on_one_scale())

    def others(own: np.ndarray) -> np.ndarray:
        return np.asarray(np.bincount(question, own)[question] - own)

    belief = (others(abs(weight) * (high == (weight > 0))) + high.mean() / 2) / (others(abs(weight)) + 0.5)
    # The others' split understates how sure they are together.
    belief = expit(1.5 * logit(np.where(high, belief, 1 - belief).clip(1e-3, 1 - 1e-3)))
    rows = np.bincount(question)[question] > 1
    checked = Checked.of_two_answers(votes.worker[rows], high.view(np.int8)[rows], belief[rows])
    return judge_workers(checked, votes.n_workers, varied=True).drop(columns="informedness")


def _is_high(worker: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Whether each value is above its worker's usual one, by rank, which no wild value can sway."""
    rank, ordered = pd.Series(value).rank().to_numpy(), np.sort(value)
    usual = np.bincount(worker, rank) / np.maximum(np.bincount(worker), 1)
    # Workers whose usual value is the crowd's must all count it the same way.
    usual[ordered[(usual - 1).astype(int)] == ordered[(len(value) - 1) // 2]] = rank.mean()
    return np.asarray(rank > 0.99 * usual[worker] + 0.01 * rank.mean())  # this settles a constant worker
