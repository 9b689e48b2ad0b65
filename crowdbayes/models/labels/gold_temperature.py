"""From a model's label logits to the probabilities that are stated."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_softmax

from crowdbayes.models.labels.dependence import Hedge
from crowdbayes.models.labels.gold_regression import FLOOR, Correction, corrections
from crowdbayes.models.labels.tally import softmax
from crowdbayes.models.labels.votes import Labels

#: A model's own error rate is trusted like this many gold tasks. Hedged rates miss real crowds' by about
#: 0.07, and rates that take votes as independent by two or three times that.
WORTH_HEDGED, WORTH_PLAIN = 30.0, 5.0


class ExpectedErrors(NamedTuple):
    """How many labels are wrong, with a 90% interval."""

    estimate: float
    low: int
    high: int

    def __str__(self) -> str:
        return f"{self.estimate:,.0f} (90% interval {self.low:,} to {self.high:,})"


@dataclass(frozen=True)
class Calibration:
    """How stated probabilities depart from the model's: by a hedge, and by what gold shows."""

    hedge: Hedge | None = None
    temperature: float = 1.0
    corrections: tuple[Correction, ...] = ()
    #: Logits nearer than this differ only by the optimiser's tolerance, and are made an exact tie.
    tie: float = 0.01

    @property
    def worth(self) -> float:
        return WORTH_PLAIN if self.hedge is None else WORTH_HEDGED

    def with_gold(self, logits: np.ndarray, table: Labels, voice: np.ndarray) -> Self:
        """Fitted to the gold tasks, given the hedged logits."""
        if (tempered := self.tempered(logits, table.checks)) is self:
            return self
        return replace(
            tempered,
            corrections=tuple(corrections(log_softmax(logits / tempered.temperature, 1), table, voice)),
        )

    def tempered(self, logits: np.ndarray, gold: np.ndarray) -> Self:
        """If the model was wrong on more gold tasks than it expected, the other tasks' error rate rises by
        (wrong - expected) / (worth + gold tasks). One temperature brings that about.
        """
        gaps, known = self._gaps(logits), np.flatnonzero(gold >= 0)
        # A user's own model may rule out the other classes of a gold task, which hides its record there.
        tested = known[gaps[known].max(1) < 1e4]
        if not len(tested) or len(known) == len(gold):
            return self
        wrong = logits[tested].argmax(1) != gold[tested]
        surprise = (wrong - _error(gaps[tested])).sum() / (self.worth + len(tested))
        rest = gaps[gold < 0]
        rest = rest[:: 1 + rest.size // 200_000]
        stated = _error(rest).mean()
        error = max(stated + surprise, stated * self.worth / (self.worth + len(tested)))
        return replace(self, temperature=_temperature(rest, error))

    def __call__(self, logits: np.ndarray, table: Labels, voice: np.ndarray) -> np.ndarray:
        """Probabilities, which are certain on gold tasks, from the hedged logits."""
        chances = softmax(self._gaps(logits) / -self.temperature)
        if self.corrections:
            base = log_softmax(logits / self.temperature, 1).clip(min=FLOOR)
            chances *= 1 - sum(correction.share for correction in self.corrections)
            for correction in self.corrections:
                chances += correction.share * correction(base, table, voice)
        known = np.flatnonzero(table.gold >= 0)
        chances[known] = 0.0
        chances[known, table.gold[known]] = 1.0
        return chances

    def _gaps(self, logits: np.ndarray) -> np.ndarray:
        gaps = logits.max(1, keepdims=True) - logits
        gaps[gaps < self.tie] = 0.0
        return np.asarray(gaps)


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
    """The temperature that gives this mean error, or the nearest in its range."""

    def excess(log_temperature: float) -> float:
        return float(_error(gaps / np.exp(log_temperature)).mean() - error)

    low, high = -2.0, 6.0
    return float(
        np.exp(low if excess(low) >= 0 else high if excess(high) <= 0 else brentq(excess, low, high))
    )
