"""How many of a fit's labels are wrong."""

from typing import Any, NamedTuple

import numpy as np


class ExpectedErrors(NamedTuple):
    """How many labels are wrong, with a 90% interval."""

    estimate: float
    low: int
    high: int

    def __str__(self) -> str:
        return f"{self.estimate:,.0f} (90% interval {self.low:,} to {self.high:,})"


def prior_sample_size(fit: Any) -> float:
    """A model's own error rate is trusted like this many gold tasks.

    Allowing for dependence, rates miss real crowds' by about 0.07; without, by two or three times that.
    """
    return 30.0 if fit.applied("dependence") else 5.0


def expected_errors(confidence: np.ndarray, sample_size: float) -> ExpectedErrors:
    """A beta-binomial count: each label may be wrong by chance, and the stated rate may itself be off."""
    doubt = float((1 - confidence).sum())
    if not len(confidence):
        return ExpectedErrors(0.0, 0, 0)
    rate, random = doubt / len(confidence), np.random.default_rng(0)
    # Half an error and half a success keep the interval open where the model is sure of everything.
    rates = random.beta(sample_size * rate + 0.5, sample_size * (1 - rate) + 0.5, 20_000)
    low, high = np.quantile(random.binomial(len(confidence), rates), [0.05, 0.95])
    return ExpectedErrors(doubt, int(min(low, doubt)), int(np.ceil(max(high, doubt))))
