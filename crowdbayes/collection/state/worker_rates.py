"""A campaign's workers: how often each errs, and who is asked no more."""

import math
from collections.abc import Collection, Hashable, Mapping

import numpy as np

from crowdbayes.inference.learning.workers import PRIOR_WORKERS, SKILL, WorkerPrior, by_worker
from crowdbayes.models.network.checks import Floats, Ints

TRIAL, TRIAL_EACH = 25, 6
"""No worker is called uninformative on fewer responses, or on fewer where yes, or no, was right."""
LITTLE = 0.12
"""The share of the usual skill below which a worker is."""
UNLIKELY = 14
"""A run of one answer is left out once the chance that its worker would err so often is exp(-this)."""
LEAST_ERROR = 0.15


class WorkerRates:
    def __init__(
        self, crowd: WorkerPrior, head_starts: Mapping[str, Floats], trusted: Collection[str]
    ) -> None:
        self.codes, self.trusted = {name: code for code, name in enumerate(head_starts)}, trusted
        self._head_starts = np.array(list(head_starts.values()), dtype=float).reshape(-1, 2, 2)
        self.restart(crowd, self._head_starts)

    def head_starts(self, count: int) -> Floats:
        """The counts that the first `count` workers, or more, came with."""
        return np.pad(self._head_starts, [(0, max(count - len(self._head_starts), 0)), (0, 0), (0, 0)])

    def restart(self, crowd: WorkerPrior, counts: Floats) -> None:
        self.crowd, self.counts = crowd, counts.copy()
        self.errors, self.skill = crowd.judge(counts)

    def admit(self, count: int) -> None:
        """Make room for so many workers."""
        if count > len(self.errors):
            blank = np.zeros((count - len(self.errors), 2, 2))
            errors, skill = self.crowd.judge(blank)
            self.errors, self.skill = np.concatenate([self.errors, errors]), np.append(self.skill, skill)
            self.counts = np.concatenate([self.counts, blank])

    def credit(self, worker: Ints, tallies: Floats) -> None:
        """Add these responses' tallies to their workers' counts."""
        workers, place = np.unique(worker, return_inverse=True)
        self.counts[workers] += by_worker(place, tallies, len(workers))
        self.errors[workers], self.skill[workers] = self.crowd.judge(self.counts[workers].round(9))

    @property
    def active(self) -> int:
        """How many workers have responses that count."""
        return int(np.count_nonzero(self.counts.any(axis=(1, 2))))

    def errors_of(self, worker: Hashable) -> tuple[float, float]:
        """By code or name. Anyone else is a newcomer."""
        code = self.codes.get(worker) if isinstance(worker, str) else worker
        own = self.errors[code] if isinstance(code, int) and code < len(self.errors) else self.crowd.newcomer
        false_yes, false_no = own.tolist()
        return false_yes, false_no

    def uninformative(self, code: int) -> bool:
        """Whether a worker's answers tell almost nothing beside the others'. The best worker's never do."""
        if code >= len(self.skill) or self.skill[code] >= LITTLE * (self.crowd.population @ SKILL):
            return False
        chances = self.counts.sum(axis=2)
        seasoned = (chances.sum(axis=1) >= TRIAL) & (chances.min(axis=1) >= TRIAL_EACH)
        return bool(seasoned[code] and self.skill[code] < LITTLE * self.skill[seasoned].max())

    def too_many(self, code: int, answer: int, errors: float) -> bool:
        """Whether so many errors in a run of one answer are more than this worker's record explains."""
        if any(self.codes.get(name) == code for name in self.trusted):
            return False
        side = int(answer == 0)
        wrong, right = self.counts[code, side]
        before = max(wrong - errors, 0) + PRIOR_WORKERS * self.crowd.newcomer[side]
        rate = before / (max(wrong - errors, 0) + right + PRIOR_WORKERS)
        return -errors * math.log(max(rate, LEAST_ERROR)) > UNLIKELY
