"""Gibbs sampling, in independent chains that warm up by annealed importance sampling (Neal 2001).

Each chain starts with leaks of 1, where the posterior is the prior, and lowers them to their real values.
That gives its weight, and so the evidence. The weights also set right chains that settle in different modes.
"""

import math

import numpy as np
from scipy.sparse import csr_array

from crowdbayes.inference.network.engine import Estimate, Refused, Sampler, log_sum
from crowdbayes.inference.network.findings import Findings

CHAINS = 32


class Gibbs(Sampler):
    """`samples` counts the sweeps over the candidates, in all chains and with their warm-up."""

    name, samples = "gibbs", 64_000

    def seconds(self, findings: Findings) -> float:
        (candidates, responses), links = findings.link.shape, int(np.count_nonzero(findings.link))
        removals = (
            _swaps(findings) + findings.on.sum() + min(candidates, 4 * findings.link.size / max(links, 1))
        )
        sweep = (
            5 * links
            + 50 * (candidates + responses)
            + removals * (500 + links**2 / max(findings.link.size, 1))
        )
        return float(self.samples * sweep * 1e-9)

    def run(self, findings: Findings, rng: np.random.Generator) -> Estimate:
        from crowdbayes.inference.network.sweeps import chain

        if self.seconds(findings) > 3600:
            raise Refused("The network is too large for this many Gibbs sweeps.")
        sweeps = max(self.samples // CHAINS, 8)
        # A leak of 0 is reached in one last step, from a level at which it hardly matters.
        lowest = np.log((findings.leak + 1e-3 * findings.on @ findings.link).clip(1e-280, 1))
        links = [(m.indptr, m.indices, m.data) for m in map(csr_array, (findings.link, findings.link.T))]
        model = links[0], links[1], findings.count
        log_odds, rungs = findings.log_on - findings.log_off, sweeps // 2
        # Most causes switch on while the leaks are still near 1, so the rungs are closest there.
        schedule = np.linspace(0, 1, rungs) ** 2, (sweeps - rungs) // 2, _swaps(findings)
        chains = [chain(log_odds, *model, findings.leak, lowest, *schedule, rng) for _ in range(CHAINS)]
        log_weights, halves = map(np.array, zip(*chains, strict=True))
        alive = np.isfinite(log_weights)
        if alive.sum() < 2:
            raise Refused("Too few samples explained the evidence: take more.")
        # The weights are noisy, and matter only as far as chains differ lastingly, in both of their halves.
        mean = halves[alive].mean(axis=0)
        first, second = (halves - mean).transpose(1, 0, 2)
        apart = (first + second) / 2
        variance = apart[alive].var(axis=0)
        lasting = ((first * second)[alive].mean(axis=0) / (variance + 1e-300)).clip(0, 1)
        # On a large network one chain takes most of the weight by chance, and would speak for all. Then
        # only the differences that hardly fade at all are left to the weights.
        unevenness = np.exp(log_sum(2 * log_weights) - 2 * log_sum(log_weights))
        lasting **= 1 + 10 * unevenness
        found = self.pool(list(zip(log_weights, mean.mean(axis=0) + lasting * apart, strict=True)))
        passing = (1 - lasting**2) * variance / (alive.sum() - 1)
        # On a coarse ladder every chain can switch a cause on at the same rung, and be wrong alike.
        step = ((findings.link > 0) @ (-lowest * findings.count)).max() / rungs
        # Uneven weights are mostly too low, since the heaviest chains are rarely drawn.
        unseen = unevenness * log_weights[alive].std()
        return found._replace(
            marginal_error=np.sqrt(found.marginal_error**2 + passing),
            log_evidence_error=math.hypot(found.log_evidence_error, step / 8, unseen),
        )


def _swaps(findings: Findings) -> int:
    """One a response, or fewer where dense links would make them cost more than the sweep."""
    return min(len(findings.count), findings.link.size // max(int(np.count_nonzero(findings.link)), 1))
