"""Gibbs sampling, in independent chains that warm up by annealed importance sampling (Neal 2001).

Each chain starts with leaks of 1, where the posterior is the prior, and lowers them to their real values.
That gives its weight, and so the evidence. The weights also set right chains that settle in different modes.
"""

import numpy as np

from crowdbayes.inference.network.engine import Estimate, Refused, Sampler, pool
from crowdbayes.inference.network.findings import Findings

CHAINS = 32


class Gibbs(Sampler):
    """`samples` counts the sweeps over the candidates, in all chains and with their warm-up."""

    name, samples = "gibbs", 64_000

    def seconds(self, findings: Findings) -> float:
        return self.samples * (np.count_nonzero(findings.link) * 5e-9 + sum(findings.link.shape) * 5e-8)

    def run(self, findings: Findings, rng: np.random.Generator) -> Estimate:
        from crowdbayes.inference.network.sweeps import chain, sparse

        if self.seconds(findings) > 3600:
            raise Refused("The network is too large for this many Gibbs sweeps.")
        sweeps = max(self.samples // CHAINS, 4)
        # A leak of 0 is reached in one last step, from a level at which it hardly matters.
        log_causes = np.logaddexp.reduce(_log(findings.link) + findings.log_on[:, None])
        lowest = np.logaddexp(_log(findings.leak), log_causes - 7).clip(-600, 0)
        model = sparse(findings.link), sparse(findings.link.T), findings.count
        log_odds, rungs = findings.log_on - findings.log_off, sweeps * 3 // 4
        found = [
            chain(log_odds, *model, findings.leak, lowest, rungs, sweeps - rungs, rng) for _ in range(CHAINS)
        ]
        estimate = pool(*map(np.array, zip(*found, strict=True)))
        unseen = np.minimum(estimate.marginals, 1 - estimate.marginals).clip(0) / (self.samples / 4)
        return estimate._replace(marginal_error=np.sqrt(estimate.marginal_error**2 + unseen / 4))


_log = np.errstate(divide="ignore")(lambda x: np.log(x))
