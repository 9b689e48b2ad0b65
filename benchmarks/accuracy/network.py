"""The approximate engines of a network, and how right their stated errors are."""

import numpy as np

import crowdbayes as cb
from benchmarks import simulated
from benchmarks.timing import cpu_seconds


def engines():
    """Medians over 24 simulated networks of 45 x 60 with 16 positive responses, against the exact answer."""
    cases = [
        simulated.network(45, 60, 8, 16, prior, leak, seed)
        for prior, leak in ((0.05, 0.01), (1e-3, 0), (1e-4, 1e-3))
        for seed in range(10, 18)
    ]
    exact = [cb.infer(*case) for case in cases]
    for method in ("gibbs", "importance", "variational"):
        seconds, worst, off, within, covered = [], [], [], [], []
        for seed, (case, truth) in enumerate(zip(cases, exact, strict=True)):
            took, found = cpu_seconds(cb.infer, *case, method, seed=seed)
            error, width = abs(found.marginals - truth.marginals), 2 if found.samples else 1
            seconds.append(took)
            worst.append(error.max())
            off.append(abs(found.log_evidence - truth.log_evidence))
            within.extend((error <= width * found.error)[found.error > 0])
            covered.append(off[-1] <= width * found.log_evidence_error)
        yield {
            "engine": method,
            "CPU seconds": np.median(seconds),
            "largest marginal error": np.median(worst),
            "worst": max(worst),
            "within the stated range": np.mean(within),
            "log evidence error": np.median(off),
            "cases within its range": sum(covered),
        }


SECTIONS = [engines]
