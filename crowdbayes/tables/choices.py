"""Any kind of vote as an answer to a question, so that two workers' answers can be compared."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crowdbayes.tables.ids import Integers, Mask


class Choices(NamedTuple):
    """One entry for each vote. Questions and answers are codes from 0."""

    worker: Integers
    question: Integers
    answer: Integers
    #: The answer on a scale so coarse that independent workers often agree on it.
    rough: Integers
    #: The right rough answer, or -1.
    gold: Integers
    #: The question and the answer together.
    cell: Integers
    #: Whether a preference's answer is 2 where the right item wins, and not the left.
    turned: Mask

    def take(self, rows: Any) -> "Choices":
        return Choices(*(column[rows] for column in self))


def choices(table: Any) -> Choices:
    unknown = np.broadcast_to(-1, len(table))
    if table.kind == "labels":
        return _choices(table.worker, table.task, table.label, table.label, table.checks[table.task])
    if table.kind == "ratings":
        middle, gold = np.median(table.value), table.gold[table.task]
        middle += 1e-9 * (np.mean(table.value < middle) < np.mean(table.value > middle))
        rough, gold = 1 * (table.value >= middle), np.where(np.isnan(gold), -1, gold >= middle)
        return _choices(table.worker, table.task, joint(table.value), rough, gold)
    if table.kind == "responses":
        return _choices(table.worker, joint(table.task, table.question), table.answer, table.answer, unknown)
    if table.kind == "similarities":
        answer = table.similar.astype(np.int64)
        return _choices(table.worker, joint(table.left, table.right), answer, answer, unknown)
    # A preference is for the item that wins more often, or for the other, on whichever side they stood.
    lead = table.lead
    swap = (lead[table.left] < lead[table.right]) | (
        (lead[table.left] == lead[table.right]) & (table.left > table.right)
    )
    answer = (2 * np.where(swap, 1 - table.left_won, table.left_won)).astype(np.int64)
    pair = np.minimum(table.left, table.right), np.maximum(table.left, table.right)
    question = joint(*pair, table.prompt + 1)
    # Where one worker sees a pair twice, its two orders are two questions.
    asked = joint(question, table.worker)
    twice = np.bincount(question, np.bincount(asked)[asked] > 1) > 0
    question = joint(question, twice[question] & (table.left > table.right))
    return _choices(table.worker, question, answer, answer, unknown)._replace(turned=swap)


def _choices(worker: Integers, question: Integers, answer: Integers, rough: Integers, gold: Any) -> Choices:
    return Choices(
        worker, question, answer, rough, gold, joint(question, answer), np.broadcast_to(False, len(worker))
    )


def joint(first: Any, *others: Integers) -> Integers:
    """A code for each distinct row of these columns of codes. They stay within a few times the rows."""
    for column in others:
        first = first.astype(np.int64) * (int(column.max(initial=0)) + 1) + column
    small = first.dtype.kind == "i" and first.max(initial=0) < 4 * len(first)
    return np.asarray(first if small else pd.factorize(first)[0])
