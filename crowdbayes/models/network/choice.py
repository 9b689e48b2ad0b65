"""Multiple-choice questions, by the noisy-MAX gate."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Floats, numbers, unique_names

YES_OR_NO = (False, True)


@dataclass(frozen=True, eq=False)
class Choice:
    """A question with ordered options. Each true candidate and the leak draw one, and the last drawn in that
    order is the answer: P(answer <= a | C) = P(leak <= a) prod_{k in C} P(answer <= a | only k).

    A yes-or-no question is the case of two options, (False, True).
    """

    options: tuple[Hashable, ...]
    link: Floats
    """Candidates x options: P(option | only that candidate). Each row sums to 1."""
    leak: Floats
    """By option: P(option | no candidate). It sums to 1."""

    @classmethod
    def from_table(cls, table: pd.DataFrame, leak: Any = 0.0) -> "Choice":
        """Rows are candidates, by name or else in the network's order, and columns are options.

        A single number for `leak` is shared equally by the options after the first.
        """
        n = table.shape[1]
        if isinstance(leak, int | float):
            leak = [1 - leak] + [leak / max(n - 1, 1)] * (n - 1)
        elif isinstance(leak, dict | pd.Series):
            leak = numbers(leak, "leak", unique_names(table.columns, "option"))
        unnamed = table.index.equals(pd.RangeIndex(len(table)))
        return cls(tuple(table.columns), table.to_numpy() if unnamed else table, np.asarray(leak))

    def checked(self, question: Hashable, candidates: pd.Index) -> "Choice":
        options = unique_names(self.options, "option")
        if len(options) < 2:
            raise InputError(f"The question {question!r} needs at least two options.")
        link = numbers(self.link, f"link to {question!r}", candidates, options)
        leak = numbers(self.leak, f"leak to {question!r}", options)
        totals = np.append(link.sum(axis=1), leak.sum())
        if (off := np.abs(totals - 1) > 1e-6).any():
            who = [*map(repr, candidates), "the leak"][off.argmax()]
            raise InputError(f"The options of {question!r} sum to {totals[off][0]:.6g} for {who}, not to 1.")
        return Choice(tuple(options), link, leak)

    def given_one(self) -> Floats:
        """Candidates x options: P(answer | that candidate alone is true), with the leak."""
        return last_drawn([self.link, self.leak[None]])[:, 0]


def last_drawn(draws: Sequence[Floats]) -> Floats:
    """The noisy-MAX gate. Each input is states x options; the result has an axis for each, then options."""
    result = draws[0]
    for draw in draws[1:]:
        result = result[..., None, :]
        result = result * draw.cumsum(axis=-1) + _before(result) * draw
    return result


def _before(chances: Floats) -> Floats:
    """P(an earlier option), with no subtraction to spoil small values."""
    return np.concatenate([np.zeros_like(chances[..., :1]), chances[..., :-1].cumsum(axis=-1)], axis=-1)
