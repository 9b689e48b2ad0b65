"""What the responses so far say about items and workers.

It depends only on the responses and their order, so every process, and every restart, finds the same.
All rates are learned afresh each time the record has grown by a quarter, which costs a constant time a
response. In between, workers' rates are brought up to date after every `BATCH` responses.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from functools import partial

import numpy as np

from crowdbayes.collection.suspicion import Suspicion
from crowdbayes.inference.beliefs.posterior import Posterior
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.learning_crowd import SKILL, by_worker, tally
from crowdbayes.models.network.learning_evidence import Evidence, expect
from crowdbayes.models.network.learning_rates import RateLearner
from crowdbayes.models.network.noisy_or import NoisyOR

BATCH, GROWTH, FIRST_FIT = 100, 1.25, 12
SAMPLE = 60_000
"""The shared rates are learned from about this many responses at most."""
TRIAL = 25
"""No worker is turned away on fewer responses."""
SKIP = -1


class Progress:
    def __init__(self, net: NoisyOR, confidence: float, head_starts: Mapping[str, Floats]) -> None:
        self.net, self.confidence = net, confidence
        self._learner = RateLearner(net)
        self.rates, self.count, self._fitted, self._settled = self._learner.start, 0, 0, 0
        self.workers = {name: code for code, name in enumerate(head_starts)}
        self._head_starts = np.array(list(head_starts.values()), dtype=float).reshape(-1, 2, 2)
        self._counts = self._head_starts.copy()
        self.errors, self.skill = self.rates.crowd.judge(self._counts)
        self._log = np.empty((0, 4), dtype=np.int64)  # item, question, worker, answer
        self._tallies = np.empty((0, 2, 2))
        self.rows: dict[int, list[int]] = defaultdict(list)
        self.beliefs: dict[int, Floats] = {}
        self.decided: set[int] = set()
        self._trusting: dict[int, Floats] = {}  # the beliefs, were it sure that the crowd is not guessing
        self._suspicion = Suspicion(net, self.rates.model)
        self._live: dict[int, Posterior] = {}
        self.groups = self.posterior(-1).groups

    @property
    def log(self) -> Ints:
        return self._log[: self.count]

    def extend(self, responses: list[tuple[int, int, Hashable, int | None]]) -> set[int]:
        """Take in the next responses, and return the items whose beliefs have changed."""
        begin, self.count = self.count, self.count + len(responses)
        self._log, self._tallies = _room(self._log, self.count), _room(self._tallies, self.count)
        suspected = self._suspicion.chance > 0
        for row, (item, question, name, answer) in enumerate(responses, begin):
            worker = self.workers.setdefault(str(name), len(self.workers))
            self._log[row] = item, question, worker, SKIP if answer is None else answer
            self.rows[item].append(row)
            if answer is not None and self._suspicion.chance:
                self._suspicion.update(item, question, answer)
        changed, fit = set(self._log[begin : self.count, 0].tolist()), self._fitted
        while (following := max(int(fit * GROWTH), fit + FIRST_FIT)) <= self.count:
            fit = following
        if fit > self._fitted:
            self._refit(fit)
            changed = set(self.rows)
        while self._settled + BATCH <= self.count:
            self._settle(self._settled + BATCH)
        recent = self._log[max(begin, self._settled) : self.count].tolist()
        for item, question, worker, answer in recent:
            if item in self._live and answer != SKIP:
                self._live[item].update(worker, question, answer)
        for item in {response[0] for response in recent}:
            self._believe([item], self.posterior(item).probabilities[None])
        if suspected:
            self._believe(list(self._trusting), list(self._trusting.values()))
            return set(self.rows)
        return changed

    def posterior(self, item: int) -> Posterior:
        """The item's belief under the latest rates. Workers are known to it by their codes."""
        if (belief := self._live.get(item)) is None:
            workers = partial(_errors, self.errors, tuple(self.rates.crowd.newcomer.tolist()))
            belief = Posterior(self.net, 0.0, self.rates.model, workers)
            for _, question, worker, answer in self._log[self.rows.get(item, [])].tolist():
                if answer != SKIP:
                    belief.update(worker, question, answer)
            if len(self._live) > 2 * BATCH:
                self._live.clear()
            self._live[item] = belief
        return belief

    def in_question(self, item: int) -> Posterior:
        """The belief to sharpen: the wary one, where only a doubt of the whole crowd holds the item back."""
        wary = self._suspicion.items.get(item)
        return wary if wary and self._sure(self._trusting[item]) else self.posterior(item)

    def flag(self, worker: str) -> str:
        """Why a worker gets no more questions, in a word; empty for the others."""
        return "" if self.worth_asking(worker) else "uninformative"

    def worth_asking(self, worker: str) -> bool:
        """False once a worker's answers are known to tell almost nothing beside those of the others."""
        code = self.workers.get(worker, len(self.skill))
        usual = self.rates.crowd.population @ SKILL
        on_trial = code >= len(self.skill) or self._counts[code].sum() < TRIAL
        return bool(on_trial or self.skill[code] >= max(0.12 * usual, 0.01))

    def _refit(self, end: int) -> None:
        log, known = self._log[:end], max(int(self._log[:end, 2].max()) + 1, len(self._head_starts))
        head_starts = np.concatenate([self._head_starts, np.zeros((known - len(self._head_starts), 2, 2))])
        stride = 1 + end // SAMPLE
        rank = np.unique(log[:, 0], return_inverse=True)[1]
        sample = log[(rank % stride == 0) & (log[:, 3] != SKIP)]
        self.rates, counts = self._learner.fit(Evidence.sort(*sample.T), head_starts)
        self._counts, self._tallies[:] = head_starts, 0
        self.errors, self.skill = self.rates.crowd.judge(counts)
        self.beliefs, self._trusting, self.decided = {}, {}, set()
        for _ in range(1 if stride == 1 else 3):
            self._score(np.arange(end))
        self._fitted = self._settled = end

    def _settle(self, end: int) -> None:
        items = set(self._log[self._settled : end, 0].tolist())
        self._score(np.array([row for item in sorted(items) for row in self.rows[item] if row < end]))
        self._settled = end

    def _score(self, rows: Ints) -> None:
        """One step of incremental EM: judge these responses' items, and then their workers."""
        rows = rows[self._log[rows, 3] != SKIP]
        rows = rows[np.lexsort(self._log[rows, 1::-1].T)]
        evidence, model = Evidence(*np.ascontiguousarray(self._log[rows].T)), self.rates.model
        if (extra := evidence.worker.max(initial=-1) + 1 - len(self.errors)) > 0:
            errors, skill = self.rates.crowd.judge(np.zeros((extra, 2, 2)))
            self.errors, self.skill = np.concatenate([self.errors, errors]), np.append(self.skill, skill)
            self._counts = _room(self._counts, len(self.errors))
        expected = expect(evidence, model, self.errors)
        self._believe(evidence.items.tolist(), expected.belief(evidence, model))
        tallies = tally(evidence, expected.careful, model.sizes)
        workers, place = np.unique(evidence.worker, return_inverse=True)
        self._counts[workers] += by_worker(place, tallies - self._tallies[rows], len(workers))
        self._tallies[rows] = tallies
        self.errors[workers], self.skill[workers] = self.rates.crowd.judge(self._counts[workers].round(9))
        self._live.clear()

    def _believe(self, items: Iterable[int], beliefs: Iterable[Floats]) -> None:
        doubt = self._suspicion.chance
        for item, trusting in zip(items, beliefs, strict=True):
            belief = trusting + doubt * (self.rates.model.prior - trusting) if doubt else trusting
            self._trusting[item], self.beliefs[item] = trusting, belief
            (self.decided.add if self._sure(belief) else self.decided.discard)(item)

    def _sure(self, belief: Floats) -> bool:
        return bool(np.bincount(self.groups, belief).max() >= self.confidence)


def _errors(known: Floats, newcomer: tuple[float, float], worker: int | None) -> tuple[float, float]:
    return newcomer if worker is None or worker >= len(known) else tuple(known[worker].tolist())


def _room(array: np.ndarray, rows: int) -> np.ndarray:
    """The array, doubled with zeros if it is shorter than `rows`."""
    if rows <= len(array):
        return array
    return np.concatenate([array, np.zeros((rows, *array.shape[1:]), dtype=array.dtype)])
