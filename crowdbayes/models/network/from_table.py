"""From a key, as a table or a file, to a network."""

from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.models.network.checks import numbers, unique_names
from crowdbayes.models.network.choice import Choice
from crowdbayes.models.network.noisy_or import NoisyOR, as_network
from crowdbayes.tables.keys import Key, interpret, parse_key
from crowdbayes.tables.keys.groups import OneOf
from crowdbayes.tables.keys.layout import is_by_candidate

PRIOR, LEAK = 0.01, 0.001


def from_table(
    table: Any, prior: Any = None, leak: Any = LEAK, one_of: OneOf = False, **more: Any
) -> NoisyOR:
    key = _read(table, one_of)
    if prior is not None and key.prior is not None:
        more.setdefault("notes", (*key.notes, "The `prior` argument replaces the key's own priors."))
    return _network(key, _either(prior, key.prior, PRIOR), leak, **more)


def as_key(key: Any) -> NoisyOR:
    """A network from itself, a pgmpy network, a key table or a file."""
    if isinstance(key, pd.DataFrame):
        read = _read(key, one_of=False)
        return _network(read, _either(read.prior, 1 / max(len(read.link), 1)), LEAK)
    return NoisyOR.load(key) if isinstance(key, str) or hasattr(key, "__fspath__") else as_network(key)


def _read(table: Any, one_of: OneOf) -> Key:
    if isinstance(table, np.ndarray | list | dict):
        table = pd.DataFrame(table)
    if isinstance(table, pd.DataFrame) and is_by_candidate(table):
        return interpret(table, one_of, [])
    return parse_key(table, one_of=one_of)


def _either(*priors: Any) -> Any:
    return next(prior for prior in priors if prior is not None)


def _network(key: Key, prior: Any, leak: Any, **more: Any) -> NoisyOR:
    link, choices = key.link, dict(more.pop("choices", {}))
    if added := [question for question in choices if question not in link]:
        link = link.reindex(columns=[*link.columns, *added], fill_value=0)
    if key.choices:
        questions = unique_names(link.columns, "question")
        leaks = dict(zip(questions, numbers(leak, "leak", questions).tolist(), strict=True))
        for question, shares in key.choices.items():
            choices.setdefault(question, Choice.from_table(shares.reset_index(drop=True), leaks[question]))
    more.setdefault("notes", key.notes)
    return NoisyOR(link.index, link.columns, link.to_numpy(), prior, leak, choices, **more)
