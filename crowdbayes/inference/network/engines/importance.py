"""Sequential importance sampling that draws a cause for each positive response.

Given which candidate was the first to cause each response, the candidates stay independent. So a particle is
a vector of probabilities, the weight of each response is exact, and no sample contradicts the evidence, as
nearly all do in likelihood weighting when causes are rare. Belief propagation's messages stand in for the
responses still to come; each is divided out when its turn comes, so the estimate is unbiased.
"""

import numpy as np
from scipy.special import expit

from crowdbayes.inference.network.engine import Estimate, Refused, Sampler
from crowdbayes.inference.network.findings import Findings
from crowdbayes.inference.network.messages import propagate
from crowdbayes.models.network.checks import Floats

RUNS, RUN_CELLS = 32, 2**21


class Importance(Sampler):
    name = "importance"

    def run(self, findings: Findings, rng: np.random.Generator) -> Estimate:
        if self.samples * (np.count_nonzero(findings.link, axis=0) @ findings.count) > 1e10:
            raise Refused("The network is too large for this many importance samples.")
        hints = _hints(findings)
        runs = max(RUNS, min(self.samples * len(hints) // RUN_CELLS, 1000))
        with np.errstate(divide="ignore", invalid="ignore"):
            found = [_filter(findings, hints, -(-self.samples // runs), rng) for _ in range(runs)]
        return self.pool(found)


def _hints(findings: Findings) -> Floats:
    """The messages, weakened so that none lifts a candidate past even odds: they are often too sure."""
    messages = propagate(findings).log_ratio
    room = (findings.log_off - findings.log_on).clip(0)
    return np.asarray(messages * np.minimum(1, room / (messages @ findings.count + 1e-9))[:, None])


def _filter(findings: Findings, hints: Floats, n: int, rng: np.random.Generator) -> tuple[float, Floats]:
    hinted = findings.log_on + hints @ findings.count
    log_evidence = np.logaddexp(hinted, findings.log_off).sum()
    log_odds, weight = np.tile(hinted - findings.log_off, (n, 1)), np.full(n, 1 / n)
    for j in rng.permutation(np.arange(len(findings.count)).repeat(findings.count)):
        parents = np.flatnonzero(findings.link[:, j])
        parents = parents[np.argsort(-hinted[parents])]
        link, hint, odds = findings.link[parents, j], hints[parents, j], log_odds[:, parents]
        weight = weight * (expit(-odds) + expit(odds) * np.exp(-hint)).prod(axis=1)
        odds -= hint
        # The leak and the candidates known to be true go first: if one of them is the cause, nothing changes.
        known = odds == np.inf
        background = -np.expm1(np.log1p(-findings.leak[j]) + np.log1p(-link * known).sum(axis=1))
        fires = np.column_stack([background, expit(odds) * link * ~known])
        so_far = -np.expm1(np.log1p(-fires).cumsum(axis=1))
        weight *= so_far[:, -1]
        if not (total := weight.sum()) > 0:
            return -np.inf, findings.on
        log_evidence, weight = log_evidence + np.log(total), weight / total
        # Resample only in part: a rare cause is costly at its first response, and repays that at later ones.
        share = np.sqrt(weight) / np.sqrt(weight).sum()
        if n * (share @ share) > 2:
            kept = np.searchsorted(share.cumsum()[:-1], (np.arange(n) + rng.random()) / n, side="right")
            log_odds, odds, known, so_far = log_odds[kept], odds[kept], known[kept], so_far[kept]
            weight = weight[kept] / share[kept] / n
        first = (so_far < (1 - rng.random((n, 1))) * so_far[:, -1:]).sum(axis=1, keepdims=True) - 1
        place = np.arange(len(parents))
        odds = np.where((place < first) & ~known, odds + np.log1p(-link), odds)
        log_odds[:, parents] = np.where(place == first, np.inf, odds)
    return log_evidence, weight @ expit(log_odds)
