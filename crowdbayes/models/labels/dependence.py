"""Confidence for crowds whose errors on a task are related.

Votes alone cannot show that a whole crowd is wrong together, so the size of this correction comes from real
crowds with known answers. The fitted dependence decides how much of it applies.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from crowdbayes.core.calibration import Calibration
from crowdbayes.models.labels.tally import softmax, tally, tasks_won
from crowdbayes.models.labels.votes import Labels

#: Most real crowds are fitted above this, and simulated independent ones below half of it.
FULL_DEPENDENCE = 0.6


@dataclass(frozen=True)
class Dependence(Calibration):
    """Confidence is lowered as far as the votes on a task err together.

    The first three fields are for a crowd of full dependence. They were fitted on real crowds, and checked
    with each left out in turn.
    """

    name, corrects = "dependence", "logits"

    #: Workers who err together pass for bias and confusion, so the evidence is averaged 1 : this with a plain
    #: tally, in which each vote counts for its worker's weight.
    tally: float = 3.0
    #: n related votes say as much as n / (1 + overlap * (n - 1)) independent ones.
    overlap: float = 0.15
    #: The whole crowd takes one class for another at this share of the rate at which one worker does.
    lure: float = 0.4
    #: The share of the first correction that applies, and of the other two. A few votes a task cannot show
    #: dependence, so those presume it there.
    shown: float = 1.0
    presumed: float = 1.0

    def fitted(self, fit: Any) -> Self | None:
        if "dependence" not in fit.outputs:
            return None
        shown = min(float(fit.mean("dependence")) / FULL_DEPENDENCE, 1.0) ** 2
        return replace(
            self, shown=shown, presumed=max(shown, min(2 * fit.table.n_tasks / len(fit.table), 0.75))
        )

    def __call__(self, fit: Any, logits: np.ndarray) -> np.ndarray:
        table, bias = fit.table, fit.mean("bias") if "bias" in fit.outputs else None
        weight = vote_weight(fit.mean("strength"), bias)[table.worker] * fit.model.voice
        shares = np.maximum(softmax(logits).mean(0), tasks_won(table, weight) / table.n_tasks)
        chances = _capped(softmax(self.discounted(logits, table, weight)), shares)
        lured = self.presumed * self.lure * _mix_ups(chances, table, abs(weight))
        chances += chances @ (lured - sparse.diags_array(lured.sum(1)))
        return np.asarray(np.log(chances.clip(min=1e-300, out=chances), out=chances))

    def discounted(self, logits: np.ndarray, table: Labels, weight: np.ndarray) -> np.ndarray:
        """After the first two corrections. Guessers hardly count in n, which is Kish's effective size."""
        plain, overlap = self.shown * self.tally, self.presumed * self.overlap
        blend = tally(table, plain * weight)
        blend += logits
        total, square = (np.bincount(table.task, x, table.n_tasks)[:, None] for x in (abs(weight), weight**2))
        blend /= (1 + plain) * (1 + overlap * np.maximum(total**2 / (square + 1e-12) - 1, 0))
        return blend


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


def _capped(chances: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Doubt spreads evenly, and so would swell a rare class. None may grow much past its share."""
    for _ in range(3):
        chances *= np.minimum((shares + 1e-12) / (chances.mean(0) + 1e-12), 1)
        chances /= chances.sum(1, keepdims=True)
    return chances


def _mix_ups(chances: np.ndarray, table: Labels, weight: np.ndarray) -> sparse.csr_array:
    """Classes x classes: the rate at which votes take the one for the other, as far as that is a lure.

    It counts only mix-ups that go both ways, which keeps the classes' shares, and counts them less the more
    classes the wrong votes scatter over.
    """
    likely = np.nonzero(chances > 0.1)
    truths = sparse.csr_array((chances[likely], likely), chances.shape)
    votes = truths.T @ sparse.csr_array((weight, (table.task, table.label)), chances.shape)
    both_ways = sparse.coo_array(votes.minimum(votes.T) - sparse.diags_array(votes.diagonal()))
    focus = np.sqrt(both_ways.power(2).sum(1)) / (both_ways.sum(1) + 1e-12)
    true, said = both_ways.coords
    rates = both_ways.data * np.minimum(focus[true], focus[said]) / (votes.sum(1)[true] + 1e-12)
    return sparse.csr_array((rates, (true, said)), both_ways.shape)
