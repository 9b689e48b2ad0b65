"""Any kind of vote as an answer to a question, so that two workers' answers can be compared."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crowdbayes.tables.ids import Floats, Integers, Mask

#: Whoever gives one answer this often gives it whatever the question.
ALWAYS = 0.95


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

    @classmethod
    def among_few(cls, worker: Integers, question: Integers, answer: Integers, gold: Any = -1) -> "Choices":
        """For answers that are rough as they stand."""
        gold, turned = (np.broadcast_to(x, len(worker)) for x in (gold, False))
        return cls(worker, question, answer, answer, gold, joint(question, answer), turned)

    @classmethod
    def on_a_scale(
        cls, worker: Integers, question: Integers, answer: Integers, value: Floats, gold: Any = np.nan
    ) -> "Choices":
        """For answers that are roughly high or low."""
        middle = np.median(value)
        middle += 1e-9 * (np.mean(value < middle) < np.mean(value > middle))
        exact = cls.among_few(worker, question, answer, np.where(np.isnan(gold), -1, gold >= middle))
        return exact._replace(rough=1 * (value >= middle))

    def take(self, rows: Any) -> "Choices":
        return Choices(*(column[rows] for column in self))


def joint(first: Any, *others: Integers) -> Integers:
    """A code for each distinct row of these columns of codes. They stay within a few times the rows."""
    for column in others:
        first = first.astype(np.int64) * (int(column.max(initial=0)) + 1) + column
    small = first.dtype.kind == "i" and first.max(initial=0) < 4 * len(first)
    return np.asarray(first if small else pd.factorize(first)[0])


def distinct_rows(*arrays: np.ndarray) -> Integers:
    """As `joint`, for any numbers and matrices. The codes do not depend on the order of the rows."""
    hashes = pd.util.hash_pandas_object(pd.DataFrame(np.column_stack(arrays), dtype=float), index=False)
    return np.asarray(pd.factorize(hashes, sort=True)[0])
