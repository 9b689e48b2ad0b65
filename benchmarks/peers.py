"""Other libraries' rankings, each from a frame of votes to scores in logits."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit


def choix_scores(votes: pd.DataFrame, tallied: bool = False) -> pd.Series:
    """I-LSR, on the list of votes or on a matrix of wins that NumPy has `tallied`. It takes no ties."""
    import choix

    codes, items = pd.factorize(pd.concat([votes.left, votes.right]))
    left, right = codes.reshape(2, -1)
    won, decided = (votes.label == votes.left).to_numpy(), votes.label.notna().to_numpy()
    duels = np.stack([np.where(won, left, right), np.where(won, right, left)], 1)[decided]
    if not tallied:
        return pd.Series(choix.ilsr_pairwise(len(items), duels.tolist(), alpha=0.01, max_iter=1000), items)
    wins = np.bincount(duels @ [len(items), 1], minlength=len(items) ** 2).reshape(len(items), -1)
    return pd.Series(choix.ilsr_pairwise_dense(wins.astype(float), alpha=0.01, max_iter=1000), items)


def evalica_arguments(votes: pd.DataFrame) -> tuple:
    from evalica import Winner

    outcome = np.select([votes.label == votes.left, votes.label == votes.right], [0, 1], 2)
    winners = np.array([Winner.X, Winner.Y, Winner.Draw], dtype=object)[outcome]
    return votes.left.tolist(), votes.right.tolist(), winners.tolist()


def evalica_scores(votes: pd.DataFrame) -> pd.Series:
    import evalica

    return np.log(evalica.bradley_terry(*evalica_arguments(votes)).scores.clip(lower=1e-12))


def crowdkit_scores(votes: pd.DataFrame) -> pd.Series:
    from crowdkit.aggregation import BradleyTerry

    return np.log(BradleyTerry(n_iter=100, tol=0).fit_predict(votes.dropna()).clip(lower=1e-12))


class NoisyBradleyTerry:
    """crowd-kit's model with workers. It reports its parameters through a sigmoid."""

    def __init__(self, votes: pd.DataFrame) -> None:
        from crowdkit import aggregation

        self.fit = aggregation.NoisyBradleyTerry().fit(votes.dropna().astype(object))
        self.scores = logit(self.fit.scores_.clip(1e-12, 1 - 1e-12))

    def win_probability(self, votes: pd.DataFrame) -> np.ndarray:
        skill = votes.worker.map(self.fit.skills_).fillna(1.0)
        return skill * by_scores(self.scores, votes) + (1 - skill) * votes.worker.map(
            self.fit.biases_
        ).fillna(0.5)


def by_scores(scores: pd.Series, votes: pd.DataFrame) -> np.ndarray:
    """The chance that the left item wins; a half where an item has no score."""
    return expit((votes.left.map(scores) - votes.right.map(scores)).fillna(0.0).to_numpy(float))
