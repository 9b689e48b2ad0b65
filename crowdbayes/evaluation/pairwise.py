"""The composite tasks paper's protocol: train on a share of the pairs, and score against the full vote."""

import numpy as np
import pandas as pd

from crowdbayes.models.preferences.votes import Preferences
from crowdbayes.models.similarities.votes import Similarities

Pairs = Preferences | Similarities


def pair_codes(votes: Pairs) -> np.ndarray:
    """One number for each vote's pair, whichever side its items were shown on."""
    return np.asarray(
        np.minimum(votes.left, votes.right) * votes.n_items + np.maximum(votes.left, votes.right)
    )


def some_pairs(votes: Pairs, share: float, random: np.random.Generator) -> Pairs:
    """All the votes on a random share of the pairs."""
    codes = pair_codes(votes)
    pairs = np.unique(codes)
    return votes.take(np.isin(codes, random.choice(pairs, max(round(share * len(pairs)), 1), replace=False)))


def majority(votes: Pairs) -> pd.DataFrame:
    """For each pair with a majority: its items' positions, and whether `first` won, or they are similar."""
    if isinstance(votes, Preferences):
        yes = np.where(votes.left < votes.right, votes.left_won, 1 - votes.left_won)
    else:
        yes = votes.similar
    pairs, pair = np.unique(pair_codes(votes), return_inverse=True)
    lead = np.bincount(pair, yes - 0.5)
    verdicts = pd.DataFrame(
        {"first": pairs // votes.n_items, "second": pairs % votes.n_items, "yes": lead > 0}
    )
    return verdicts[lead != 0]


def preference_accuracy(score: np.ndarray, verdicts: pd.DataFrame) -> float:
    """The share of pairs that the scores order as the majority does. Equal scores earn half."""
    lead = np.sign(score[verdicts["first"]] - score[verdicts["second"]])
    return float(np.mean(1 + lead * np.where(verdicts["yes"], 1, -1)) / 2)


def similarity_accuracy(embedding: np.ndarray, verdicts: pd.DataFrame) -> float:
    """How often a similar pair lies closer together than a dissimilar one: the area under the ROC curve."""
    from sklearn.metrics import roc_auc_score

    distance = np.linalg.norm(embedding[verdicts["first"]] - embedding[verdicts["second"]], axis=1)
    return float(roc_auc_score(verdicts["yes"], -distance))


def order_accuracy(scores: pd.Series, truth: pd.Series) -> float:
    """The share of truly ordered pairs that the scores put in that order. Equal scores earn half."""
    scores, truth = scores.align(truth, join="inner")
    score, true = scores.to_numpy(), truth.to_numpy()
    return float(np.mean(1 + np.sign(score[:, None] - score)[true[:, None] > true]) / 2)
