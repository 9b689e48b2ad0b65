"""EM for a key's cells, its workers and its rates, in which each item is judged by what the others taught."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.item_model import USUAL_UNLISTED, ItemModel, room_for_faults
from crowdbayes.models.network.learning import kinds
from crowdbayes.models.network.learning.cells import Cells, Taught, teach
from crowdbayes.models.network.learning.crowd import FEWEST_VOTES, Crowd, by_worker, tally
from crowdbayes.models.network.learning.evidence import Apart, Evidence, expect
from crowdbayes.models.network.learning.overlap import overlap
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.network.traits import Traits, check_size, contrary, lattice_shows

#: The first steps hold the key as it is: else it takes the blame for wrong guesses at workers and shares.
STEPS, TRUSTING_STEPS, SORTING_STEP = 11, 3, 5
WARY_STEPS, HISTOGRAM_STEPS, LAST_HISTOGRAM_STEPS = (2, 7), 4, 40
FIRST_ERROR, COMMON_ERRORS, CERTAIN = 0.2, (0.03, 0.1, 0.2, 0.3, 0.4), 100
#: Before any response: the shares of wrong cells and of departures in a rough key.
USUAL_DOUBT, USUAL_DEPARTURE = 0.1, 0.01
#: A key that is declared exact, or was learned, is expected to have this share of those faults.
SLIGHT = 0.05
PRIOR_ITEMS = 10
#: How many items a candidate's prior may count as: the items choose among these.
CONCENTRATIONS = (16.0, 4.0, 1.0)
SHARE_STEPS, SHARE_ITEMS = 4, 500


@dataclass(frozen=True)
class Rates:
    model: ItemModel
    crowd: Crowd
    departure: float


class Learner:
    """What is believed before any response. `fit` leaves it as it is."""

    def __init__(self, sizes: Ints, count: int, net: NoisyOR | None = None) -> None:
        """For `count` candidates, and questions of these `sizes`. The first of each are those of `net`."""
        self.sizes, self.shows = sizes, lattice_shows(sizes)
        check_size(count + 1, *self.shows.shape[1:3])
        key, self.shares = np.zeros((count + 1, *self.shows.shape[1:3])), np.full(count, 1 / count)
        room, self.overlap, self.built_in = 1.0, 0.0, 0.0
        self.crowd = Crowd.around(np.full(2, FIRST_ERROR))
        departure = unlisted = None
        if net is not None:
            room, departure, unlisted = room_for_faults(net), net.departure, net.unlisted
            given = ItemModel.of(
                net.replace(departure=0.0, unlisted=unlisted or (None if net.independent else 0.5))
            )
            self._copy(given, key, bool(net.learned))
            listed = len(net.candidates)
            self.shares[:listed] = given.prior[:-1] / given.prior[:-1].sum() * listed / count
            if net.independent and unlisted is None:
                unlisted = float(given.prior[-1])
        if net is not None and net.learned:
            self.crowd, self.overlap = Crowd.around(np.array(net.learned.newcomer)), net.learned.overlap
            self.built_in, departure = departure or 0.0, 0.0
        self.keyed = net is not None and len(net.candidates) == count
        self.unlisted = unlisted or USUAL_UNLISTED * room * (1 if unlisted is None else SLIGHT)
        room *= SLIGHT if departure == 0 else 1
        self.cells = Cells.of(key, sizes, USUAL_DOUBT * room, departure or USUAL_DEPARTURE * room)

    def _copy(self, given: ItemModel, key: Floats, is_learned: bool) -> None:
        """Write a network's trait weights into the key, which may have more rows, questions and options."""
        count, width = len(given.prior), len(given.sizes)
        rows = np.r_[: count - 1, -1]
        if is_learned and given.traits.shows.shape[2:] == self.shows.shape[2:]:
            key[rows, :width] = given.traits.weights
        else:
            first = key.shape[2] - self.shows.shape[3]
            key[rows, :width, first : first + given.means.shape[2]] = given.means

    @cached_property
    def start(self) -> Rates:
        questions = np.arange(len(self.sizes))
        model = self.model(
            self.cells.table(questions), self.prior(np.zeros(len(self.shares) + 1), 1), questions
        )
        return Rates(replace(model, overlap=self.overlap), self.crowd, self.built_in + self.cells.departure)

    def model(self, weights: Floats, prior: Floats, questions: Ints) -> ItemModel:
        return ItemModel(prior, Traits(weights, self.shows.take(questions, axis=1)), self.sizes[questions])

    def prior(self, items: Floats, concentration: float, without: Floats | float = 0.0) -> Floats:
        """The hypotheses' shares, from their numbers of items; or for each belief, `without` it."""
        others = (items - without).clip(min=0)
        listed = others[..., :-1] + concentration * len(self.shares) * self.shares + 1e-12
        unlisted = others[..., -1:] + PRIOR_ITEMS * self.unlisted
        unlisted /= others.sum(-1, keepdims=True) + PRIOR_ITEMS
        return np.concatenate([listed / listed.sum(-1, keepdims=True) * (1 - unlisted), unlisted], axis=-1)

    def fit(
        self, evidence: Evidence, head_starts: Floats, known: Ints, first: Ints | None = None
    ) -> "Lesson":
        """By item, `known` is its hypothesis or -1, and `first` a guess. Workers begin at `head_starts`."""
        lesson = Lesson(self, evidence, head_starts, known)
        if first is not None:
            lesson.belief[first >= 0] = first[first >= 0, None] == np.arange(lesson.belief.shape[1])
        for step in range(STEPS):
            if self.keyed and step in WARY_STEPS:
                lesson.overlap = lesson.measure_overlap(learned=step > TRUSTING_STEPS)
            if step == SORTING_STEP:
                lesson.sort_the_unlisted()
            if step >= TRUSTING_STEPS or not self.keyed:
                lesson.teach()
            lesson.step(last=step == STEPS - 1)
        return lesson


class Judged(NamedTuple):
    """By item, what corrects a judgement by the whole lesson to one by the other items."""

    head_start: Floats
    """Items x H, to add to the log likelihood."""
    skill: Floats
    """The item's own log evidence that its workers are as the others show them, and not guessing."""


class Lesson:
    """The state of one fit. Most of a large key has not been asked, and has no part in the steps."""

    def __init__(self, learner: Learner, evidence: Evidence, head_starts: Floats, known: Ints) -> None:
        self.learner, self.evidence, self.head_starts, self.known = learner, evidence, head_starts, known
        self.questions, question = np.unique(evidence.question, return_inverse=True)
        self._local = replace(evidence, question=question)
        self.cells, self.crowd, self.counts = learner.cells, learner.crowd, head_starts
        self.errors = self.crowd.judge(head_starts)[0]
        self._apart: Apart | None = None
        self.overlap = learner.overlap
        self._table = self.cells.table(self.questions)
        self._model = learner.model(self._table, learner.prior(np.zeros(len(self._table)), 1), self.questions)
        self._sure_shares = learner.prior(np.bincount(known[known >= 0], minlength=len(self._table)) * 1.0, 1)
        self.belief = expect(self._local, self._model, self.errors, known).posterior
        self._share_out(self._model.prior, choose=True)

    def teach(self) -> None:
        taught, self._model = self._teach(self.evidence, self._trust * self.belief, steps=HISTOGRAM_STEPS)
        self.cells, self._apart = taught.cells, taught.apart

    def step(self, last: bool) -> None:
        """Judge the items, and then the shares and the workers."""
        counted = self._trust * self.belief
        prior = self.learner.prior(counted.sum(axis=0), self._concentration)
        own = self.learner.prior(counted.sum(axis=0), self._concentration, counted)
        self._model, self._own_prior = replace(self._model, prior=prior), np.log(own / prior)
        expected = expect(self._local, self._model, self.errors, self.known, self._own_prior, self._apart)
        self.belief, self.careful = expected.posterior, expected.careful
        self._share_out(own, choose=not last)
        self.tallies = tally(self._local, self.careful, self._model.sizes)
        self.counts = self.head_starts + by_worker(self.evidence.worker, self.tallies, len(self.counts))
        self.crowd = self.learner.crowd.learn(self.counts)
        errors = self.crowd.judge(self.counts)[0]
        # EM creeps along the trade between a worker's error and an item's ambiguity: take longer steps.
        self.errors = (
            errors if last else np.minimum(errors * np.clip(errors / self.errors, 0.7, 1.2) ** 1.5, 0.99)
        )

    def _share_out(self, used: Floats, choose: bool) -> None:
        """Steps on the shares alone, which are slow to settle. The beliefs `used` these.

        Where errors overlap, an item counts only as far as it is then believed. Otherwise those that are
        mistaken for one candidate would teach its row to fit them, and then vouch for each other.
        """
        likelihood = self.belief / used
        wary = self._sure_shares * likelihood ** (
            np.diff(self.evidence.first_looks)[:, None] ** -self.overlap
        )
        self._trust = np.minimum(wary.max(axis=1) / wary.sum(axis=1) / self.belief.max(axis=1), 1)[:, None]

        def settled(concentration: float, items: slice) -> Floats:
            joint = self.belief[items]
            for _ in range(SHARE_STEPS):
                counted = self._trust[items] * joint / joint.sum(axis=1, keepdims=True)
                joint = likelihood[items] * self.learner.prior(counted.sum(axis=0), concentration, counted)
            return joint

        if choose:
            some = slice(None, None, 1 + len(likelihood) // SHARE_ITEMS)
            self._concentration = max(
                CONCENTRATIONS, key=lambda c: np.log(settled(c, some).sum(axis=1)).sum()
            )
        joint = settled(self._concentration, slice(None))
        self.belief = joint / joint.sum(axis=1, keepdims=True)

    def _teach(self, evidence: Evidence, belief: Floats, steps: int) -> tuple[Taught, ItemModel]:
        learner, table = self.learner, self.cells.table(self.questions)
        held = self._model.traits.weights
        taught = teach(self.cells, evidence, self._fits(evidence), belief, held, self.questions, steps)
        table[taught.seen[0], self.questions.searchsorted(taught.seen[1])] = taught.weights
        return taught, learner.model(
            table, learner.prior(belief.sum(axis=0), self._concentration), self.questions
        )

    def _fits(self, evidence: Evidence) -> Floats:
        return evidence.fits(self.errors, self.learner.sizes, self.learner.shows)[0]

    def _plain(self) -> Floats:
        """Looks x options: the log likelihood of each, if its item is of a kind that shows that option."""
        sizes, width = self.learner.sizes[self.evidence.asked], self.learner.shows.shape[3]
        real = np.arange(width) < sizes[:, None]
        fits = self._fits(self.evidence)[:, -width:] * real
        others = (fits.sum(axis=1, keepdims=True) - fits) / (sizes[:, None] - 1)
        return np.asarray(
            np.log(fits + max(self.cells.departure, USUAL_DEPARTURE) * (others - fits) + 1e-100)
        )

    def unlisted_kinds(self, most: int = kinds.MOST_ITEMS) -> list[kinds.Kind]:
        """Their `logs` are by position in `questions`."""
        strays = np.flatnonzero((self.belief[:, -1] > 0.5) & (self.known < 0))
        if len(strays) < kinds.FEWEST_ITEMS:
            return []
        return kinds.kinds(self._local, self._plain(), strays, self._usual, most)

    @cached_property
    def _key(self) -> Floats:
        """H x questions x options, before any response."""
        return self.learner.model(self._table, self._model.prior, self.questions).means

    @property
    def _usual(self) -> Floats:
        return np.asarray(self._key[:-1].mean(axis=0))

    def sort_the_unlisted(self) -> None:
        """Give a kind to the candidate whose row it is, but for some wrong cells.

        EM cannot get there a cell at a time, since the row of the unlisted soon fits such items better.
        """
        if not (found := self.unlisted_kinds()):
            return
        rows, plain, leader = self._key[:-1], self._plain(), self.belief.argmax(axis=1)
        mistyped = (1 - kinds.MISTYPED) * rows + kinds.MISTYPED * contrary(rows, self._model.sizes)
        for kind in found:
            nearest = int(kinds.row_evidence(kind.logs, mistyped).argmax())
            own = kinds.gathered(self._local, plain, np.flatnonzero(leader == nearest), kind.logs.shape).logs
            together, alone = kinds.row_evidence(np.stack([own + kind.logs, own]), mistyped[nearest])
            if together - alone - np.log(len(rows)) > kinds.row_evidence(kind.logs, self._usual):
                self.belief[kind.items] = np.arange(len(rows) + 1) == nearest

    @cached_property
    def rates(self) -> Rates:
        """For new items, on all the key's questions."""
        learner, questions = self.learner, np.arange(len(self.learner.sizes))
        table = self.cells.table(questions)
        last = self._teach(self.evidence, self._trust * self.belief, LAST_HISTOGRAM_STEPS)[1]
        table[:, self.questions] = last.traits.weights
        model = replace(
            learner.model(table, self._model.prior, questions), overlap=self.measure_overlap(learned=True)
        )
        return Rates(model, self.crowd, learner.built_in + self.cells.departure)

    def measure_overlap(self, learned: bool) -> float:
        """From each third of the items under a key that the rest teach. A candidate's only item is split."""
        evidence, known, judged = self.evidence, self.known, []
        if not learned:
            expected = expect(self._local, self._model, self.errors, known)
            judged = [(self._local, replace(self._model, prior=self._sure_shares), expected)]
            return max(overlap(judged, self.errors), self.learner.overlap)
        item = evidence.items.searchsorted(evidence.item)
        alone = (np.bincount(known + 1)[known + 1] == 1) & (known >= 0)
        turn = self.belief.argmax(axis=1).argsort(kind="stable").argsort()
        fold = np.where(alone[item], evidence.worker, turn[item]) % 3
        for held in (fold == third for third in np.unique(fold)):
            rest, part = evidence.take(~held), self._local.take(held)
            model = self._teach(
                rest,
                (self._trust * self.belief)[evidence.items.searchsorted(rest.items)],
                steps=HISTOGRAM_STEPS,
            )[1]
            expected = expect(part, model, self.errors, known[evidence.items.searchsorted(part.items)])
            judged.append((part, replace(model, prior=self._sure_shares), expected))
        return max(overlap(judged, self.errors), self.learner.overlap)

    def skill(self, judged: Judged) -> float:
        """The log evidence that the crowd is not guessing.

        One error rate for everyone is summed out exactly. Each worker's own rates find more, but the items
        that taught those were judged by them, which is worth about a nat a worker.
        """
        own = judged.skill.sum() - np.count_nonzero(np.bincount(self.evidence.worker) >= FEWEST_VOTES)
        if own > CERTAIN:
            return float(own)
        model = self.learner.model(self._table, self.learner.start.model.prior, self.questions)
        by_rate = [
            logsumexp(
                expect(self._local, model, np.full_like(self.errors, rate)).likelihood, 1, model.prior
            ).sum()
            for rate in COMMON_ERRORS
        ]
        common = logsumexp(by_rate, b=1 / len(by_rate)) - self._local.by_chance(model.sizes).sum()
        return float(max(own, common))

    def judged(self) -> Judged:
        """Each item under the cells, the priors and the workers' errors that the other items give."""
        local, model, workers = self._local, self._model, len(self.counts)
        pairs, pair = np.unique(local.item * workers + local.worker, return_inverse=True)
        others = self.counts[pairs % workers] - by_worker(pair, self.tallies, len(pairs))
        errors = self.crowd.judge(others.clip(min=0))[0]
        apart = expect(replace(local, worker=pair), model, errors, None, self._own_prior, self._apart)
        whole = expect(self.evidence, self.rates.model, self.errors)
        skill = logsumexp(apart.likelihood + np.log(model.prior), axis=1) - local.by_chance(model.sizes)
        return Judged((apart.likelihood - whole.likelihood).clip(-200, 200), skill)
