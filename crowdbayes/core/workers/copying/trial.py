"""Whether a group that agrees is a ring of copies, or only good."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import betaln, rel_entr

from crowdbayes.tables.choices import ALWAYS, Choices, joint

#: The others must overrule the group by this many standard errors. The second bar is for a group that agrees
#: as only copies or flawless workers do, in the share `EXACT` of its meetings.
OVERRULED, OVERRULED_IF_EXACT, EXACT = 3.0, 1.5, 0.995
#: Experts are overruled too, where the crowd shares a misconception, but on fewer of their votes than this.
POOR = 0.25
#: The share of a fellow's overruled answers that a worker joins in, beyond what their own habits explain.
#: On hard questions honest workers err alike too, and the closest groups in real crowds come near the second.
#: From there a group counts as one voice, and from the third it is accused of copying.
HONEST, ONE_VOICE, COPYING = 0.4, 2 / 3, 0.8


class Verdict(NamedTuple):
    """One entry for each member. See `Rings`."""

    members: np.ndarray
    overruled: np.ndarray
    shared: np.ndarray
    copies: np.ndarray
    constant: np.ndarray


class _Jury:
    """For each of the group's votes, how many outsiders said the same, and how many each other answer."""

    def __init__(self, own: Choices, outsiders: Choices) -> None:
        shape = own.question.max() + 1, max(own.rough.max(), outsiders.rough.max(initial=0)) + 1
        cells = outsiders.question, outsiders.rough
        counts = sparse.csr_array((np.ones(len(outsiders.rough)), cells), shape)[own.question].tocoo()
        vote, answer = counts.coords
        same = answer == own.rough[vote]
        self.own, self.size = own, np.bincount(vote, counts.data, len(own.rough))
        self.backers = np.bincount(vote, same * counts.data, len(own.rough))
        self.vote, self.rival, self.against = vote[~same], answer[~same], counts.data[~same]
        self.leads = self.against > np.maximum(self.backers[self.vote], self.size[self.vote] > 1)

    def overrules(self) -> np.ndarray:
        """For each vote, whether gold contradicts it, or without gold the jury does."""
        by_jury = np.bincount(self.vote, self.leads, len(self.size)) > 0
        return np.where(self.own.gold >= 0, self.own.gold != self.own.rough, by_jury)

    def leader(self) -> np.ndarray:
        """For each vote, 1 + the answer that the jury clearly gives, or 0."""
        clear = self.backers > np.maximum(self.size - self.backers, self.size > 1)
        leader = np.where(clear, self.own.rough + 1, 0)
        rivals = np.flatnonzero(self.leads)
        rivals = rivals[np.argsort(self.against[rivals], kind="stable")]
        leader[self.vote[rivals]] = self.rival[rivals] + 1
        return np.asarray(leader)

    def is_refuted(self, rows: np.ndarray) -> bool:
        """Whether gold sides with these votes more often than with the jury that overruled them."""
        vote, rival = (x[self.leads & rows[self.vote]] for x in (self.vote, self.rival))
        return bool((self.own.gold == self.own.rough)[vote].sum() > (self.own.gold[vote] == rival).sum())

    def certainty(self, rows: np.ndarray) -> float:
        """A z-score for these votes' being wrong on some questions, which a jury cannot earn by being poor.

        Where the rest of the jury leans to a rival answer, which way does the remaining juror go? If the
        group is right, no more often to the rival than to the group, however hard the question. A jury that
        usually takes the group's class or side for that rival is given the odds that it shows.
        """
        own, backers, against = self.own, self.backers[self.vote], self.against
        said = np.where(own.turned, 2 - own.rough, own.rough)
        mix_up = joint(said[self.vote], np.where(own.turned[self.vote], 2 - self.rival, self.rival))
        agreeing = np.bincount(said, self.backers)[said[self.vote]]
        odds = np.maximum(np.bincount(mix_up, against)[mix_up] / (agreeing + 1), 1)
        question = own.question[self.vote]
        weight = (
            rows[self.vote] / self.size[self.vote] / np.bincount(own.question, rows).clip(min=1)[question]
        )
        scores = []
        for lean in (1, 2):
            score = against * (against - 1 - backers >= lean) - odds * backers * (
                against - backers + 1 >= lean
            )
            by_question = np.bincount(question, weight * score)
            scores.append(by_question.sum() / np.sqrt(np.square(by_question).sum() + 1e-9))
        return float(max(scores))


def trial(votes: Choices, group: np.ndarray, ring: np.ndarray, has_classes: bool) -> Verdict:
    """The members who share the group's mistakes. The jury is everyone else but the rings already found.

    Preferences have no classes: none to give throughout, and a camp with its own taste is no ring.
    """
    inside = np.isin(np.arange(len(ring)), group)
    own = votes.take(inside[votes.worker])
    asked = np.zeros(votes.question.max() + 1, bool)
    asked[own.question] = True
    jury = _Jury(own, votes.take(asked[votes.question] & ~(inside | (ring >= 0))[votes.worker]))

    wrong, fellows = jury.overrules(), np.maximum(np.bincount(own.question)[own.question] - 1, 1)
    theirs = (np.bincount(own.question, wrong)[own.question] - wrong) / fellows
    joined = wrong * (np.bincount(own.cell)[own.cell] - 1) / fellows
    habit = _share(own.answer, own.worker, 1.0)
    # Those who all confuse the same classes, or all invert, err alike without copying.
    confusion = _share(own.answer, joint(own.worker, jury.leader()), habit)
    overruled, shared, always, by_habit = (
        np.bincount(own.worker, x, len(ring))[group]
        for x in (theirs, joined, joined * habit, joined * np.maximum(habit, confusion))
    )
    # Those who give one answer whatever the question join in nearly all, from habit alone.
    constant = has_classes & (always > ALWAYS**2 * overruled) & (shared >= 5)
    joins, chances = shared - by_habit, overruled - by_habit
    alike = ~constant & (joins > chances / 2)
    share = joins[alike].sum() / (chances[alike].sum() + 1e-9)
    alike &= share >= (ONE_VOICE if has_classes else COPYING)
    alike &= _beyond_chance(share, chances[alike].sum(), alike.sum(), len(ring))

    guilty = alike | constant
    rows = np.isin(own.worker, group[guilty])
    exact = _agreement(own.take(rows)) >= EXACT
    bar = OVERRULED_IF_EXACT if exact and alike.any() else OVERRULED
    guilty &= guilty.sum() > 1 and jury.certainty(rows) >= bar and not jury.is_refuted(rows)
    heard = rows & (jury.size > 1)
    no_experts = exact or wrong[heard].sum() >= POOR * heard.sum() or (wrong & rows & (own.gold >= 0)).any()
    columns = group, overruled.round(), shared.round(), alike & (share >= COPYING and no_experts), constant
    return Verdict(*(column[guilty] for column in columns))


def _agreement(votes: Choices) -> float:
    """The share of two votes on one question that give the same answer."""
    alike, met = (np.square(np.bincount(codes)).sum() - len(codes) for codes in (votes.cell, votes.question))
    return float(alike / max(met, 1))


def _share(answer: np.ndarray, group: np.ndarray, otherwise: np.ndarray | float = 0.0) -> np.ndarray:
    """The share of each vote's group that gives its answer. The vote itself counts only for `otherwise`."""
    cell = joint(group, answer)
    return np.asarray((np.bincount(cell)[cell] - 1 + otherwise) / np.bincount(group)[group])


def _beyond_chance(share: float, chances: float, members: int, n_workers: int) -> bool:
    """Whether no honest group of this size, among so many workers, would be expected to join in so often."""
    evidence = chances * (rel_entr(share, HONEST) + rel_entr(max(1 - share, 0), 1 - HONEST))
    return bool(members > 1 and evidence > -betaln(members + 1, n_workers - members + 1))
