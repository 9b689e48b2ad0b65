"""The Bethe approximation, in time linear in the links, with guaranteed bounds on its error.

The upper bound is Jaakkola and Jordan's (1999). The lower is Harris's inequality: positive responses are
positively correlated, so together they are at least as probable as if independent.
"""

import numpy as np
from scipy.special import expit

from crowdbayes.inference.network.engine import Estimate, NetworkEngine
from crowdbayes.inference.network.findings import Findings
from crowdbayes.inference.network.messages import propagate
from crowdbayes.models.network.checks import Floats, Mask


class Variational(NetworkEngine):
    name, kind = "variational", "variational"

    def seconds(self, findings: Findings) -> float:
        return 0.0  # The last resort is never too slow.

    def run(self, findings: Findings, rng: np.random.Generator) -> Estimate:
        _, marginals, bethe = propagate(findings)
        with np.errstate(divide="ignore"):
            lower = max(_lower_bound(findings, marginals > cut) for cut in (0.2, 0.5, 0.9, 1))
            upper, log_odds = _upper_bound(findings)
        # P(k, findings) and P(not k, findings) are each at most their share of the upper bound.
        gap = max(upper - lower, 0) + 1e-9
        highest = np.exp(np.minimum(gap - np.logaddexp(0, -log_odds), 0))
        lowest = 1 - np.exp(np.minimum(gap - np.logaddexp(0, log_odds), 0))
        log_evidence, marginals = min(max(bethe, lower), upper), marginals.clip(lowest, highest)
        error = max(upper - log_evidence, log_evidence - lower)
        return Estimate(log_evidence, marginals, error, np.maximum(highest - marginals, marginals - lowest))


def _lower_bound(findings: Findings, assumed: Mask) -> float:
    """P(findings) >= P(the assumed candidates are true) prod_j P(response j | they are)."""
    on = np.where(assumed, 1, findings.on)
    log_no = np.log1p(-findings.leak) + np.log1p(-on[:, None] * findings.link).sum(axis=0)
    return float(findings.log_on[assumed].sum() + findings.count @ np.log(-np.expm1(log_no)))


def _upper_bound(findings: Findings) -> tuple[float, Floats]:
    """log(1 - e^-z) <= x z + x log x - (x + 1) log(x + 1) for every x > 0, and that factorises."""
    from scipy.optimize import minimize

    strength, leak = -np.log1p(-findings.link).clip(-40), -np.log1p(-findings.leak)

    def bound(log_x: Floats) -> tuple[float, Floats]:
        x = np.exp(log_x)
        log_on, slope = findings.log_on + strength @ (findings.count * x), np.log1p(1 / x)
        value = np.logaddexp(log_on, findings.log_off).sum()
        value += findings.count @ (x * (leak - slope) - np.log1p(x))
        return value, findings.count * x * (expit(log_on - findings.log_off) @ strength + leak - slope)

    start = -np.log1p(strength.sum(axis=0))
    limits, stop = [(-40, 20)] * len(leak), {"maxfun": 200, "ftol": 1e-6}
    best = minimize(bound, start, jac=True, method="L-BFGS-B", bounds=limits, options=stop)
    log_odds = findings.log_on - findings.log_off + strength @ (findings.count * np.exp(best.x))
    return bound(best.x)[0], log_odds
