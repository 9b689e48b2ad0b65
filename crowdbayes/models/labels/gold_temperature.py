"""Confidence that matches a model's record on the gold."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.optimize import brentq

from crowdbayes.core.calibration import Calibration
from crowdbayes.models.labels.expected_errors import prior_sample_size


@dataclass(frozen=True)
class GoldTemperature(Calibration):
    """Confidence is scaled by how often the model was right on the gold.

    If it was wrong on more gold tasks than it expected, the other tasks' error rate rises by
    (wrong - expected) / (prior sample size + gold tasks). One temperature brings that about.
    """

    name, corrects = "gold_temperature", "temperature"

    temperature: float = 1.0

    def fitted(self, fit: Any) -> Self | None:
        gold = fit.table.checks
        if not len(tested := tested_tasks(fit)):
            return None
        gaps, size = fit._gaps(), prior_sample_size(fit)
        wrong = fit._logits[tested].argmax(1) != gold[tested]
        surprise = (wrong - _error(gaps[tested])).sum() / (size + len(tested))
        rest = gaps[gold < 0]
        rest = rest[:: 1 + rest.size // 200_000]
        stated = _error(rest).mean()
        return replace(
            self, temperature=_temperature(rest, max(stated + surprise, stated * size / (size + len(tested))))
        )

    def __call__(self, fit: Any, temperature: float) -> float:
        return temperature * self.temperature


def tested_tasks(fit: Any) -> np.ndarray:
    """The gold tasks that show the model's record, unless no other task is left to correct."""
    known = np.flatnonzero(fit.table.checks >= 0)
    if len(known) in (0, fit.table.n_tasks):
        return known[:0]
    # A user's own model may rule out the other classes of a gold task, which hides its record there.
    return np.asarray(known[np.ptp(fit._logits[known], axis=1) < 1e4])


def _error(gaps: np.ndarray) -> np.ndarray:
    return np.asarray(1 - 1 / np.exp(-gaps).sum(1))


def _temperature(gaps: np.ndarray, error: float) -> float:
    """The temperature that gives this mean error, or the nearest in its range."""

    def excess(log_temperature: float) -> float:
        return float(_error(gaps / np.exp(log_temperature)).mean() - error)

    low, high = -2.0, 6.0
    return float(
        np.exp(low if excess(low) >= 0 else high if excess(high) <= 0 else brentq(excess, low, high))
    )
