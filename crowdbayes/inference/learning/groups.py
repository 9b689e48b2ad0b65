"""A first grouping of items, for learning with neither truth nor a key."""

import warnings

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import silhouette_score

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Ints
from crowdbayes.models.responses.votes import Responses

MOST_GROUPS = 30
SAMPLE = 1000


def first_groups(responses: Responses, count: int | None) -> Ints:
    """Each task's group by k-means on its shares of each answer. With no `count`, by silhouette."""
    feature, pairs = pd.factorize(
        responses.question.astype(np.int64) * len(responses.answers) + responses.answer
    )
    votes, asked = (
        np.zeros((responses.n_tasks, len(pairs))),
        np.zeros((responses.n_tasks, responses.n_questions)),
    )
    np.add.at(votes, (responses.task, feature), 1)
    np.add.at(asked, (responses.task, responses.question), 1)
    asked = asked[:, pairs // len(responses.answers)]
    shares = (votes + 0.5 * votes.sum(axis=0) / asked.sum(axis=0)) / (asked + 0.5)
    if count is not None and not 1 <= count <= len(shares):
        raise InputError(f"candidates must be from 1 to the number of tasks, {len(shares)}; got {count}.")
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        if count is None:
            sample = shares[:: 1 + len(shares) // SAMPLE]
            tried = range(2, min(MOST_GROUPS + 1, len(sample), len(np.unique(sample, axis=0)) + 1))
            scores = {
                k: silhouette_score(sample, KMeans(k, n_init=3, random_state=0).fit_predict(sample))
                for k in tried
            }
            count = max(scores, key=lambda k: scores[k], default=1)
        return np.asarray(pd.factorize(KMeans(count, n_init=10, random_state=0).fit_predict(shares))[0])
