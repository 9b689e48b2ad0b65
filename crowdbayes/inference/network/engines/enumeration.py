"""The sum over every state of the candidates: cheapest when few of them can cause the responses."""

import numpy as np

from crowdbayes.inference.network.engine import Estimate, NetworkEngine, Refused, log_sum
from crowdbayes.inference.network.findings import Findings

MOST_CANDIDATES = 26
BLOCK = 2**12


class Enumeration(NetworkEngine):
    name, kind = "enumeration", "exact"

    def seconds(self, findings: Findings) -> float:
        n, responses = findings.link.shape
        return 2.0**n * (n + 3 * responses) * 1e-8 if n <= MOST_CANDIDATES else np.inf

    def run(self, findings: Findings, rng: np.random.Generator) -> Estimate:
        n = len(findings.link)
        if n > MOST_CANDIDATES:
            raise Refused(f"Enumeration takes up to {MOST_CANDIDATES} candidates, and {n} are involved.")
        totals, means = [], []
        for first in range(0, 2**n, BLOCK):
            states = (np.arange(first, min(first + BLOCK, 2**n))[:, None] >> np.arange(n) & 1).astype(float)
            joint = np.where(states, findings.log_on, findings.log_off).sum(axis=1)
            joint += findings.log_likelihood(states)
            if (peak := joint.max()) > -np.inf:
                weight = np.exp(joint - peak)
                totals.append(peak + np.log(weight.sum()))
                means.append(weight @ states / weight.sum())
        total = log_sum(np.array(totals))
        return Estimate(total, np.exp(np.array(totals) - total) @ np.array(means))
