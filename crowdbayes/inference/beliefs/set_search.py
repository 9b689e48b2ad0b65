"""The inner loops of a belief over more sets of causes than can be listed.

Given a level of noise, the responses to question m have the chance quiet[m] * q + caused[m] * (1 - q), where
q is the chance that no cause in the set brings its trait about: the product of their `stay`.
"""

import numpy as np

from crowdbayes.compiled import kernel
from crowdbayes.models.network.checks import Floats, Ints, Mask


@kernel
def likely_sets(
    prior: Floats,
    stay: Floats,
    rest: Floats,
    quiet: Floats,
    caused: Floats,
    roots: Floats,
    offsets: Floats,
    most: int,
) -> tuple[Mask, Floats, float]:
    """At most `most` sets, their weights, and the log of what the weights summed to before they were scaled.

    A branch has a level and a choice on each cause so far. It takes `rest[k]`, the prior mean of q, for the
    causes from k on. Each cause splits every branch; `_thinned` keeps them few, and their total unbiased.
    """
    causes = len(prior)
    # A branch's causes are a chain of nodes, which it shares with its relatives.
    earlier = np.empty(causes * (most + 1), np.int32)
    cause, nodes, least = np.empty_like(earlier), 0, 1 / most
    level, node, weight, log_total = np.arange(len(roots)), np.full(len(roots), -1), roots, 0.0
    for k in range(causes):
        children, split = np.flatnonzero(stay[k] < 1), np.empty(2 * len(weight))
        for j in range(len(weight)):
            off, on = weight[j] * (1 - prior[k]), weight[j] * prior[k]
            for m in children:
                q, at = 1.0, node[j]
                while at >= 0:
                    q, at = q * stay[cause[at], m], earlier[at]
                a, b, before, q = quiet[level[j], m], caused[level[j], m], q * rest[k, m], q * rest[k + 1, m]
                scale = 1 / max(a * before + b * (1 - before), 1e-300)
                off *= scale * (a * q + b * (1 - q))
                on *= scale * (a * q * stay[k, m] + b * (1 - q * stay[k, m]))
            split[2 * j], split[2 * j + 1] = off, on
        total = split.sum()
        if total == 0:
            return np.zeros((0, causes), np.bool_), split[:0], -np.inf
        log_total += np.log(total)
        least = _least(split, most, least * total) / total
        kept, weight = _thinned(split, least * total, offsets[k], 1 / total)
        parents, levels = node, level
        node, level = np.empty_like(kept), np.empty_like(kept)
        for j in range(len(kept)):
            node[j], level[j] = parents[kept[j] >> 1], levels[kept[j] >> 1]
            if kept[j] & 1:
                earlier[nodes], cause[nodes], node[j], nodes = node[j], k, nodes, nodes + 1
    members = np.zeros((len(weight), causes), np.bool_)
    for j in range(len(weight)):
        at = node[j]
        while at >= 0:
            members[j, cause[at]], at = True, earlier[at]
    return members, weight, log_total


@kernel
def _least(weight: Floats, most: int, guess: float) -> float:
    """A weight at which `_thinned` keeps nearly `most`; 0 if it can keep them all."""
    if np.count_nonzero(weight) <= most:
        return 0.0
    least = guess if guess > 0 else weight.sum() / most
    for turn in range(1000):
        kept = 0.0
        for w in weight:
            kept += min(w, least)
        kept /= least
        if kept <= most and (kept > 0.8 * most or turn > 30):
            break
        least *= kept / (0.9 * most)
    return least


@kernel
def _thinned(weight: Floats, least: float, offset: float, scale: float) -> tuple[Ints, Floats]:
    """Fearnhead and Clifford's resampling: the heavy stay as they are, and the light by lot, at `least`."""
    kept, weights, count, owed = np.empty(len(weight), np.int64), np.empty(len(weight)), 0, offset * least
    for j in range(len(weight)):
        # Written without branches, which a processor could not foresee.
        owed += min(weight[j], least)
        stays = (owed >= least) & (weight[j] > 0)
        kept[count], weights[count] = j, scale * max(weight[j], least)
        count, owed = count + stays, owed - least * stays
    return kept[:count], weights[:count]


@kernel
def predicted(
    q: Floats,
    asked: Ints,
    quiet: Floats,
    caused: Floats,
    quiet_yes: Floats,
    caused_yes: Floats,
    levels: Floats,
) -> tuple[Floats, Floats]:
    """By set: P(level | responses), and P(one more yes | responses) for each question asked.

    `q` is sets x questions, and the others questions asked x levels. Those named yes count that yes in.
    """
    given, yes = np.empty((len(q), len(levels))), np.zeros((len(q), len(asked)))
    chances = np.empty((len(asked), len(levels)))
    for h in range(len(q)):
        own = given[h]
        own[:] = levels
        for i, m in enumerate(asked):
            for n in range(len(levels)):
                chances[i, n] = quiet[i, n] * q[h, m] + caused[i, n] * (1 - q[h, m]) + 1e-300
                own[n] *= chances[i, n]
            if i % 8 == 7:
                own /= own.sum()
        own /= own.sum()
        for i, m in enumerate(asked):
            for n in range(len(levels)):
                yes[h, i] += (
                    own[n] * (quiet_yes[i, n] * q[h, m] + caused_yes[i, n] * (1 - q[h, m])) / chances[i, n]
                )
    return given, yes
