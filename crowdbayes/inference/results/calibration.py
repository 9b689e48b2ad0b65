"""Stated error rates, checked against gold."""

from typing import NamedTuple

import numpy as np

#: A model's own error rate is trusted like this many gold tasks. Hedged rates miss real crowds' by about
#: 0.07, and rates that take votes as independent by two or three times that.
WORTH_HEDGED, WORTH_PLAIN = 30.0, 5.0
#: Logits nearer than this differ only by the optimiser's tolerance, and are made an exact tie.
TIE = 0.002


class ExpectedErrors(NamedTuple):
    """How many labels are wrong, with a 90% interval."""

    estimate: float
    low: int
    high: int

    def __str__(self) -> str:
        return f"{self.estimate:,.0f} (90% interval {self.low:,} to {self.high:,})"


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = logits - logits.max(1, keepdims=True)
    np.exp(odds, out=odds)
    odds /= odds.sum(1, keepdims=True)
    return np.asarray(odds)


def calibrated(logits: np.ndarray, gold: np.ndarray, worth: float) -> np.ndarray:
    """Probabilities that are certain on gold tasks, and elsewhere allow for the model's record on those.

    If the model was wrong on more gold tasks than it expected, the other tasks' error rate rises by
    (wrong - expected) / (worth + gold tasks). One temperature brings that about, so no label changes.
    """
    known = np.flatnonzero(gold >= 0)
    gaps = logits.max(1, keepdims=True) - logits
    gaps[gaps < TIE] = 0.0
    # A user's own model may rule out the other classes of a gold task, which then says nothing of its record.
    tested = known[gaps[known].max(1) < 1e4]
    if len(tested) and len(known) < len(gold):
        wrong = logits[tested].argmax(1) != gold[tested]
        surprise = (wrong - _error(gaps[tested])).sum() / (worth + len(tested))
        rest = gaps[gold < 0]
        rest = rest[:: 1 + rest.size // 200_000]
        stated = _error(rest).mean()
        gaps /= _temperature(rest, max(stated + surprise, stated * worth / (worth + len(tested))))
    probabilities = softmax(np.negative(gaps, out=gaps))
    probabilities[known] = 0.0
    probabilities[known, gold[known]] = 1.0
    return probabilities


def expected_errors(confidence: np.ndarray, worth: float) -> ExpectedErrors:
    """A beta-binomial count: each label may be wrong by chance, and the stated rate may itself be off."""
    doubt = float((1 - confidence).sum())
    if not len(confidence):
        return ExpectedErrors(0.0, 0, 0)
    rate, random = doubt / len(confidence), np.random.default_rng(0)
    # Half an error and half a success keep the interval open where the model is sure of everything.
    rates = random.beta(worth * rate + 0.5, worth * (1 - rate) + 0.5, 20_000)
    low, high = np.quantile(random.binomial(len(confidence), rates), [0.05, 0.95])
    return ExpectedErrors(doubt, int(min(low, doubt)), int(np.ceil(max(high, doubt))))


def _error(gaps: np.ndarray) -> np.ndarray:
    return np.asarray(1 - 1 / np.exp(-gaps).sum(1))


def _temperature(gaps: np.ndarray, error: float) -> float:
    """The temperature that gives this mean error, by bisection of its logarithm."""
    low, high = -2.0, 6.0
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (middle, high) if _error(gaps / np.exp(middle)).mean() < error else (low, middle)
    return float(np.exp((low + high) / 2))
