"""The posterior when candidates are independent causes: exactly one *set* of them is true."""

import heapq
from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy.special import logit

from crowdbayes.errors import InputError
from crowdbayes.inference.beliefs.exact import ExactBelief
from crowdbayes.models.network.checks import Floats, Mask
from crowdbayes.models.network.noisy_or import NoisyOR

MOST_CELLS = 2**24  # sets x (questions + candidates)
MOST_SETS = 200_000
NEGLIGIBLE, TOLERATED = 1e-6, 5e-3  # prior mass of the sets left out


class CauseSets(ExactBelief):
    """Each hypothesis is a tuple of the candidates present, and `by_candidate` gives their marginals.

    Up to 12 candidates every set is listed. Past that the likeliest are, and a network is refused if more
    than 0.5% of the prior is left out.
    """

    def __init__(self, net: NoisyOR, noise: float | None = None) -> None:
        if net.choices or net.learned or net.unlisted:
            raise InputError(
                "Independent causes take a declared key of yes-or-no questions, with none unlisted. "
                "If exactly one candidate is true, pass exactly_one=True."
            )
        self._names = net.candidates.tolist()
        self._members, weights = _likeliest_sets(net.prior, min(MOST_SETS, MOST_CELLS // sum(net.link.shape)))
        sets = [tuple(self._names[k] for k in row.nonzero()[0]) for row in self._members]
        link = np.zeros((len(sets), len(net.questions)))
        for present, row in zip(self._members.T, net.link, strict=True):
            link[present] += (1 - link[present]) * row
        rates = {"departure": net.departure or 0, "unlisted": 0, "independent": False}
        super().__init__(
            net.replace(candidates=pd.RangeIndex(len(sets)), link=link, prior=weights, **rates), noise
        )
        self.hypotheses = [*sets, *self.hypotheses[len(sets) :]]

    def by_candidate(self) -> dict[Hashable, float]:
        return dict(
            zip(self._names, (self.probabilities[: len(self._members)] @ self._members).tolist(), strict=True)
        )


def _likeliest_sets(prior: Floats, most: int) -> tuple[Mask, Floats]:
    """Sets x candidates, and each set's prior, in falling order: best-first over changes to the mode."""
    surprise = np.abs(logit(prior))
    order = [int(k) for k in np.argsort(surprise, kind="stable") if np.isfinite(surprise[k])]
    steps = surprise[order].tolist()
    mode = float(np.maximum(prior, 1 - prior).prod())
    heap: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
    changes, weights, left_out = list[tuple[int, ...]](), [], 1.0
    while heap and len(changes) < most and (left_out > NEGLIGIBLE or len(changes) < 2**12):
        cost, change = heapq.heappop(heap)
        changes.append(change)
        weights.append(mode * np.exp(-cost))
        left_out -= weights[-1]
        if (following := change[-1] + 1 if change else 0) < len(order):
            heapq.heappush(heap, (cost + steps[following], (*change, following)))
            if change:
                heapq.heappush(heap, (cost + steps[following] - steps[change[-1]], (*change[:-1], following)))
    if left_out > TOLERATED:
        raise InputError(
            f"Too many sets of causes are likely for an inquiry: the likeliest {most:,} hold only "
            f"{1 - left_out:.1%} of the prior. Lower the priors, use infer() on the responses, "
            "or if exactly one candidate is true, pass exactly_one=True."
        )
    members = np.tile(prior > 0.5, (len(changes), 1))
    rows = np.repeat(np.arange(len(changes)), [len(change) for change in changes])
    members[rows, [order[place] for change in changes for place in change]] ^= True
    return members, np.array(weights)
