"""What a fit to preferences makes of each vote."""

from typing import Any

import numpy as np
from scipy.special import expit

from crowdbayes.inference.results.base import Fit
from crowdbayes.inference.results.flags import FEWEST_VOTES, judge_workers
from crowdbayes.inference.results.predictions import chances

SCALE_VOTES = 20_000
#: A worker who follows the others less than this share of the median worker counts as guessing.
WEAK = 0.4


def wins_and_losses(fit: Fit, votes: Any) -> np.ndarray:
    """The chances that the left item wins, and that it loses, in each vote. The rest is a tie."""
    if fit.model.has_ability:
        return chances(fit, votes, [1.0, 0.0])
    wins = expit(_gaps(fit, votes))
    return np.stack([wins, 1 - wins])


def evidence(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """The slope and the curvature of each vote's log likelihood in the gap between its two scores."""
    votes = fit.table
    wins, losses = wins_and_losses(fit, votes)
    site = next((site for site in ("slope", "ability") if site in fit.sites), None)
    slope = fit.mode(site)[votes.worker] if site else 1.0
    lead = wins - losses
    return slope * (votes.left_won - 0.5 - lead / 2), slope**2 * np.maximum(wins + losses - lead**2, 0) / 4


def crowd_scale(fit: Fit) -> float:
    """The k for which sigmoid(k * gap) is closest to the model's chance of a win, over workers and sides."""
    votes = fit.table.take(slice(None, None, 1 + len(fit.table) // SCALE_VOTES))
    wins, losses = (
        wins_and_losses(fit, votes)
        + wins_and_losses(fit, votes.replace(left=votes.right, right=votes.left))[::-1]
    )
    gap, scale = _gaps(fit, votes), 0.5
    for _ in range(8):  # Newton's method, with the weight of one vote on 1
        chance = expit(scale * gap)
        # Sums, since a dot product would wake BLAS's threads to contend with torch's.
        slope = (gap * (wins - (wins + losses) * chance)).sum() + 1 - scale
        curvature = (gap**2 * (wins + losses) * chance * (1 - chance)).sum() + 1
        scale = max(scale + slope / curvature, 0.2)
    return float(scale)


def flags(fit: Fit, pull: np.ndarray, information: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """For each worker, "guessing", "inverted", "one-sided", "constant" if they always call a tie, or ""."""
    votes = fit.table
    decided = votes.left_won != 0.5
    if not decided.any():
        return np.full(votes.n_workers, "", dtype=object)
    variance = 1 / precision[votes.left] + 1 / precision[votes.right]
    variance /= np.maximum(1 - information * variance, 0.2)
    # One Newton step takes each vote out of its own gap, which its uncertainty then moderates.
    gap = ((_gaps(fit, votes) - pull * variance) / np.sqrt(1 + np.pi * variance / 8))[decided]
    side = votes.left_won[decided].astype(np.int64)
    belief = expit(gap * (2 * side - 1))
    if side.min() == side.max():  # the winner was written on one side afterwards
        side = np.arange(len(side)) % 2
    informed, flag = judge_workers(votes.worker[decided], side, belief, votes.n_workers, 2, same="one-sided")

    cast, picks = (np.bincount(votes.worker, weight, votes.n_workers) for weight in (None, decided))
    # Close pairs say so little that a guesser is seldom proved to be at zero, so being near it is enough.
    if (seasoned := picks >= FEWEST_VOTES).any():
        flag[seasoned & (flag == "") & (informed < WEAK * np.median(informed[seasoned]))] = "guessing"
    flag[(cast >= FEWEST_VOTES) & (picks <= 0.05 * cast) & (cast * decided.mean() >= picks + 6)] = "constant"
    return flag


def _gaps(fit: Fit, votes: Any) -> np.ndarray:
    score = fit.mode("score")
    return np.asarray(score[votes.left] - score[votes.right])
