"""EM for a key's cells, its workers and its rates, in which each item is judged by what the others taught."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from crowdbayes.inference.learning.cells import Sightings, Taught, learn_trust, teach
from crowdbayes.inference.learning.e_step import Apart, CodedResponses, Expected, expect
from crowdbayes.inference.learning.learner import Learner, Rates, Spread
from crowdbayes.inference.learning.overlap import overlap
from crowdbayes.inference.learning.workers import by_worker, tally
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.item_model import ItemModel

#: The steps on the prior over profiles and on the histograms: in a round, for a fold, and at the end.
ROUND, FOLD, LAST = (6, 4), (0, 4), (0, 40)
SPREADS = (Spread(16), Spread(4), Spread(1), Spread(1, dominated=True))
SHARE_STEPS, SHARE_ITEMS = 4, 500


class Lesson:
    """The state of one fit.

    Most of a large key has not been asked, and has no part in the steps: `local`, `first` and `model` know
    a question by its place in `questions`.
    """

    def __init__(self, learner: Learner, evidence: CodedResponses, head_starts: Floats, known: Ints) -> None:
        self.learner, self.evidence, self.head_starts, self.known = learner, evidence, head_starts, known
        self.questions, question = np.unique(evidence.question, return_inverse=True)
        self.local = replace(evidence, question=question)
        self.cells, self.crowd, self.overlap = learner.cells, learner.crowd, learner.overlap
        self.counts, self.errors = head_starts, self.crowd.judge(head_starts)[0]
        settled = np.bincount(known[known >= 0], minlength=len(self.cells.key)).astype(float)
        self._sure_shares = learner.prior(settled)  # which no item's own guess has shaped
        self.first = learner.model(
            self.cells.table(self.questions), learner.prior(0 * settled), self.questions
        )
        self.model, self.belief = self.first, expect(self.local, self.first, self.errors, known).posterior
        self.apart: Apart | None = None
        self._unlisted = np.arange(len(settled)) == len(settled) - 1
        self._share_out(self.model.prior, choose=True)

    def step(self, last: bool = False) -> None:
        """The cells, and then the items, the shares and the workers."""
        taught, self.model = self._teach(self.evidence, self._trust * self.belief)
        self.cells, self.apart = taught.cells, taught.apart
        self._update(choose=not self.learner.keyed, last=last)

    def step_holding_the_key(self) -> None:
        """Of the cells, learn only those of the unlisted, and how far to trust the key as a whole."""
        taught, model = self._teach(self.evidence, self._trust * self.belief * self._unlisted, FOLD)
        # How far a key can be trusted shows in the items that it fails to fit, too.
        listed = self.belief[:, :-1] / (self.belief[:, :-1].sum(axis=1, keepdims=True) + 1e-300)
        listed *= self._trust[:, :-1] * (self.known < listed.shape[1])[:, None]
        self.cells = learn_trust(self.cells, self._sightings(self.evidence, listed), ROUND[0])[0]
        model.traits.weights[:-1] = self.cells.table(self.questions)[:-1]
        self.model, self.apart = model, taught.apart
        self._update(choose=True)

    def _update(self, choose: bool, last: bool = False) -> None:
        counted = self._trust * self.belief
        prior = self.learner.prior(counted.sum(axis=0), self._spread)
        own = self.learner.prior(counted.sum(axis=0), self._spread, without=counted)
        self.model, self.own_prior = replace(self.model, prior=prior), np.log(own / prior)
        expected = expect(self.local, self.model, self.errors, self.known, self.own_prior, self.apart)
        self.belief, self.careful = expected.posterior, expected.careful
        self._share_out(own, choose)
        self.tallies = tally(self.local, self.careful, self.model.sizes)
        self.counts = self.head_starts + by_worker(self.evidence.worker, self.tallies, len(self.counts))
        self.crowd = self.learner.crowd.learn(self.counts)
        errors = self.crowd.judge(self.counts)[0]
        # EM creeps along the trade between a worker's error and an item's ambiguity: take longer steps.
        longer = np.minimum(errors * np.clip(errors / self.errors, 0.7, 1.2) ** 1.5, 0.99)
        self.errors = errors if last else longer

    def _share_out(self, used: Floats, choose: bool) -> None:
        """Steps on the shares alone, which are slow to settle. The beliefs `used` these.

        Where errors overlap, an item counts only as far as it is then believed. Otherwise those that are
        mistaken for one candidate would teach its row to fit them, and then vouch for each other.
        """
        likelihood, temper = self.belief / used, np.diff(self.evidence.first_looks)[:, None] ** -self.overlap
        wary, bold = (self._sure_shares * likelihood**power for power in (temper, 1))
        trust = np.minimum(wary.max(axis=1) / wary.sum(axis=1) * bold.sum(axis=1) / bold.max(axis=1), 1)
        # The row of the unlisted is free to fit whatever errors items share, so it learns more warily still.
        self._trust = trust[:, None] * np.where(self._unlisted & (self.known < 0)[:, None], temper, 1)

        def settled(spread: Spread, items: slice) -> Floats:
            joint = self.belief[items]
            for _ in range(SHARE_STEPS):
                counted = self._trust[items] * joint / joint.sum(axis=1, keepdims=True)
                joint = likelihood[items] * self.learner.prior(counted.sum(axis=0), spread, counted)
            return joint

        if choose:
            some = slice(None, None, 1 + len(likelihood) // SHARE_ITEMS)
            picking = np.log(len(self.learner.shares))  # which candidate is the commonest
            scores = [np.log(settled(s, some).sum(axis=1)).sum() - s.dominated * picking for s in SPREADS]
            self._spread = SPREADS[np.argmax(scores)]
        joint = settled(self._spread, slice(None))
        self.belief = joint / joint.sum(axis=1, keepdims=True)

    def _teach(
        self, evidence: CodedResponses, belief: Floats, steps: tuple[int, int] = ROUND
    ) -> tuple[Taught, ItemModel]:
        sightings, table = self._sightings(evidence, belief), self.cells.table(self.questions)
        taught = teach(
            self.cells, sightings, table[-1, self.questions.searchsorted(sightings.question)], steps
        )
        table[taught.seen[0], self.questions.searchsorted(taught.seen[1])] = taught.weights
        prior = self.learner.prior(belief.sum(axis=0), self._spread)
        return taught, self.learner.model(table, prior, self.questions)

    def _sightings(self, evidence: CodedResponses, belief: Floats) -> Sightings:
        return Sightings.of(evidence, self.fits(evidence), belief, self.model.traits.weights, self.questions)

    def fits(self, evidence: CodedResponses) -> Floats:
        return evidence.fits(self.errors, self.learner.sizes, self.learner.shows)[0]

    @cached_property
    def rates(self) -> Rates:
        """For new items, on all the key's questions."""
        learner, questions = self.learner, np.arange(len(self.learner.sizes))
        last = self._teach(self.evidence, self._trust * self.belief, LAST)[1]
        table = self.cells.table(questions)
        table[:, self.questions] = last.traits.weights
        model = replace(learner.model(table, self.model.prior, questions), overlap=self.overlap_held_out())
        return Rates(model, self.crowd, learner.built_in + self.cells.departure)

    def overlap_on_the_key(self) -> float:
        """While no cell has been taught."""
        return self._overlap(
            [(self.local, self.model, expect(self.local, self.model, self.errors, self.known))]
        )

    def overlap_held_out(self) -> float:
        """From each third of the items under a key that the rest teach. A candidate's only item is split."""
        evidence, known, counted, judged = self.evidence, self.known, self._trust * self.belief, []
        item = evidence.items.searchsorted(evidence.item)
        alone = (np.bincount(known + 1)[known + 1] == 1) & (known >= 0)
        turn = self.belief.argmax(axis=1).argsort(kind="stable").argsort()
        fold = np.where(alone[item], evidence.worker, turn[item]) % 3
        for held in (fold == third for third in np.unique(fold)):
            rest, part = evidence.take(~held), self.local.take(held)
            model = self._teach(rest, counted[evidence.items.searchsorted(rest.items)], FOLD)[1]
            own = known[evidence.items.searchsorted(part.items)]
            judged.append((part, model, expect(part, model, self.errors, own)))
        return self._overlap(judged)

    def _overlap(self, judged: list[tuple[CodedResponses, ItemModel, Expected]]) -> float:
        """Learned shares would make hard items look easy. But where one kind prevails, they are easy."""
        if not self._spread.dominated:
            judged = [(part, replace(model, prior=self._sure_shares), seen) for part, model, seen in judged]
        return max(overlap(judged, self.errors), self.learner.overlap)
