"""Which pairs to compare next, and when a ranking is good enough."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, ndtr

from crowdbayes.errors import InputError
from crowdbayes.models.preferences.result import PreferencesFit
from crowdbayes.models.preferences.score_errors import blocks
from crowdbayes.tables.ids import locate

#: Items are paired within runs of this many neighbours in the ranking, so that the cost is linear in items.
BLOCK_ITEMS = 200
CHECKED_PAIRS = 10_000


@dataclass(frozen=True)
class PairPlanner:
    """Asks for the comparisons that most cut the expected number of pairs in the wrong order.

    It stops once the expected share of pairs in the right order reaches `accuracy`. A pair that is the wrong
    way round by under `tolerance` logits counts as right, or two equal items would be compared for ever.

        planner = cb.planners.PairPlanner()
        planner.first(items, 200)                       # before there are votes
        planner.next(cb.fit(cb.Preferences(frame)), 200)  # empty when it is time to stop
    """

    accuracy: float = 0.98
    tolerance: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        if not (0.5 < self.accuracy <= 1 and self.tolerance >= 0):
            raise InputError("accuracy is a share above 0.5 and at most 1, and tolerance is 0 logits or more")

    def first(self, items: Iterable[Any], n: int) -> pd.DataFrame:
        """`n` pairs for items that have no votes: random rings, so every item is shown equally often."""
        ids, random = pd.Index(items).unique(), np.random.default_rng(self.seed)
        if len(ids) < 2:
            raise InputError(f"a comparison needs at least two items, not {len(ids)}")
        rings = random.permuted(np.tile(np.arange(len(ids)), (_count(n) // len(ids) + 1, 1)), axis=1)
        return pd.DataFrame({"left": ids[rings.ravel()[:n]], "right": ids[np.roll(rings, -1, 1).ravel()[:n]]})

    def expected_accuracy(self, fit: PreferencesFit) -> float:
        """The expected share of pairs in the right order. A pair in two groups is a toss of a coin."""
        score, group = _scores(fit), fit.groups.to_numpy()
        random = np.random.default_rng(0)
        one = random.integers(len(score), size=CHECKED_PAIRS)
        other = (one + random.integers(1, len(score), size=CHECKED_PAIRS)) % len(score)
        errors = fit.errors[:, :200]
        width = (errors[one] - errors[other]).std(1) + 1e-12
        right = ndtr((np.abs(score[one] - score[other]) + self.tolerance) / width)
        return float(np.where(group[one] == group[other], right, 0.5).mean())

    def done(self, fit: PreferencesFit) -> bool:
        return self.expected_accuracy(fit) >= self.accuracy and not fit.groups.any()

    def next(
        self, fit: PreferencesFit, n: int = 100, *, new_items: Iterable[Any] = (), exclude: Any = None
    ) -> pd.DataFrame:
        """`n` pairs, the most useful first and on random sides; none when it is time to stop.

        A pair may come more than once. `new_items` have no votes yet. `exclude` is a frame whose `left` and
        `right` are pairs not to ask for; if it leaves too little, fewer than `n` come back.
        """
        score, known, new = _scores(fit), fit.table.items, pd.Index(new_items).unique()
        new = new[locate(new, known) < 0] if len(new) else new
        ids = known.append(new) if len(new) else known
        if _count(n) == 0 or (not len(new) and self.done(fit)):
            return pd.DataFrame({"left": ids[:0], "right": ids[:0]})
        prior = fit.precision.sum() / len(score)  # the rows of a Laplacian sum to nothing
        precision = sparse.block_diag([fit.precision, prior * sparse.eye_array(len(new))], format="csr")
        score = np.concatenate([score, np.zeros(len(new))])
        barred = _barred(exclude, ids)

        # Jitter by each score's error, so that blocks part different neighbours each time.
        random = np.random.default_rng([self.seed, len(fit.table)])
        order = np.argsort(score + random.standard_normal(len(score)) / np.sqrt(precision.diagonal()))
        runs = list(blocks(precision, order, BLOCK_ITEMS))
        need = np.cumsum([np.sum(np.diag(block) ** -0.5) for _, block in runs])
        shares = np.diff(np.round(n * need / need[-1]).astype(int), prepend=0)
        chosen = [
            (gain, items[one], items[other])
            for (items, block), share in zip(runs, shares, strict=True)
            if share
            for gain, one, other in _choose(score[items], block, barred[items][:, items].toarray(), share)
        ]
        pairs = np.array([pair for _, *pair in sorted(chosen, reverse=True)], dtype=int).reshape(-1, 2)
        left, right = random.permuted(pairs, axis=1).T
        return pd.DataFrame({"left": ids[left], "right": ids[right]})


def _choose(
    score: np.ndarray, precision: np.ndarray, barred: np.ndarray, n: int
) -> list[tuple[float, int, int]]:
    """Greedy A-optimal design, on the variance of each gap weighted by the density of its being zero."""
    gap, covariance = score[:, None] - score, np.linalg.inv(precision)
    variance = _of_gaps(covariance) + np.eye(len(score))
    doubt = np.exp(-(gap**2) / variance / 2) / np.sqrt(variance) + 1e-12
    doubt = np.diag(doubt.sum(1)) - doubt
    information = expit(gap) * expit(-gap)
    allowed = np.triu(~barred, 1)
    chosen: list[tuple[float, int, int]] = []
    while len(chosen) < n and allowed.any():
        gain = (
            information * _of_gaps(covariance @ doubt @ covariance) / (1 + information * _of_gaps(covariance))
        )
        gain[~allowed] = -np.inf
        # Pairs with no item in common hardly affect one another, so several are taken for one product.
        for _ in range(min(n - len(chosen), max(len(score) // 4, 1))):
            one, other = divmod(int(gain.argmax()), len(score))
            if gain[one, other] == -np.inf:
                break
            chosen.append((gain[one, other], one, other))
            gain[[one, other]] = gain[:, [one, other]] = -np.inf
            shift = covariance[one] - covariance[other]
            covariance -= np.outer(shift, shift / (1 / information[one, other] + shift[one] - shift[other]))
    return chosen


def _of_gaps(matrix: np.ndarray) -> np.ndarray:
    """The quadratic form of each difference between two items."""
    return np.asarray(np.diag(matrix)[:, None] + np.diag(matrix) - 2 * matrix)


def _barred(exclude: Any, ids: pd.Index) -> sparse.csr_array:
    if exclude is None or not len(exclude):
        return sparse.csr_array((len(ids),) * 2, dtype=bool)
    if not {"left", "right"} <= set(getattr(exclude, "columns", ())):
        raise InputError("exclude must be a frame with the columns left and right")
    sides = np.stack([locate(pd.Index(exclude[side]), ids) for side in ("left", "right")])
    sides = sides[:, (sides >= 0).all(0)]
    barred = sparse.csr_array((np.ones(sides.shape[1], bool), tuple(sides)), shape=(len(ids),) * 2)
    return barred + barred.T


def _scores(fit: Any) -> np.ndarray:
    if not isinstance(fit, PreferencesFit):
        raise InputError(f"a PairPlanner takes a fit to preferences, not a {type(fit).__name__}")
    return np.asarray(fit.scores)


def _count(n: int) -> int:
    if not isinstance(n, int | np.integer) or n < 0:
        raise InputError(f"the number of pairs must be a whole number of 0 or more, not {n!r}")
    return int(n)
