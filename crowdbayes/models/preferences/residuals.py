"""What a fit to preferences makes of each vote."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from crowdbayes.core.calibration import Calibration
from crowdbayes.core.results.fit import Fit
from crowdbayes.core.results.predictions import chances
from crowdbayes.core.workers.flags import ABILITY, Checked, judge_workers
from crowdbayes.core.workers.informedness import FEWEST_VOTES
from crowdbayes.models.preferences.crowd_bt import CrowdBT

SCALE_VOTES, LEAST_SCALE = 20_000, 0.2


@dataclass(frozen=True)
class CrowdScale(Calibration):
    """Scores are in the logits of the whole crowd's votes, not of a worker of ability 1."""

    name, corrects = "crowd_scale", "scale"

    scale: float = 1.0

    def fitted(self, fit: Any) -> Self:
        return replace(self, scale=crowd_scale(fit))

    def __call__(self, fit: Any, scale: float) -> float:
        return scale * self.scale


def wins_and_losses(fit: Fit, votes: Any, given: Mapping[str, np.ndarray] | None = None) -> np.ndarray:
    """The chances that the left item wins, and that it loses, in each vote. The rest is a tie."""
    if fit.model.has_ability:
        return chances(fit, votes, [1.0, 0.0], given)
    wins = expit(_gaps(fit, votes))
    return np.stack([wins, 1 - wins])


def evidence(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """The slope and the curvature of each vote's log likelihood in the gap between its two scores."""
    votes = fit.table
    wins, losses = wins_and_losses(fit, votes)
    slope = fit.mode("ability")[votes.worker] if fit.model.has_ability else 1.0
    if isinstance(fit.model, CrowdBT):
        slope = fit.model.slope(slope, _gaps(fit, votes))
    lead, weight = wins - losses, slope * fit.model.voice
    return weight * (votes.left_won - 0.5 - lead / 2), weight * slope * np.maximum(
        wins + losses - lead**2, 0
    ) / 4


def crowd_scale(fit: Fit, given: Mapping[str, np.ndarray] | None = None) -> float:
    """The k for which sigmoid(k * gap) is closest to the model's chance of a win, over workers and sides."""
    votes = fit.table.take(slice(None, None, 1 + len(fit.table) // SCALE_VOTES))
    wins, losses = (
        wins_and_losses(fit, votes, given)
        + wins_and_losses(fit, votes.replace(left=votes.right, right=votes.left), given)[::-1]
    )
    gap = _gaps(fit, votes)

    def slope(scale: float) -> float:
        """With one vote's weight on 1. A dot product would wake BLAS's threads to contend with torch's."""
        return float((gap * (wins - (wins + losses) * expit(scale * gap))).sum() + 1 - scale)

    return float(brentq(slope, LEAST_SCALE, 2 + abs(gap).sum())) if slope(LEAST_SCALE) > 0 else LEAST_SCALE


def verdicts(fit: Fit, pull: np.ndarray, information: np.ndarray, precision: np.ndarray) -> pd.DataFrame:
    """As `judge_workers`, where "one-sided" always picks one side and "constant" always calls a tie."""
    votes = fit.table
    decided = votes.left_won != 0.5
    variance = 1 / precision[votes.left] + 1 / precision[votes.right]
    variance /= np.maximum(1 - information * variance, 0.2)
    # One Newton step takes each vote out of its own gap, which its uncertainty then moderates.
    gap = ((_gaps(fit, votes) - pull * variance) / np.sqrt(1 + np.pi * variance / 8))[decided]
    side = 1 * (votes.left_won[decided] > 0.5)
    belief = expit(gap * (2 * side - 1))
    if not votes.has_sides:
        side = np.arange(len(side)) % 2
    found = judge_workers(
        Checked.of_two_answers(votes.worker[decided], side, belief),
        votes.n_workers,
        same="one-sided",
        varied=True,
    )

    cast, picks = (np.bincount(votes.worker, weight, votes.n_workers) for weight in (None, decided))
    ties = (cast >= FEWEST_VOTES) & (picks <= 0.05 * cast) & (cast * decided.mean() >= picks + 6)
    found.loc[ties, [*ABILITY, "flag"]] = 0.0, 0.0, 0.0, "constant"
    found.loc[ties, "evidence"] = [
        f"Called a tie in {n - decisive:,.0f} of {n:,} votes; the crowd does in {1 - decided.mean():.0%}."
        for n, decisive in zip(cast[ties], picks[ties], strict=True)
    ]
    return found.drop(columns="informedness")


def _gaps(fit: Fit, votes: Any) -> np.ndarray:
    score = fit.mode("score")
    return np.asarray(score[votes.left] - score[votes.right])
