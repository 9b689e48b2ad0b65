"""What the responses so far say about items and workers.

It depends only on the responses and their order, so every process, and every restart, finds the same.
Everything is learned afresh each time the record has grown by a quarter, which costs a constant time a
response. In between, workers' rates are brought up to date after every `BATCH` responses.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from crowdbayes.collection.roster import Roster
from crowdbayes.inference.beliefs.noise import WEIGHTS
from crowdbayes.inference.beliefs.posterior import Posterior
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.item_model import option_counts
from crowdbayes.models.network.learning.crowd import tally
from crowdbayes.models.network.learning.evidence import Evidence, expect, tempered
from crowdbayes.models.network.learning.findings import Finding, findings, mended
from crowdbayes.models.network.learning.learner import Learner, Lesson
from crowdbayes.models.network.noisy_or import NoisyOR

BATCH, GROWTH, FIRST_FIT = 100, 1.25, 12
SAMPLE = 60_000
"""The key and the shared rates are learned from about this many responses at most."""
LONG_SKIPPING = 20
SKIP = -1
GUESSING, NEGLIGIBLE = WEIGHTS[-1], 1e-6
"""Before any response, the chance that the whole crowd is guessing; and the least that is allowed for."""


class Progress:
    """`known` has the hypotheses of items that an expert settled. `trusted` workers are never flagged."""

    def __init__(
        self,
        net: NoisyOR,
        confidence: float,
        head_starts: Mapping[str, Floats],
        known: Mapping[int, int] | None = None,
        trusted: Collection[str] = (),
    ) -> None:
        self.net, self.confidence, self.known = net, confidence, known or {}
        self._learner = Learner(option_counts(net), len(net.candidates), net)
        self.rates, self.count, self._fitted, self._settled = self._learner.start, 0, 0, 0
        self._roster = Roster(self.rates.crowd, head_starts, trusted)
        self.workers = self._roster.codes
        self._log = np.empty((0, 5), dtype=np.int64)  # item, question, worker, answer, run
        self._tallies, self._wrong = np.empty((0, 2, 2)), np.empty(0)
        # A run is a worker's stretch of one answer, or of skips, and goes by the row at which it began.
        self._runs: dict[int, list[int]] = {}  # each worker's latest
        self._wrong_in: dict[int, float] = defaultdict(float)
        self._left_out: set[int] = set()
        self.rows: dict[int, list[int]] = defaultdict(list)
        self.beliefs: dict[int, Floats] = {}
        self.decided: set[int] = set()
        self._odds = -np.inf if net.learned else float(logit(GUESSING))  # that the crowd is guessing
        self._apart: dict[int, tuple[Floats, float]] = {}  # by item: `Judged`
        self._live: dict[int, Posterior] = {}
        self.groups = self.posterior(-1).groups
        self._believe(self.known, np.zeros((len(self.known), 0)))

    @property
    def log(self) -> Ints:
        return self._log[: self.count, :4]

    @property
    def errors(self) -> Floats:
        return self._roster.errors

    def extend(self, responses: list[tuple[int, int, Hashable, int | None]]) -> set[int]:
        """Take in the next responses, and return the items whose beliefs have changed."""
        begin, self.count = self.count, self.count + len(responses)
        self._log, self._tallies, self._wrong = (
            _room(a, self.count) for a in (self._log, self._tallies, self._wrong)
        )
        for row, (item, question, name, given) in enumerate(responses, begin):
            worker, answer = (
                self.workers.setdefault(str(name), len(self.workers)),
                SKIP if given is None else given,
            )
            if worker not in self._runs or self._log[self._runs[worker][0], 3] != answer:
                self._runs[worker] = []
            self._runs[worker].append(row)
            self._log[row] = item, question, worker, answer, self._runs[worker][0]
            self.rows[item].append(row)
        changed, fit = set(self._log[begin : self.count, 0].tolist()), self._fitted
        vars(self).pop("_review", None)
        while (following := max(int(fit * GROWTH), fit + FIRST_FIT)) <= self.count:
            fit = following
        if fit > self._fitted:
            self._refit(fit)
            changed = set(self.rows)
        while self._settled + BATCH <= self.count:
            changed |= self._settle(self._settled + BATCH)
        recent = self._log[max(begin, self._settled) : self.count].tolist()
        for item, *response in recent:
            if item in self._live:
                self._hear(self._live[item], *response)
        for item in {response[0] for response in recent}:
            self._believe([item], self.posterior(item).probabilities[None])
        return changed

    def posterior(self, item: int) -> Posterior:
        """The item's belief under the latest rates. It knows a worker by code, or by name as text."""
        if (belief := self._live.get(item)) is None:
            head_start, skill = self._apart.get(item, (None, 0.0))
            guessing = float(self._guessing(np.array(skill)))
            belief = Posterior(self.net, 0.0, self.rates.model, self._roster.errors_of, head_start, guessing)
            for _, *response in self._log[self.rows.get(item, [])].tolist():
                self._hear(belief, *response)
            if len(self._live) > 2 * BATCH:
                self._live.clear()
            self._live[item] = belief
        return belief

    def _hear(self, belief: Posterior, question: int, worker: int, answer: int, run: int) -> None:
        if answer != SKIP and run not in self._left_out:
            belief.update(worker, question, answer)

    def skips(self, item: int) -> Ints:
        """By question: how many people have skipped it, apart from those who skip everything."""
        log = self._log[self.rows.get(item, [])]
        skipped = [
            question
            for _, question, worker, _, _ in log[log[:, 3] == SKIP].tolist()
            if not self._skips(worker)
        ]
        return np.asarray(np.bincount(np.array(skipped, np.int64), minlength=len(self.net.questions)))

    def flag(self, worker: str) -> str:
        """Why a worker gets no more questions, in a word; empty for the others."""
        code = self.workers.get(worker)
        if code is None or worker in self._roster.trusted:
            return ""
        if code in self._runs and self._runs[code][0] in self._left_out:
            return "constant"
        return "skips" if self._skips(code) else "uninformative" * self._roster.uninformative(code)

    def worth_asking(self, worker: str) -> bool:
        return not self.flag(worker)

    def _skips(self, worker: int) -> bool:
        """Whether their latest responses are all skips, about items on which the others mostly answer."""
        run = self._runs.get(worker, [])
        if len(run) < LONG_SKIPPING or self._log[run[0], 3] != SKIP:
            return False
        others = self._log[
            [row for item in set(self._log[run[-LONG_SKIPPING:], 0].tolist()) for row in self.rows[item]]
        ]
        others = others[others[:, 2] != worker]
        return (
            len(others) >= LONG_SKIPPING
            and len(np.unique(others[others[:, 3] != SKIP, :2], axis=0)) > 1
            and bool((others[:, 3] == SKIP).mean() < 2 / 3)
        )

    def findings(self) -> list[Finding]:
        """Where the responses show the key to be wrong or to lack a row, by the number of items."""
        return findings(self.net, *self._review) if self._review else []

    def learned_key(self) -> NoisyOR:
        """The key with the cells of `findings` mended."""
        return mended(self.net, self._review[0]) if self._review else self.net

    @cached_property
    def _review(self) -> tuple[Lesson, int] | None:
        rows, stride = self._sample(self.count)
        return (self._learn(rows, self.count), stride) if len(rows) else None

    def _heard(self, rows: Ints) -> Ints:
        """Those that count, by item and question."""
        rows = rows[(self._log[rows, 3] != SKIP) & ~np.isin(self._log[rows, 4], list(self._left_out))]
        return rows[np.lexsort(self._log[rows, 1::-1].T)]

    def _sample(self, end: int) -> tuple[Ints, int]:
        rank, stride = np.unique(self._log[:end, 0], return_inverse=True)[1], 1 + end // SAMPLE
        return self._heard(np.flatnonzero(rank % stride == 0)), stride

    def _evidence(self, rows: Ints) -> tuple[Evidence, Ints]:
        """With each item's known hypothesis, or -1."""
        evidence = Evidence(*np.ascontiguousarray(self._log[rows, :4].T))
        return evidence, np.array([self.known.get(item, -1) for item in evidence.items.tolist()], np.int64)

    def _learn(self, rows: Ints, end: int) -> Lesson:
        evidence, known = self._evidence(rows)
        return self._learner.fit(evidence, self._roster.head_starts(self._log[:end, 2].max() + 1), known)

    def _refit(self, end: int) -> None:
        self._left_out = set()
        self._learn_all(end)
        if self._leave_out(self._wrong_in):
            self._learn_all(end)
        self._fitted = self._settled = end

    def _learn_all(self, end: int) -> None:
        (sample, stride), roster = self._sample(end), self._roster
        self._tallies[:], self._wrong[:] = 0, 0
        self._wrong_in, self._apart, self.beliefs, self.decided = defaultdict(float), {}, {}, set()
        self.rates, self._odds = self._learner.start, -np.inf if self.net.learned else float(logit(GUESSING))
        roster.restart(self.rates.crowd, roster.head_starts(self._log[:end, 2].max() + 1))
        if len(sample):
            lesson = self._learn(sample, end)
            judged, self.rates = lesson.judged(), lesson.rates
            self._apart = dict(zip(lesson.evidence.items.tolist(), zip(*judged, strict=True), strict=True))
            self._odds = min(self._odds - lesson.skill(judged), -logit(GUESSING))
            roster.restart(lesson.crowd, lesson.counts)
            self._note(sample, lesson.tallies, lesson.careful)
        self._believe(self.known, np.zeros((len(self.known), 0)))
        for _ in range(2 * (stride > 1)):
            self._score(np.arange(end))
        self._score(np.arange(end), credit=stride > 1)

    def _settle(self, end: int) -> set[int]:
        """Returns the items that it has judged."""
        items, self._settled = set(self._log[self._settled : end, 0].tolist()), end
        runs = self._score(np.array([row for item in items for row in self.rows[item] if row < end]))
        if self._leave_out(runs):
            items = set(self._log[:end, 0][np.isin(self._log[:end, 4], list(self._left_out))].tolist())
            self._score(np.array([row for item in items for row in self.rows[item] if row < end]))
        return items

    def _score(self, rows: Ints, credit: bool = True) -> set[int]:
        """A step of incremental EM: judge these rows' items, then their workers. Returns doubtful runs."""
        model, unheard = self.rates.model, set(self._log[rows, 0].tolist())
        rows = self._heard(np.sort(rows))
        evidence, known = self._evidence(rows)
        items = evidence.items.tolist()
        unheard.difference_update(items)
        self._believe(unheard, np.tile(model.prior, (len(unheard), 1)))
        self._live.clear()
        if not items:
            return set()
        self._roster.admit(evidence.worker.max() + 1)
        level = np.zeros(len(model.prior)), 0.0
        head_start, skill = map(np.array, zip(*(self._apart.get(item, level) for item in items), strict=True))
        expected = expect(evidence, model, self.errors, known, head_start)
        guessing = self._guessing(skill)[:, None]
        by_chance = np.log(guessing + 1e-300) + evidence.by_chance(model.sizes)[:, None]
        likelihood = np.logaddexp(
            np.log1p(-guessing) + expected.likelihood, np.where(guessing, by_chance, -np.inf)
        )
        self._believe(items, tempered(likelihood, evidence, model))
        if credit:
            tallies = tally(evidence, expected.careful, model.sizes)
            self._roster.credit(evidence.worker, tallies - self._tallies[rows])
            self._note(rows, tallies, expected.careful)
        return set(self._log[rows[self._wrong[rows] > 0], 4].tolist())

    def _guessing(self, skill: Floats) -> Floats:
        """The chance that the crowd is guessing, by the other items than one that shows this `skill`."""
        chance = np.minimum(expit(self._odds + skill), 1 - NEGLIGIBLE)
        return np.asarray(chance * (chance > NEGLIGIBLE))

    def _note(self, rows: Ints, tallies: Floats, careful: Floats) -> None:
        wrong = (1 - careful) * (careful < 0.5)
        changed = np.flatnonzero(wrong != self._wrong[rows])
        for run, more in zip(
            self._log[rows[changed], 4].tolist(), (wrong - self._wrong[rows])[changed].tolist(), strict=True
        ):
            self._wrong_in[run] += more
        self._tallies[rows], self._wrong[rows] = tallies, wrong

    def _leave_out(self, runs: Iterable[int]) -> bool:
        """Stop counting runs that other responses contradict too often, unless every worker has one."""
        roster, names = self._roster, list(self.workers)
        found = {
            run
            for run in runs
            if self._wrong_in[run] > 2
            and roster.too_many(self._log[run, 2], self._log[run, 3], self._wrong_in[run])
            and names[self._log[run, 2]] not in roster.trusted
        }
        if found and len(set(self._log[list(found | self._left_out), 2])) < np.count_nonzero(
            roster.counts.any(axis=(1, 2))
        ):
            self._left_out |= found
            return True
        return False

    def _believe(self, items: Iterable[int], beliefs: Iterable[Floats]) -> None:
        for item, belief in zip(items, beliefs, strict=True):
            if item in self.known:
                belief = 1.0 * (np.arange(len(self.groups)) == self.known[item])
            self.beliefs[item] = belief
            sure = np.bincount(self.groups, belief).max() >= self.confidence
            (self.decided.add if sure else self.decided.discard)(item)


def _room(array: np.ndarray, rows: int) -> np.ndarray:
    """The array, doubled with zeros if it is shorter than `rows`."""
    if rows <= len(array):
        return array
    return np.concatenate([array, np.zeros((rows, *array.shape[1:]), dtype=array.dtype)])
