"""Confidence for crowds whose errors on a task are related.

Votes alone cannot show that a whole crowd is wrong together, so the size of this correction comes from real
crowds with known answers. The fitted dependence decides how much of it applies.
"""

from dataclasses import dataclass

import numpy as np

from crowdbayes.models.labels.tally import tally
from crowdbayes.tables import Labels


@dataclass(frozen=True)
class Hedge:
    """Constants that `benchmarks/tune_labels.py` fits, and checks with each real set left out in turn."""

    tally: float = 3.0
    overlap: float = 0.1
    tail: float = 0.4


DEFAULT = Hedge()
#: Most real crowds are fitted above this, and simulated independent ones below half of it.
FULL_DEPENDENCE = 0.6


def vote_weight(strength: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
    """The strength of an unbiased worker who is right as often, on average over the true classes.

    It is 0 for a worker whose bias decides every vote.
    """
    if bias is None or bias.shape[1] == 1:
        return strength
    odds = np.exp(bias - bias.max(1, keepdims=True))
    hit = odds * np.exp(strength.clip(-30, 30))[:, None]
    right = (hit / (hit + odds.sum(1, keepdims=True) - odds)).mean(1).clip(1e-9, 1 - 1e-9)
    return np.asarray(np.log((bias.shape[1] - 1) * right / (1 - right)))


def hedged(
    logits: np.ndarray, table: Labels, weight: np.ndarray, dependence: float, hedge: Hedge = DEFAULT
) -> np.ndarray:
    """Tasks x classes logits after three corrections, each in proportion to the dependence.

    1. Workers who err together pass for bias and confusion, so the evidence is averaged with a plain tally
       in which each vote counts for its worker's `weight`.
    2. n related votes say as much as n / (1 + overlap * (n - 1)) independent ones. Guessers hardly
       count in n, which is Kish's effective size.
    3. A class behind by a gap has odds (1 + tail * gap) ** (-1 / tail), which fall slower than exp(-gap).

    A few votes a task cannot show dependence, so the last two presume it there. They change no label.
    """
    shown = min(dependence / FULL_DEPENDENCE, 1.0) ** 2
    presumed = max(shown, min(2 * table.n_tasks / max(len(table), 1), 0.75))
    weight = weight[table.worker]
    blend = tally(table, shown * hedge.tally * weight)
    blend += logits
    total, square = (np.bincount(table.task, x, table.n_tasks)[:, None] for x in (abs(weight), weight**2))
    others = np.maximum(total**2 / (square + 1e-12) - 1, 0)
    blend /= (1 + shown * hedge.tally) * (1 + presumed * hedge.overlap * others)
    tail = max(presumed * hedge.tail, 1e-9)
    blend -= blend.max(1, keepdims=True)
    blend *= -tail
    return np.asarray(np.divide(np.log1p(blend, out=blend), -tail, out=blend))
