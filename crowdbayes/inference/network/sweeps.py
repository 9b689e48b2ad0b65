"""The Gibbs sampler's inner loop."""

import math

import numpy as np

from crowdbayes.compiled import kernel
from crowdbayes.models.network.checks import Floats, Ints

Sparse = tuple[Ints, Ints, Floats]
"""A CSR matrix: where each row starts, and the columns and values of its entries."""


# fmt: off
@kernel
def chain(
    log_odds: Floats, children: Sparse, parents: Sparse, count: Ints, real_leak: Floats, log_lowest: Floats,
    ladder: Floats, draws: int, swaps: int, rng: np.random.Generator,
) -> tuple[float, Floats]:
    """Anneal for a sweep a rung, then sample `draws` twice: the log weight, and each half's marginals."""
    state, marginals = np.zeros(len(log_odds)), np.zeros((2, len(log_odds)))
    caused, leak = np.zeros(len(count)), np.ones(len(count))  # caused: P(yes) from the true candidates
    log_weight, rungs = 0.0, len(ladder)
    for sweep in range(rungs + 2 * draws):
        if 0 < sweep <= rungs:
            for j in range(len(count)):
                lower = real_leak[j] if sweep == rungs else math.exp(log_lowest[j] * ladder[sweep])
                yes, before = caused[j] + (1 - caused[j]) * lower, caused[j] + (1 - caused[j]) * leak[j]
                log_weight += count[j] * math.log(yes / before)
                leak[j] = lower
            if log_weight == -np.inf:
                break
        for k in range(len(state)):
            gain = _gain(k, state[k], caused, leak, count, children)
            if math.isnan(gain):
                _set(k, 0.0, state, caused, children, parents)
                gain = _gain(k, 0.0, caused, leak, count, children)
            on = 1 / (1 + math.exp(-log_odds[k] - gain))
            if (rng.random() < on) != state[k]:
                _set(k, 1 - state[k], state, caused, children, parents)
            if sweep >= rungs:
                marginals[(sweep - rungs) // draws, k] += on / draws
        # One at a time, two rival explanations of a response could trade places only through a state with
        # both or neither. So also propose a swap, which is symmetric.
        start, candidate = parents[:2]
        for turn in range(sweep * swaps, (sweep + 1) * swaps):
            j = turn % len(count)
            old = new = candidate[start[j] + int(rng.random() * (start[j + 1] - start[j]))]
            seen = 0
            for e in range(start[j], start[j + 1]):
                if state[candidate[e]]:
                    seen += 1
                    old = candidate[e] if rng.random() * seen < 1 else old
            if seen and not state[new]:
                _set(old, 0.0, state, caused, children, parents)
                change = log_odds[new] + _gain(new, 0.0, caused, leak, count, children)
                change -= log_odds[old] + _gain(old, 0.0, caused, leak, count, children)
                _set(new if math.log(rng.random()) < change else old, 1.0, state, caused, children, parents)
    return log_weight, marginals
# fmt: on


@kernel
def _gain(k: int, true: float, caused: Floats, leak: Floats, count: Ints, children: Sparse) -> float:
    """How much candidate k adds to the log likelihood by being true.

    If it is `true` already, its links are divided out, or the result is NaN where that loses too many digits.
    """
    start, response, link = children
    total, product = 0.0, 1.0
    for e in range(start[k], start[k + 1]):
        j = response[e]
        others = (caused[j] - link[e]) / (1 - link[e]) if true else caused[j]
        yes = max(others + (1 - others) * leak[j], 1e-300)
        if true and (link[e] > 0.999 or yes < 1e-6):
            return np.nan
        ratio = 1 + link[e] * (1 - yes) / yes
        if count[j] > 1 or ratio > 1e50 or product > 1e200:
            total += count[j] * math.log(ratio)
        else:
            product *= ratio
    return total + math.log(product)


@kernel
def _set(k: int, value: float, state: Floats, caused: Floats, children: Sparse, parents: Sparse) -> None:
    state[k] = value
    for e in range(children[0][k], children[0][k + 1]):
        j = children[1][e]
        if value:
            caused[j] += (1 - caused[j]) * children[2][e]
        else:  # Rounding would pile up if the link were divided out, so start afresh.
            yes = 0.0
            for f in range(parents[0][j], parents[0][j + 1]):
                if state[parents[1][f]]:
                    yes += (1 - yes) * parents[2][f]
            caused[j] = yes
