"""Where a lesson shows a key to be wrong, in words and as a mended key."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from crowdbayes.inference.learning.kinds import unlisted_kinds
from crowdbayes.inference.learning.lesson import Lesson
from crowdbayes.inference.learning.lookalikes import Lookalike
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.choice import Choice
from crowdbayes.models.network.item_model import ItemModel
from crowdbayes.models.network.noisy_or import NoisyOR

#: A cell is wrong when at least this share of its candidate's items show something other than it says.
WRONG = 0.4
#: And when enough were asked: three if all differ, nine if half do.
ENOUGH = 2
FEWEST_ITEMS = 4
NEARLY_ALL, SHOWN = 0.8, 6


class Cell(NamedTuple):
    question: Hashable
    key: str
    """What the key says; empty for a kind that it lacks."""
    seen: str


@dataclass(frozen=True)
class Finding:
    """So many `items` are like the `candidate` but for these `cells`; with None, their kind has no row."""

    candidate: Hashable
    items: int
    cells: tuple[Cell, ...]
    doubt: float = 0.0
    """The chance that those which differ are not the candidate at all, and its row is right."""

    def __str__(self) -> str:
        cells = [
            f"{c.question}: {c.seen}" + (f" (the key says {c.key})" if c.key else "") for c in self.cells
        ]
        listed = "; ".join(cells[:SHOWN]) + (f"; and {len(cells) - SHOWN} more" if len(cells) > SHOWN else "")
        if self.candidate is None:
            return f"{self.items:,} items form a kind that the key lacks" + (f": {listed}" if cells else "")
        these = "this cell" if len(cells) == 1 else f"these {len(cells)} cells"
        doubt = f". Those that differ may be of another kind ({self.doubt:.0%})" * (self.doubt >= 0.02)
        return f"{self.items:,} items look like {self.candidate} except for {these}: {listed}{doubt}"

    __repr__ = __str__


def findings(net: NoisyOR, lesson: Lesson, doubts: list[Lookalike], scale: int) -> list[Finding]:
    """Most items first. Each of the lesson's items stands for `scale`."""
    key, seen, wrong = _wrong_cells(net, lesson)
    names, questions = net.candidates.tolist(), net.questions.tolist()
    items, found = np.bincount(lesson.belief.argmax(axis=1), minlength=len(names)) * scale, []
    for k in np.unique(wrong[0]):
        own = wrong[1][wrong[0] == k]
        cells = [
            Cell(questions[m], *(_words(net, questions[m], row[k, m]) for row in (key, seen))) for m in own
        ]
        doubt = sum(one.chance for one in doubts if one.candidate == k)
        found.append(Finding(names[k], int(items[k]), tuple(cells), doubt))
    usual = key.mean(axis=0)[lesson.questions]
    for kind in [] if net.independent else unlisted_kinds(lesson, most=len(lesson.belief)):
        shown = softmax(kind.logs + np.log(usual + 1e-3), axis=1)
        rarity = (shown.max(axis=1) > 0.99) * (1 - (shown * usual).sum(axis=1))
        marks = [m for m in np.argsort(-rarity, kind="stable") if rarity[m] > 0.5]
        cells = [Cell(q := questions[lesson.questions[m]], "", _words(net, q, shown[m])) for m in marks]
        if len(kind.items) >= FEWEST_ITEMS:
            found.append(Finding(None, len(kind.items) * scale, tuple(cells)))
    return sorted(found, key=lambda finding: -finding.items)


def mended(net: NoisyOR, lesson: Lesson, doubts: list[Lookalike]) -> NoisyOR:
    """The key with what the items show in its wrong cells, unless a row's items seem of two kinds."""
    _, seen, wrong = _wrong_cells(net, lesson)
    single = ~np.isin(
        wrong[0], [one.candidate for one in doubts if one.chance > 0.5 and one.share < NEARLY_ALL]
    )
    wrong = wrong[0][single], wrong[1][single]
    plain = np.where(seen.max(axis=2, keepdims=True) > NEARLY_ALL, seen > NEARLY_ALL, seen)
    link, choices, learned = net.link.copy(), dict(net.choices), net.learned
    link[wrong] = plain[wrong][:, 1].round(2)
    for question, choice in net.choices.items():
        m, rows = net.question_index(question), choice.link.copy()
        candidates = wrong[0][wrong[1] == m]
        rows[candidates] = plain[candidates, m, : len(choice.options)]
        choices[question] = Choice(choice.options, rows, choice.leak)
    if learned is not None:
        weights = learned.weights.copy()
        weights[wrong] = lesson.rates.model.traits.weights[wrong]
        learned = replace(learned, weights=weights)
    return net.replace(link=link, choices=choices, learned=learned)


def _wrong_cells(net: NoisyOR, lesson: Lesson) -> tuple[Floats, Floats, tuple[Ints, Ints]]:
    """Candidates x questions x options by the key and by the lesson, and where those differ."""
    count, evidence = len(net.candidates), lesson.evidence
    key, seen = ItemModel.of(net.replace(departure=0.0)).means[:count], lesson.rates.model.means[:count]
    asked = np.zeros((count + 1, len(net.questions)))
    np.add.at(asked, (lesson.belief.argmax(axis=1)[evidence.about], evidence.asked), 1)
    differ = np.abs(key - seen).sum(axis=2) / 2
    candidate, question = np.nonzero((differ >= WRONG) & (differ**2 * asked[:count] > ENOUGH))
    return key, seen, (candidate, question)


def _words(net: NoisyOR, question: Hashable, shares: Floats) -> str:
    options = net.options(question) if question in net.choices else ("no", "yes")
    if shares.max() > NEARLY_ALL:
        return str(options[shares.argmax()])
    if question not in net.choices:
        return f"yes in {shares[1]:.0%}"
    return " or ".join(
        str(options[a]) for a in np.argsort(-shares, kind="stable") if shares[a] > shares.max() / 3
    )
