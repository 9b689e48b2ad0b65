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

from crowdbayes.collection.ledger import Ledger
from crowdbayes.collection.state.transcript import ANSWER, ITEM, RUN, SKIP, WORKER, Transcript
from crowdbayes.collection.state.worker_rates import WorkerRates
from crowdbayes.inference.beliefs.exact import NOISE
from crowdbayes.inference.beliefs.item import Grid, ItemBelief
from crowdbayes.inference.learning.e_step import CodedResponses, expect, tempered
from crowdbayes.inference.learning.findings import Finding, findings, mended
from crowdbayes.inference.learning.fitting import fit
from crowdbayes.inference.learning.judging import judge
from crowdbayes.inference.learning.learner import Learner
from crowdbayes.inference.learning.lesson import Lesson
from crowdbayes.inference.learning.lookalikes import Lookalike, lookalikes, with_lookalikes
from crowdbayes.inference.learning.workers import tally
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.planners.turn import Response

BATCH, GROWTH, FIRST_FIT = 100, 1.25, 12
SAMPLE = 60_000
"""The key and the shared rates are learned from about this many responses at most."""
GUESSING, NEGLIGIBLE = float(logit(NOISE.weights[-1])), 1e-6
"""Before any response, the log odds that the whole crowd is guessing; and the least chance allowed for."""


STALE = 1.1


class CampaignState:
    """`known` has the hypotheses of items that an expert settled. `trusted` workers are never flagged."""

    def __init__(
        self,
        net: NoisyOR,
        confidence: float,
        head_starts: Mapping[str, Floats],
        known: Mapping[int, int],
        trusted: Collection[str],
    ) -> None:
        self.net, self.confidence, self.known = net, confidence, known
        self._learner, self._transcript = Learner(net.sizes, len(net.candidates), net), Transcript()
        self.workers = WorkerRates(self._learner.crowd, head_starts, trusted)
        self.rows = self._transcript.rows
        self.groups = np.append(net.groups, len(net.candidates))
        self.ledgers: dict[int, Ledger] = defaultdict(lambda: Ledger(len(net.questions)))
        self._found: tuple[int, list[Finding]] = 0, []
        self._fitted = self._settled = 0
        self.tries = np.ones(len(net.questions))
        self._start_afresh()
        blank = self.posterior(-1)
        self.hypotheses, self.names = (
            blank.hypotheses,
            {g: blank.name(g) for g in np.unique(self.groups).tolist()},
        )

    def _start_afresh(self) -> None:
        self.rates, self._odds = self._learner.start, -np.inf if self.net.learned else GUESSING
        self._model = self.rates.model  # with the lookalikes too
        self.beliefs: dict[int, Floats] = {}
        self.decided: set[int] = set()
        self._apart: dict[int, tuple[Floats, float]] = {}  # by item: its part of `Judged`
        self._live: dict[int, ItemBelief] = {}
        self._transcript.forget_judgements()
        self._believe(self.known, [self.rates.model.prior] * len(self.known))

    @property
    def count(self) -> int:
        return self._transcript.count

    @property
    def log(self) -> Ints:
        """Responses x (item, question, worker, answer)."""
        return self._transcript.log[: self.count, :RUN]

    def extend(self, responses: list[tuple[int, int, Hashable, int | None]]) -> set[int]:
        """Take in the next responses, and return the items whose beliefs have changed."""
        begin, due, codes = self.count, self._fitted, self.workers.codes
        self._transcript.extend(
            [
                (i, q, codes.setdefault(str(w), len(codes)), SKIP if a is None else a)
                for i, q, w, a in responses
            ]
        )
        for item, question, worker, answer in responses:
            self.ledgers[item].record(Response(str(worker), question, answer))
        changed = {item for item, *_ in responses}
        vars(self).pop("_review", None)
        while (following := max(int(due * GROWTH), due + FIRST_FIT)) <= self.count:
            due = following
        if due > self._fitted:
            self._refit(due)
            changed = set(self.rows)
        while self._settled + BATCH <= self.count:
            changed |= self._settle(self._settled + BATCH)
        recent = self._transcript.log[max(begin, self._settled) : self.count].tolist()
        for item, *response in recent:
            if item in self._live:
                self._hear(self._live[item], *response)
        for item in {response[ITEM] for response in recent}:
            self._believe([item], self.posterior(item).probabilities[None])
        return changed

    def posterior(self, item: int) -> ItemBelief:
        """The item's belief under the latest rates. It knows a worker by code, or by name as text."""
        if (belief := self._live.get(item)) is None:
            head_start, skill = self._apart.get(item, (None, 0.0))
            guessing = float(self._guessing(np.array(skill)))
            noise = Grid(np.array([0, 0.5]), np.array([1 - guessing, guessing])) if guessing else Grid.at(0)
            belief = ItemBelief(self.net, self._model, self.workers.errors_of, noise, Grid.at(0), head_start)
            for _, *response in self._transcript.log[self.rows.get(item, [])].tolist():
                self._hear(belief, *response)
            if len(self._live) > 2 * BATCH:
                self._live.clear()
            self._live[item] = belief
        return belief

    def probabilities(self, item: int) -> Floats:
        """By candidate, and then for "none of these"."""
        return self.beliefs.get(item, self.rates.model.prior)

    def lead(self, item: int) -> tuple[int, float]:
        """The likeliest group of candidates, and the belief in it."""
        support = np.bincount(self.groups, self.probabilities(item))
        return int(support.argmax()), float(support.max())

    def responses(self, item: int) -> int:
        return len(self.rows.get(item, ()))

    def _hear(self, belief: ItemBelief, question: int, worker: int, answer: int, run: int) -> None:
        if answer != SKIP and run not in self._transcript.left_out:
            belief.update(worker, question, answer)

    def skips(self, item: int) -> Ints:
        """By question: how many people have skipped it, apart from those who skip everything."""
        log, skips = self.log[self.rows.get(item, [])], np.zeros(len(self.net.questions), np.int64)
        for _, question, worker, _ in log[log[:, ANSWER] == SKIP].tolist():
            skips[question] += not self._transcript.skips_everything(worker)
        return skips

    def flag(self, worker: str) -> str:
        """Why a worker gets no more questions, in a word; empty for the others."""
        code = self.workers.codes.get(worker)
        if code is None or worker in self.workers.trusted:
            return ""
        if self._transcript.is_constant(code):
            return "constant"
        if self._transcript.skips_everything(code):
            return "skips"
        return "uninformative" if self.workers.uninformative(code) else ""

    def findings(self, recent: bool = False) -> list[Finding]:
        """They take a fit. With `recent`, the last ones serve until the record has grown by a tenth."""
        if not recent or self.count > STALE * self._found[0]:
            self._found = (
                self.count,
                findings(self.net, *self._review, _stride(self.count)) if self._review else [],
            )
        return list(self._found[1])

    def learned_key(self) -> NoisyOR:
        """The key with the cells of `findings` mended."""
        return mended(self.net, *self._review) if self._review else self.net

    @cached_property
    def _review(self) -> tuple[Lesson, list[Lookalike]] | None:
        lesson = self._learn(self.count)[1]
        return None if lesson is None else (lesson, lookalikes(lesson, self._transcript.skipped(self.count)))

    def _learn(self, end: int) -> tuple[Ints, Lesson | None]:
        """From a sample of the items, if any response counts."""
        rank = np.unique(self.log[:end, ITEM], return_inverse=True)[1]
        rows, evidence = self._transcript.heard(np.flatnonzero(rank % _stride(end) == 0))
        if not len(rows):
            return rows, None
        head_starts = self.workers.head_starts(self.log[:end, WORKER].max() + 1)
        return rows, fit(self._learner, evidence, head_starts, self._known(evidence))

    def _known(self, evidence: CodedResponses) -> Ints:
        return np.array([self.known.get(item, -1) for item in evidence.items.tolist()], np.int64)

    def _refit(self, end: int) -> None:
        self._transcript.left_out.clear()
        self._learn_all(end)
        if self._leave_out(self._transcript.wrong_in):
            self._learn_all(end)
        self._fitted = self._settled = end
        self.tries = self._transcript.tries(end, len(self.tries))

    def _learn_all(self, end: int) -> None:
        self._start_afresh()
        rows, lesson = self._learn(end)
        if lesson is None:
            self.workers.restart(self.rates.crowd, self.workers.head_starts(0))
        else:
            (head_starts, skills, skill), self.rates = judge(lesson), lesson.rates
            found = lookalikes(lesson, self._transcript.skipped(end))
            self._model = with_lookalikes(self.rates.model, found)
            head_starts = head_starts[:, [*range(len(self.groups)), *(one.candidate for one in found)]]
            self._apart = dict(
                zip(lesson.evidence.items.tolist(), zip(head_starts, skills, strict=True), strict=True)
            )
            self._odds = min(self._odds - skill, -GUESSING)  # Newcomers may be better, so asking goes on.
            self.workers.restart(lesson.crowd, lesson.counts)
            self._transcript.note(rows, lesson.tallies, lesson.careful)
        sampled = _stride(end) > 1
        for _ in range(3 if sampled else 1):
            self._score(np.arange(end), credit=sampled)

    def _settle(self, end: int) -> set[int]:
        """Returns the items that it has judged."""
        log, transcript = self._transcript.log[:end], self._transcript
        items, self._settled = set(log[self._settled :, ITEM].tolist()), end
        self._score(rows := transcript.about(items, end))
        if self._leave_out(set(log[rows, RUN].tolist()) - transcript.left_out):
            touched = set(log[np.isin(log[:, RUN], list(transcript.left_out)), ITEM].tolist())
            self._score(transcript.about(touched, end))
            items |= touched
        return items

    def _score(self, rows: Ints, credit: bool = True) -> None:
        """A step of incremental EM: judge these rows' items, and with `credit` their workers."""
        model, items = self._model, set(self.log[rows, ITEM].tolist())
        rows, evidence = self._transcript.heard(rows)
        unheard = items.difference(evidence.items.tolist())
        self._believe(unheard, [model.prior] * len(unheard))
        self._live.clear()
        if not len(rows):
            return
        self.workers.admit(evidence.worker.max() + 1)
        level = np.zeros(len(model.prior)), 0.0
        apart = [self._apart.get(item, level) for item in evidence.items.tolist()]
        head_start, skill = map(np.array, zip(*apart, strict=True))
        expected = expect(evidence, model, self.workers.errors, self._known(evidence), head_start)
        guessing = self._guessing(skill)[:, None]
        with np.errstate(divide="ignore"):
            by_chance = np.log(guessing) + evidence.by_chance(model.sizes)[:, None]
        likelihood = np.logaddexp(np.log1p(-guessing) + expected.likelihood, by_chance)
        self._believe(evidence.items.tolist(), tempered(likelihood, evidence, model))
        if credit:
            tallies = tally(evidence, expected.careful, model.sizes)
            self.workers.credit(evidence.worker, tallies - self._transcript.tallies[rows])
            self._transcript.note(rows, tallies, expected.careful)

    def _guessing(self, skill: Floats) -> Floats:
        """The chance that the crowd is guessing, by the other items than one that shows this `skill`."""
        chance = np.minimum(expit(self._odds + skill), 1 - NEGLIGIBLE)
        return np.asarray(chance * (chance > NEGLIGIBLE))

    def _leave_out(self, runs: Iterable[int]) -> bool:
        """Stop counting runs that other responses contradict too often, unless every worker has one."""
        workers, transcript, log = self.workers, self._transcript, self._transcript.log
        wrong = {run: errors for run in runs if (errors := transcript.wrong_in.get(run, 0)) > 2}
        found = {run for run in wrong if workers.too_many(log[run, WORKER], log[run, ANSWER], wrong[run])}
        if not found or len(set(log[list(found | transcript.left_out), WORKER])) >= workers.active:
            return False
        transcript.left_out |= found
        return True

    def _believe(self, items: Iterable[int], beliefs: Iterable[Floats]) -> None:
        for item, belief in zip(items, beliefs, strict=True):
            if item in self.known:
                belief = 1.0 * (np.arange(len(self.groups)) == self.known[item])
            belief = np.add.reduceat(belief, np.arange(len(self.groups)))  # Lookalikes are "none of these".
            self.beliefs[item] = belief
            sure = np.bincount(self.groups, belief).max() >= self.confidence
            (self.decided.add if sure else self.decided.discard)(item)


def _stride(responses: int) -> int:
    return 1 + responses // SAMPLE
