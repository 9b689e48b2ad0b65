"""What a noisy-OR network declares, and what can be read off it."""

import dataclasses
import graphlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import (
    Floats,
    Ints,
    Mask,
    Positions,
    check_size,
    numbers,
    truth_value,
    unique_names,
)
from crowdbayes.models.network.choice import YES_OR_NO, Choice
from crowdbayes.models.network.learned import LearnedPart

Fields = dict[str, Any]
"""The arguments of a `Network`, not yet checked."""


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """The fields of a `NoisyOR`, checked and frozen."""

    candidates: pd.Index
    questions: pd.Index
    link: Floats
    """Candidates x questions: P(yes | only that candidate); for a choice, P(any option but the first)."""
    prior: Floats
    """By candidate: P(true). Where exactly one is true, these are weights."""
    leak: Floats
    """By question: P(yes | no candidate)."""
    choices: Mapping[Hashable, Choice] = field(default_factory=dict)
    """The multiple-choice questions. Their columns of `link` and `leak` follow from these."""
    requires: Mapping[Hashable, Sequence[tuple[Hashable, Hashable]]] = field(default_factory=dict)
    """Questions that make sense only after any one of the listed (question, answer) pairs."""
    departure: float | None = None
    """How often an item differs from its row on a question, in a way that all workers see. None infers it."""
    unlisted: float | None = None
    """How often an item is none of the candidates. None allows for a few. Both at 0 make a key exact."""
    learned: LearnedPart | None = None
    """What a learned key keeps of its uncertainty and its crowd. None: the links are all that is known."""
    independent: bool = False
    """Whether any number of candidates may be true at once, as in a pgmpy network. Otherwise one is."""
    notes: tuple[str, ...] = ()
    """What was assumed or left out in reading the key. They print with the net, and are not saved."""

    def __post_init__(self) -> None:
        candidates = unique_names(self.candidates, "candidate")
        questions = unique_names(self.questions, "question")
        check_size(len(candidates), len(questions))
        self._set(candidates=candidates, questions=questions)
        self._set(
            link=numbers(self.link, "link", candidates, questions),
            prior=numbers(self.prior, "prior", candidates),
            leak=numbers(self.leak, "leak", questions),
        )
        for name in ("departure", "unlisted"):
            if (rate := getattr(self, name)) is not None:
                self._set(**{name: float(numbers(rate, f"{name} rate"))})
        self._set(choices={self.question(q): c.checked(q, candidates) for q, c in self.choices.items()})
        if self.choices:
            link, leak = self.link.copy(), self.leak.copy()
            for question, choice in self.choices.items():
                m = self.question_index(question)
                link[:, m], leak[m] = choice.link[:, 1:].sum(axis=1).clip(0, 1), min(choice.leak[1:].sum(), 1)
            link.flags.writeable = leak.flags.writeable = False
            self._set(link=link, leak=leak)
        self._set(
            requires={
                self.question(question): tuple((self.question(q), self.answer(q, a)) for q, a in conditions)
                for question, conditions in self.requires.items()
                if conditions
            }
        )
        try:
            graphlib.TopologicalSorter({q: dict(after) for q, after in self.requires.items()}).prepare()
        except graphlib.CycleError as error:
            raise InputError(f"These questions wait on each other: {error.args[1]}.") from error

    def _set(self, **fields: Any) -> None:
        vars(self).update(fields)

    def candidate(self, name: Hashable) -> Any:
        """A candidate as the network spells it: "7" may be 7."""
        return self.candidates[[self.candidate_index(name)]].tolist()[0]

    def question(self, name: Hashable) -> Any:
        """A question as the network spells it."""
        return self.questions[[self.question_index(name)]].tolist()[0]

    def replace(self, **fields: Any) -> Self:
        """A copy with some fields changed: `net.replace(leak=0.01)`."""
        return dataclasses.replace(self, **fields)

    @cached_property
    def candidate_index(self) -> Positions:
        """`candidate_index(name)` is its row. An unknown name is an error that gives the nearest."""
        return Positions(self.candidates, "candidate")

    @cached_property
    def question_index(self) -> Positions:
        """`question_index(name)` is its column. An unknown name is an error that gives the nearest."""
        return Positions(self.questions, "question")

    @cached_property
    def _choice_at(self) -> dict[int, Choice]:
        return {self.question_index(question): choice for question, choice in self.choices.items()}

    @cached_property
    def all_options(self) -> list[tuple[Hashable, ...]]:
        return [self.options(question) for question in self.questions.tolist()]

    @cached_property
    def sizes(self) -> Ints:
        """By question: its number of options."""
        return np.array([len(options) for options in self.all_options])

    def choice(self, question: Hashable) -> Choice:
        """Any question as a choice; a yes-or-no question has the options (False, True)."""
        m = self.question_index(question)
        if m in self._choice_at:
            return self._choice_at[m]
        link, leak = self.link[:, m], self.leak[m]
        return Choice(YES_OR_NO, np.column_stack([1 - link, link]), np.array([1 - leak, leak]))

    def options(self, question: Hashable) -> tuple[Hashable, ...]:
        choice = self._choice_at.get(self.question_index(question))
        return choice.options if choice else YES_OR_NO

    def answer_index(self, question: Hashable, answer: Any) -> int:
        """The position of an answer among `options(question)`, whatever its letter case."""
        choice, meaning = self._choice_at.get(self.question_index(question)), truth_value(answer)
        if choice is None:
            if meaning is None:
                raise InputError(f"The answer to {question!r} must be true or false, not {answer!r}.")
            return int(meaning)
        text = str(answer).strip().casefold()
        alike = [i for i, option in enumerate(choice.options) if str(option).strip().casefold() == text]
        if not alike and isinstance(answer, bool | np.bool_):  # Tables read "Yes" and "No" as booleans.
            alike = [i for i, option in enumerate(choice.options) if truth_value(option) is meaning]
        return alike[0] if len(alike) == 1 else Positions(choice.options, f"answer to {question!r}:")(answer)

    def answer(self, question: Hashable, answer: Any) -> Hashable:
        """An answer as the network spells it: "Yes" is True."""
        return self.options(question)[self.answer_index(question, answer)]

    def answer_table(self) -> Floats:
        """Candidates x questions x options: P(answer | that candidate alone), with the leak; 0 pads it."""
        table = np.zeros((*self.link.shape, self.sizes.max()))
        table[..., 0] = (1 - self.link) * (1 - self.leak)
        table[..., 1] = self.link + (1 - self.link) * self.leak
        for m, choice in self._choice_at.items():
            table[:, m, : len(choice.options)] = choice.given_one()
        return table

    def with_answer_table(self, table: Floats) -> Self:
        """The same candidates, questions and options, with this `answer_table` and no leak."""
        choices = {}
        for question, choice in self.choices.items():
            link = table[:, self.question_index(question), : len(choice.options)]
            choices[question] = Choice(choice.options, link, np.eye(len(choice.options))[0])
        return self.replace(link=table[..., 1], leak=0.0, choices=choices)

    @cached_property
    def unconditional(self) -> Mask:
        """By question: whether it follows no other."""
        return np.array([question not in self.requires for question in self.questions.tolist()])

    @cached_property
    def unlocks(self) -> dict[tuple[int, int], list[int]]:
        """`requires` turned round, by position: the questions to which a (question, answer) leads."""
        unlocks: dict[tuple[int, int], list[int]] = {}
        for question, conditions in self.requires.items():
            for earlier, answer in conditions:
                cause = self.question_index(earlier), self.answer_index(earlier, answer)
                unlocks.setdefault(cause, []).append(self.question_index(question))
        return unlocks

    def applies(self, question: Hashable, answers: Mapping[Hashable, Any]) -> bool:
        """Whether a question makes sense after these answers."""
        after = self.requires.get(self.question(question))
        return after is None or any(q in answers and self.answer(q, answers[q]) == a for q, a in after)

    @cached_property
    def groups(self) -> Ints:
        """By candidate: the first one that no question separates from it."""
        rows = np.hstack([self.link, *(choice.link for choice in self.choices.values())]) + 0.0  # -0 is 0
        first: dict[bytes, int] = {}
        return np.array([first.setdefault(row.tobytes(), k) for k, row in enumerate(rows)])

    def indistinguishable(self) -> list[tuple[Hashable, ...]]:
        """The groups of candidates that no question separates."""
        several = np.flatnonzero(np.bincount(self.groups) > 1)
        return [tuple(self.candidates[self.groups == first].tolist()) for first in several]
