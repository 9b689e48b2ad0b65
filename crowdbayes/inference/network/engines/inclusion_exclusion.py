"""Eq. 4 of Pan et al. 2026, which is Heckerman's quickscore:

P(yes to all) = sum over subsets S of (-1)^|S| prod_k [P(k) prod_{m in S} (1 - link[k, m]) + P(not k)]

The terms are near 1 and their sum may be near 0, so rounding can swamp it. The engine works in the widest
float that the machine has, bounds the rounding error, and refuses if the bound is past its tolerance.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from crowdbayes.inference.network.engine import Estimate, NetworkEngine, Refused
from crowdbayes.inference.network.findings import Findings

MOST_TERMS = 2**28
AT_ONCE = 10


@dataclass
class InclusionExclusion(NetworkEngine):
    tolerance: float = 1e-9

    name, kind = "inclusion-exclusion", "exact"

    def run(self, findings: Findings, rng: np.random.Generator) -> Estimate:
        n, positives = len(findings.link), int(findings.count.sum())
        if positives > 28 or n * 2**positives > MOST_TERMS:
            raise Refused(f"{positives} positive responses are too many for inclusion-exclusion.")
        # The leak is a candidate that is always true, and it carries the sign.
        link = np.vstack([findings.link, findings.leak]).repeat(findings.count, axis=1)
        miss = 1 - link.astype(np.longdouble)
        miss[-1] *= -1
        products = np.append(findings.on, 1).astype(np.longdouble)[:, None]
        for column in miss.T[:AT_ONCE]:
            products = np.hstack([products, products * column[:, None]])

        sums, size = np.zeros(n + 1, dtype=np.longdouble), np.longdouble(0)
        for blocks, chosen in enumerate(itertools.product([False, True], repeat=max(positives - AT_ONCE, 0))):
            present = products * miss[:, AT_ONCE:][:, list(chosen)].prod(axis=1, keepdims=True)
            factors = present + np.append(findings.off, 0)[:, None]
            terms = factors.prod(axis=0)
            sums += (terms * present / np.where(factors == 0, 1, factors)).sum(axis=1)
            size += np.abs(terms).sum()
            roundings = 2 * np.count_nonzero(link) + 3 * n + 2 * positives + 32 + blocks
            slack = roundings * np.finfo(np.longdouble).eps / 2 * size
            if slack > self.tolerance:  # The sum is at most 1, so there is no need to finish.
                break
        evidence = sums[-1]
        bound = float(2 * slack / (evidence - slack)) if evidence > slack else np.inf
        if not bound <= self.tolerance or slack > self.tolerance:
            wrong = f"by {bound:.1g}" if self.tolerance < bound < 1 else "in every digit"
            raise Refused(
                f"Inclusion-exclusion cancels here, and could be wrong {wrong}: use method='recursion'."
            )
        bound += (n + positives) * np.finfo(float).eps  # The rounding of what goes in and comes out.
        return Estimate(float(np.log(evidence)), (sums[:-1] / evidence).astype(float), bound, bound)
