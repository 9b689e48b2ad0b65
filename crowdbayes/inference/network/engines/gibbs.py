"""Gibbs sampling, in independent chains that warm up by annealed importance sampling (Neal 2001).

Each chain starts with leaks of 1, where the posterior is the prior, and lowers them to their real values.
That gives its weight, and so the evidence. The weights also set right chains that settle in different modes.
"""

import numpy as np

from crowdbayes.inference.network.engine import Estimate, Refused, Sampler
from crowdbayes.inference.network.findings import Findings

CHAINS = 32


class Gibbs(Sampler):
    """`samples` counts the sweeps over the candidates, in all chains and with their warm-up."""

    name, samples = "gibbs", 64_000

    def seconds(self, findings: Findings) -> float:
        (candidates, responses), links = findings.link.shape, np.count_nonzero(findings.link)
        removals = _swaps(findings) + findings.on.sum() + min(candidates, responses) ** 0.5
        sweep = (
            5 * links
            + 50 * (candidates + responses)
            + removals * (500 + links**2 / max(findings.link.size, 1))
        )
        return float(self.samples * sweep * 1e-9)

    def run(self, findings: Findings, rng: np.random.Generator) -> Estimate:
        from crowdbayes.inference.network.sweeps import chain, sparse

        if self.seconds(findings) > 3600:
            raise Refused("The network is too large for this many Gibbs sweeps.")
        sweeps = max(self.samples // CHAINS, 4)
        # A leak of 0 is reached in one last step, from a level at which it hardly matters.
        lowest = np.log((findings.leak + 1e-3 * findings.on @ findings.link).clip(1e-280, 1))
        model = sparse(findings.link), sparse(findings.link.T), findings.count
        log_odds, rungs = findings.log_on - findings.log_off, sweeps * 3 // 4
        schedule = lowest, rungs, sweeps - rungs, _swaps(findings)
        return self.pool([chain(log_odds, *model, findings.leak, *schedule, rng) for _ in range(CHAINS)])


def _swaps(findings: Findings) -> int:
    """One a response, or fewer where dense links would make them cost more than the sweep."""
    return min(len(findings.count), findings.link.size // max(int(np.count_nonzero(findings.link)), 1))
