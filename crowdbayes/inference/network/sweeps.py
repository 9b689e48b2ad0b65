"""The Gibbs sampler's inner loop."""

import math

import numpy as np

from crowdbayes.compiled import kernel
from crowdbayes.models.network.checks import Floats, Ints

Sparse = tuple[Ints, Ints, Floats]


def sparse(matrix: Floats) -> Sparse:
    """Where each row starts, and the columns and values of its entries."""
    rows, columns = matrix.nonzero()
    return np.searchsorted(rows, np.arange(len(matrix) + 1)), columns.copy(), matrix[rows, columns]


# fmt: off
@kernel
def chain(
    log_odds: Floats, children: Sparse, parents: Sparse, count: Ints, real_leak: Floats, log_lowest: Floats,
    rungs: int, draws: int, swaps: int, rng: np.random.Generator,
) -> tuple[float, Floats]:
    """Anneal for `rungs` sweeps, then sample `draws` twice: the log weight, and each half's marginals."""
    state, marginals = np.zeros(len(log_odds)), np.zeros((2, len(log_odds)))
    caused, leak = np.zeros(len(count)), np.ones(len(count))  # caused: P(yes) from the true candidates
    log_weight = 0.0
    for sweep in range(rungs + 2 * draws):
        if 0 < sweep <= rungs:
            for j in range(len(count)):
                lower = real_leak[j] if sweep == rungs else math.exp(log_lowest[j] * sweep / (rungs - 1))
                yes, before = caused[j] + (1 - caused[j]) * lower, caused[j] + (1 - caused[j]) * leak[j]
                log_weight += count[j] * math.log(yes / before)
                leak[j] = lower
            if log_weight == -np.inf:
                break
        for k in range(len(state)):
            if state[k]:
                _set(k, 0.0, state, caused, children, parents)
            on = 1 / (1 + math.exp(-log_odds[k] - _gain(k, caused, leak, count, children)))
            if rng.random() < on:
                _set(k, 1.0, state, caused, children, parents)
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
                change = log_odds[new] + _gain(new, caused, leak, count, children)
                change -= log_odds[old] + _gain(old, caused, leak, count, children)
                _set(new if math.log(rng.random()) < change else old, 1.0, state, caused, children, parents)
    return log_weight, marginals
# fmt: on


@kernel
def _gain(k: int, caused: Floats, leak: Floats, count: Ints, children: Sparse) -> float:
    """How much making candidate k true adds to the log likelihood."""
    start, response, link = children
    total, product = 0.0, 1.0
    for e in range(start[k], start[k + 1]):
        j = response[e]
        yes = max(caused[j] + (1 - caused[j]) * leak[j], 1e-300)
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
        else:  # Dividing the link out would cancel, so start afresh.
            yes = 0.0
            for f in range(parents[0][j], parents[0][j + 1]):
                if state[parents[1][f]]:
                    yes += (1 - yes) * parents[2][f]
            caused[j] = yes
