"""The scale on which ratings are modelled, read off a table."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdbayes.models.ratings.votes import Ratings

MOST_POINTS = 11


def piled_ends(values: np.ndarray) -> tuple[float, float]:
    """The lowest and the highest value, each only if values pile up on it or keep to a few points."""
    is_short_scale = 1 < len(pd.unique(values)) <= min(MOST_POINTS, len(values) / 20)

    def end(extreme: float, otherwise: float) -> float:
        piled = max(1, len(values) / 100) < np.count_nonzero(values == extreme) < len(values)
        return float(extreme) if piled or is_short_scale else otherwise

    return end(values.min(), -math.inf), end(values.max(), math.inf)


def without_slips(values: np.ndarray, middles: np.ndarray) -> np.ndarray:
    """Less those outside the range of the usual ratings and the tasks' `middles` by more than its width."""
    low, high = np.quantile(values, [0.02, 0.98], method="nearest")
    low, high = min(low, middles.min()), max(high, middles.max())
    return values[(values >= 2 * low - high) & (values <= 2 * high - low)] if high > low else values


def gold_limits(gold: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """The ends of gold's scale: the ratings' own, if gold keeps within them.

    A little gold piles up anywhere, so its own end must be the ratings' extreme, or well piled past it.
    """
    ends, own = piled_ends(values), piled_ends(gold)
    within = ends[0] <= gold.min() and gold.max() <= ends[1]

    def limit(side: int, outwards: int) -> float:
        if within and math.isfinite(ends[side]):
            return ends[side]
        past = outwards * own[side] - (outwards * values).max()
        return (
            own[side] if past == 0 or (past > 0 and np.sum(gold == own[side]) >= 10) else outwards * math.inf
        )

    return limit(0, -1), limit(1, 1)


def medians(table: Ratings, trusted: np.ndarray) -> np.ndarray:
    """Each task's middle rating, of the `trusted` ones if it has any. Of two, the more usual."""
    rows = trusted | (np.bincount(table.task, trusted)[table.task] == 0)
    task, value = table.task[rows], table.value[rows]
    value, count = value[np.lexsort([value, task])], np.bincount(task, minlength=table.n_tasks)
    first = np.cumsum(count) - count
    low, high = (value[(first + (count - k) // 2).clip(0, len(value) - 1)] for k in (1, 0))
    usual = np.median(low)
    return np.asarray(np.where(count > 0, np.clip(usual, low, high), usual))


def rounding(miss: np.ndarray) -> float:
    """The standard deviation of rounding, to a step that is the least by which ratings often miss."""
    return float(np.quantile(abs(miss[miss != 0]), 0.1)) / math.sqrt(12) if miss.any() else 0.0


class Growth(NamedTuple):
    """Errors that grow with what is rated, as they do for counts and prices."""

    power: float = 0.0
    small: float = 1.0
    usual: float = 1.0

    def __call__(self, middle: np.ndarray) -> np.ndarray:
        """The log size of the errors on tasks with these middle ratings, against the usual task's."""
        return np.asarray(self.power * np.log((abs(middle) + self.small) / (self.usual + self.small)))

    @classmethod
    def of(cls, middle: np.ndarray, miss: np.ndarray) -> "Growth":
        """From each rating's miss of its task's `middle`: their log-log slope, if that is clearly above 0."""
        rows = (miss != 0) & (middle != 0)
        if rows.sum() < 10:
            return cls()
        linear = cls(1.0, *np.quantile(abs(middle[rows]), [0.02, 0.5]).tolist())
        size, error = linear(middle[rows]), np.log(abs(miss[rows]))
        size -= size.mean()
        spread = size @ size + 1e-9
        power = size @ error / spread
        return linear._replace(power=float(power)) if power > 3 * error.std() / spread**0.5 else cls()
