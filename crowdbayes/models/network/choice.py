"""Multiple-choice questions, by the noisy-MAX gate."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Floats, numbers, unique_names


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
        """Rows are the network's candidates, in its order, and columns are options.

        A single number for `leak` is shared equally by the options after the first.
        """
        n = table.shape[1]
        if isinstance(leak, int | float):
            leak = [1 - leak] + [leak / max(n - 1, 1)] * (n - 1)
        elif isinstance(leak, dict | pd.Series):
            leak = numbers(leak, "leak", unique_names(table.columns, "option"))
        return cls(tuple(table.columns), table.to_numpy(), np.asarray(leak))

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
        below = np.cumsum(self.link, axis=1) - self.link
        return np.asarray(self.link * np.cumsum(self.leak) + below * self.leak)
