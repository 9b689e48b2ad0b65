"""The posterior when candidates are independent causes: exactly one *set* of them is true."""

from collections.abc import Hashable
from itertools import product

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.inference.beliefs.belief import Belief
from crowdbayes.inference.beliefs.exact import ExactBelief
from crowdbayes.inference.beliefs.many_causes import ManyCauses
from crowdbayes.models.network.checks import Floats, Mask
from crowdbayes.models.network.noisy_or import NoisyOR

MOST_LISTED = 12


def independent_causes(net: NoisyOR, noise: float | None) -> Belief:
    if net.choices or net.learned or net.unlisted:
        raise InputError(
            "Independent causes take a declared key of yes-or-no questions, with none unlisted. "
            "If exactly one candidate is true, pass exactly_one=True."
        )
    in_doubt = np.count_nonzero((net.prior > 0) & (net.prior < 1))
    return CauseSets(net, noise) if in_doubt <= MOST_LISTED else ManyCauses(net, noise)


class CauseSets(ExactBelief):
    """Each hypothesis is a tuple of the candidates present, and `by_candidate` gives their marginals."""

    def __init__(self, net: NoisyOR, noise: float | None = None) -> None:
        self._names = net.candidates.tolist()
        self._members, weights = _every_set(net.prior)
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


def _every_set(prior: Floats) -> tuple[Mask, Floats]:
    """Sets x candidates, and each set's prior, in falling order."""
    members = np.array(list(product(*(sorted({p == 1, p > 0}) for p in prior.tolist()))))
    weights = np.where(members, prior, 1 - prior).prod(axis=1)
    order = np.argsort(-weights, kind="stable")
    return members[order], weights[order]
