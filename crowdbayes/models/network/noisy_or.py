"""The declaration of a noisy-OR network."""

import dataclasses
import graphlib
import os
import sys
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.models.network import display
from crowdbayes.models.network.checks import Floats, Positions, check_size, numbers, truth_value, unique_names
from crowdbayes.models.network.choice import Choice

if TYPE_CHECKING:
    from crowdbayes.models.network.learned import Learned


@dataclass(frozen=True, eq=False, repr=False)
class NoisyOR:
    """Candidates cause answers to questions, through noisy-OR gates (the NO2 model of Pan et al. 2026).

    P(no to question m | true candidates C) = (1 - leak[m]) prod_{k in C} (1 - link[k, m])

    >>> key = pd.DataFrame({"spots": [0.9, 0.0], "mane": [0.0, 0.5]}, index=["leopard", "lion"])
    >>> NoisyOR.from_table(key, prior=0.5).link.shape
    (2, 2)
    """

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
    learned: "Learned | None" = None
    """What a learned key keeps of its uncertainty and its crowd. None: the links are all that is known."""
    independent: bool = False
    """Whether any number of candidates may be true at once, as in a pgmpy network. Otherwise one is."""
    notes: tuple[str, ...] = ()
    """What was assumed or left out in reading the key. They print with the network, and are not saved."""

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
        self._set(choices={self._name(q): c.checked(q, candidates) for q, c in self.choices.items()})
        if self.choices:
            link, leak = self.link.copy(), self.leak.copy()
            for question, choice in self.choices.items():
                m = self.question_index(question)
                link[:, m], leak[m] = choice.link[:, 1:].sum(axis=1).clip(0, 1), min(choice.leak[1:].sum(), 1)
            link.flags.writeable = leak.flags.writeable = False
            self._set(link=link, leak=leak)
        self._set(
            requires={
                self._name(question): tuple((self._name(q), self.answer(q, a)) for q, a in conditions)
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

    def _name(self, question: Hashable) -> Any:
        return self.questions[[self.question_index(question)]].tolist()[0]

    @classmethod
    def from_table(
        cls, table: Any, prior: Any = None, leak: Any = 0.001, *, one_of: Any = False, **more: Any
    ) -> "NoisyOR":
        """Rows are candidates, columns are questions, and a cell is P(yes | only that candidate).

        A cell may also be yes, no, `?`, a word such as "sometimes", or a category; `notes` says what was
        assumed. `prior` and `leak` are each one number, or values in order, or a Series or dict by name; by
        default the prior is the table's `prior` column, or 0.01. `one_of` joins columns of which an item
        shows one: True for all named like "colour: brown", a list of names such as "colour", or a dict of
        each question's columns. `more` sets the other fields; a question in `choices` needs no column.
        """
        from crowdbayes.models.network.from_table import from_table

        return from_table(table, prior, leak, one_of, **more)

    @classmethod
    def from_graph(
        cls, graph: Any, prior: Any = 0.01, leak: Any = 0.001, link: str | float | None = None
    ) -> "NoisyOR":
        """From a networkx DiGraph with edges candidate -> question.

        Nodes may carry "prior" or "leak". `link` is a number for every edge or the name of an edge
        attribute: by default "link" or "weight", and 1 where edges carry nothing.
        """
        from crowdbayes.models.network.from_graph import from_graph

        return from_graph(graph, prior, leak, link)

    @classmethod
    def from_pgmpy(cls, model: Any) -> "NoisyOR":
        """From a pgmpy DiscreteBayesianNetwork: roots are candidates, and leaves are noisy-OR questions."""
        from crowdbayes.models.network.from_pgmpy import from_pgmpy

        return from_pgmpy(model)

    @classmethod
    def from_text(cls, text: str | bytes) -> "NoisyOR":
        """Undo `to_text`."""
        from crowdbayes.models.network.text import from_text

        return from_text(text)

    @classmethod
    def load(cls, path: str | os.PathLike[str], **fields: Any) -> "NoisyOR":
        """Read a saved network, an XMLBIF file or a key table. `fields`, such as `leak`, override it."""
        from crowdbayes.models.network.files import load

        return load(path, **fields)

    @classmethod
    def learn(cls, responses: Any, truth: Any = None, **options: Any) -> "NoisyOR":
        """Fit links, leaks and priors to past responses; `truth` maps some or all tasks to candidates."""
        from crowdbayes.inference.learning.network import learn

        return learn(responses, truth, **options)

    def to_table(self) -> pd.DataFrame:
        """The links, as `from_table` takes them."""
        return pd.DataFrame(self.link, self.candidates, self.questions, copy=True)

    def to_pgmpy(self, fan_in: int = 6) -> Any:
        """A pgmpy network with the same distribution, and at most `fan_in` parents on any node."""
        from crowdbayes.models.network.to_pgmpy import to_pgmpy

        return to_pgmpy(self, fan_in)

    def to_text(self) -> str:
        """The whole network as versioned JSON."""
        from crowdbayes.models.network.text import to_text

        return to_text(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_text`, or XMLBIF if the name ends in .xml or .xmlbif. The write is atomic."""
        from crowdbayes.models.network.files import save

        save(self, path)

    def replace(self, **fields: Any) -> "NoisyOR":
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

    def choice(self, question: Hashable) -> Choice:
        """Any question as a choice; a yes-or-no question has the options (False, True)."""
        m = self.question_index(question)
        if m in self._choice_at:
            return self._choice_at[m]
        link, leak = self.link[:, m], self.leak[m]
        return Choice((False, True), np.column_stack([1 - link, link]), np.array([1 - leak, leak]))

    def options(self, question: Hashable) -> tuple[Hashable, ...]:
        choice = self._choice_at.get(self.question_index(question))
        return choice.options if choice else (False, True)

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
        width = max((len(choice.options) for choice in self.choices.values()), default=2)
        table = np.zeros((*self.link.shape, width))
        table[..., 0] = (1 - self.link) * (1 - self.leak)
        table[..., 1] = self.link + (1 - self.link) * self.leak
        for m, choice in self._choice_at.items():
            table[:, m, : len(choice.options)] = choice.given_one()
        return table

    def with_answer_table(self, table: Floats) -> "NoisyOR":
        """The same candidates, questions and options, with this `answer_table` and no leak."""
        choices = {}
        for question, choice in self.choices.items():
            link = table[:, self.question_index(question), : len(choice.options)]
            choices[question] = Choice(choice.options, link, np.eye(len(choice.options))[0])
        return self.replace(link=table[..., 1], leak=0.0, choices=choices)

    def applies(self, question: Hashable, answers: Mapping[Hashable, Any]) -> bool:
        """Whether a question makes sense after these answers."""
        after = self.requires.get(self._name(question))
        return after is None or any(q in answers and self.answer(q, answers[q]) == a for q, a in after)

    def indistinguishable(self) -> list[tuple[Hashable, ...]]:
        """The groups of candidates that no question separates."""
        rows = np.hstack([self.link, *(choice.link for choice in self.choices.values())]) + 0.0  # -0 is 0
        groups: dict[bytes, list[Hashable]] = {}
        for name, row in zip(self.candidates.tolist(), rows, strict=True):
            groups.setdefault(row.tobytes(), []).append(name)
        return [tuple(group) for group in groups.values() if len(group) > 1]

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)


def as_network(network: Any) -> NoisyOR:
    """A `NoisyOR` as it is, or a pgmpy network converted."""
    if isinstance(network, NoisyOR):
        return network
    models = sys.modules.get("pgmpy.models")
    if models and isinstance(network, models.DiscreteBayesianNetwork):
        return NoisyOR.from_pgmpy(network)
    raise InputError(f"A network is a NoisyOR or a pgmpy network, not a {type(network).__name__}.")
