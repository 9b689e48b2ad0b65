"""The gradient of BiO-HMC's inner objective, with no table of questions x questions."""

import math

import numpy as np

from crowdbayes.compiled import kernel
from crowdbayes.models.network.checks import Floats, Ints

MANY_QUESTIONS = 200


def value_gradient(values: Floats, beta: Floats, yes: Floats, no: Floats, penalty: float) -> Floats:
    """d/ds of sum_ij Y_ij log P_ij - penalty / 2 |s|^2, where P = softmax over i != j of D_ij (Eqs. 5, 8).

    D_ij = (beta_i + beta_j)(s_i - s_j). `yes` and `no` are workers x questions, so that Y = yes' no.
    The paper adds the penalty; it must be subtracted for the objective to be concave.
    """
    yeses, noes = yes.sum(axis=1), no.sum(axis=1)
    won = beta * (noes @ yes) + (no @ beta) @ yes
    lost = beta * (yeses @ no) + (yes @ beta) @ no
    pairs = yeses @ noes
    expected = pairs * _expected_margin(values, beta) if pairs else 0
    return np.asarray(won - lost - expected - penalty * values)


def _expected_margin(values: Floats, beta: Floats) -> Floats:
    """On a large key most questions are alike in both numbers, and so need working out only once."""
    if len(values) < MANY_QUESTIONS:
        return _margin_by_kind(values, beta, np.ones(len(values), np.intp))
    kinds, kind, sizes = np.unique(values + 1j * beta, return_inverse=True, return_counts=True)
    return _margin_by_kind(kinds.real.copy(), kinds.imag.copy(), sizes)[kind]


@kernel
def _margin_by_kind(values: Floats, beta: Floats, sizes: Ints) -> Floats:
    """sum_l (beta_m + beta_l)(P_ml - P_lm) for each kind of question m, of which there are `sizes`."""
    count, top, total = len(values), 0.0, 0.0
    for i in range(count):
        for j in range(i):
            top = max(top, abs((beta[i] + beta[j]) * (values[i] - values[j])))
    margin = np.zeros(count)
    floor = math.exp(-2 * top)
    for i in range(count):
        total += sizes[i] * (sizes[i] - 1) * math.exp(-top)
        for j in range(i):
            weight = beta[i] + beta[j]
            gap = weight * (values[i] - values[j])
            ahead = math.exp(abs(gap) - top)
            behind = floor / ahead if ahead else 0.0  # exp(-|gap| - top), without a second exp
            total += sizes[i] * sizes[j] * (ahead + behind)
            pull = math.copysign(weight * (ahead - behind), gap)
            margin[i] += sizes[j] * pull
            margin[j] -= sizes[i] * pull
    return margin / total
