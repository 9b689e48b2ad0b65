"""Results against the truth."""

import numpy as np
import pandas as pd

from crowdbayes.evaluation.pairwise import order_accuracy


def label_scores(probabilities: pd.DataFrame, truth: pd.Series) -> dict[str, float]:
    """Accuracy (a tie earns its share), mean confidence, the gap between those two, and the Brier score."""
    stated = probabilities.loc[truth.index].to_numpy()
    actual = truth.to_numpy()[:, None] == probabilities.columns.to_numpy()
    leaders = stated >= stated.max(1, keepdims=True) - 1e-9
    accuracy, confidence = ((leaders & actual).sum(1) / leaders.sum(1)).mean(), stated.max(1).mean()
    brier = (((stated - actual) ** 2).sum(1) + ~actual.any(1)).mean()
    return {"accuracy": accuracy, "confidence": confidence, "gap": abs(confidence - accuracy), "brier": brier}


def concordance(scores: pd.Series, truth: pd.Series) -> float:
    """The share of truly ordered pairs that the scores order rightly; a tie earns a half."""
    return order_accuracy(scores[truth.index], truth)  # indexing fails if a method left an item unscored


def log_loss(chance: np.ndarray, happened: pd.Series) -> float:
    return float(-np.log(np.where(happened, chance, 1 - chance).clip(1e-3)).mean())
