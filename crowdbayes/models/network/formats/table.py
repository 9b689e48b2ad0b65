"""From a key, as a table or a file, to a network."""

from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.models.network.checks import numbers, unique_names
from crowdbayes.models.network.choice import Choice
from crowdbayes.models.network.network import Fields
from crowdbayes.tables.keys import Key, interpret, parse_key
from crowdbayes.tables.keys.groups import OneOf
from crowdbayes.tables.keys.layout import is_by_candidate

PRIOR, LEAK = 0.01, 0.001


def table_fields(table: Any, prior: Any, leak: Any, one_of: OneOf, **more: Any) -> Fields:
    """A prior of None is the key's own, if it has one."""
    key = read_table(table, one_of)
    if prior is not None and key.prior is not None:
        more.setdefault("notes", (*key.notes, "The `prior` argument replaces the key's own priors."))
    return key_fields(key, next(p for p in (prior, key.prior, PRIOR) if p is not None), leak, **more)


def read_table(table: Any, one_of: OneOf = False) -> Key:
    if isinstance(table, np.ndarray | list | dict):
        table = pd.DataFrame(table)
    if isinstance(table, pd.DataFrame) and is_by_candidate(table):
        return interpret(table, one_of, [])
    return parse_key(table, one_of=one_of)


def key_fields(key: Key, prior: Any, leak: Any = LEAK, **more: Any) -> Fields:
    link, choices = key.link, dict(more.pop("choices", {}))
    if added := [question for question in choices if question not in link]:
        link = link.reindex(columns=[*link.columns, *added], fill_value=0)
    if key.choices:
        questions = unique_names(link.columns, "question")
        leaks = dict(zip(questions, numbers(leak, "leak", questions).tolist(), strict=True))
        for question, shares in key.choices.items():
            choices.setdefault(question, Choice.from_table(shares.reset_index(drop=True), leaks[question]))
    gates = {"link": link.to_numpy(), "prior": prior, "leak": leak, "choices": choices}
    return {"candidates": link.index, "questions": link.columns, **gates, "notes": key.notes, **more}
