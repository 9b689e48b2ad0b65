"""From a user's responses, gold and rough key to arrays over one network."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Ints
from crowdbayes.models.network.choice import YES_OR_NO, Choice
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.network.traits import NONE_OF_THESE
from crowdbayes.models.responses.votes import Responses
from crowdbayes.tables.files import read_frame
from crowdbayes.tables.gold import as_gold, by_task, match
from crowdbayes.tables.ids import encode, locate


def as_responses(source: Any) -> Responses:
    return source if isinstance(source, Responses) else Responses(read_frame(source))


def known_candidates(responses: Responses, gold: Any, listed: pd.Index) -> tuple[pd.Index, Ints]:
    """The candidates, `listed` first, and each task's place among them: past the end for "none of these",
    and -1 where it is not known."""
    if gold is None or (gold := as_gold(gold)).empty:
        return listed, np.full(responses.n_tasks, -1)
    task, gold = match([], gold, responses.tasks)
    named = encode(gold)
    new = named.ids[(locate(named.ids, listed) < 0) & (named.ids != NONE_OF_THESE)]
    candidates = pd.Index([*listed, *new], tupleize_cols=False)
    place = locate(named.ids, pd.Index([*candidates, NONE_OF_THESE], tupleize_cols=False))
    return candidates, by_task(responses.tasks, task, named.mapped(place), -1).astype(np.int64)


def outline(responses: Responses, candidates: pd.Index, key: NoisyOR | None) -> NoisyOR:
    """A network with the right names and options: those of the key first."""
    options: dict[Hashable, tuple[Hashable, ...]] = {}
    if key is not None:
        options = {question: key.options(question) for question in key.questions}
    new = locate(responses.questions, pd.Index(list(options), tupleize_cols=False)) < 0
    if key is not None and new.all():
        raise InputError(f"The key has none of the responses' questions, such as {responses.questions[0]!r}.")
    questions, answers = responses.questions.tolist(), responses.answers.tolist()
    for m, given in pd.Series(responses.answer).groupby(responses.question).unique().items():
        if new[m]:
            seen = tuple(answers[a] for a in sorted(given))
            # A question that only ever got one option still needs a second.
            options[questions[m]] = YES_OR_NO if given.max() < 2 else (*seen, "other")[: max(len(seen), 2)]
    choices = {
        question: Choice(names, np.eye(len(names))[[0] * len(candidates)], np.eye(len(names))[0])
        for question, names in options.items()
        if names != YES_OR_NO or (key is not None and question in key.choices)
    }
    requires = {} if key is None else key.requires
    net = NoisyOR(candidates, pd.Index(list(options), tupleize_cols=False), 0.0, 1.0, 0.0, choices, requires)  # type: ignore[arg-type]
    return net if key is None else net.replace(notes=key.notes)


def as_codes(responses: Responses, net: NoisyOR) -> tuple[Ints, Ints]:
    """Each response's question and answer, as the network numbers them."""
    questions, answers = responses.questions.tolist(), responses.answers.tolist()
    question = np.array([net.question_index(name) for name in questions])[responses.question]
    pair, pairs = pd.factorize(responses.question.astype(np.int64) * len(answers) + responses.answer)
    answer = np.array(
        [net.answer_index(questions[p // len(answers)], answers[p % len(answers)]) for p in pairs]
    )
    return question, answer[pair]
