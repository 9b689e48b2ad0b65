"""Which items to label next, and when to stop."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.models.labels.result import LabelsFit
from crowdbayes.tables.ids import locate


@dataclass(frozen=True)
class ItemPlanner:
    """Asks for one more vote where it should mend the most errors.

        gain = (1 - confidence) / (2 * votes)

    That takes doubling a task's votes to halve its chance of being wrong, so a task that stays in doubt
    after many votes gives way to others. A task is finished when its gain falls below `min_gain`, the errors
    that a vote must mend to be worth its price. Every task gets `min_votes`, and none more than `max_votes`.

        batch = cb.planners.ItemPlanner().next(fit, 100)   # empty when it is time to stop
    """

    min_gain: float = 0.008
    min_votes: int = 2
    max_votes: int | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.min_gain < 1:
            raise InputError(f"min_gain is errors mended by a vote, between 0 and 1, not {self.min_gain}")
        if self.max_votes is not None and self.max_votes < self.min_votes:
            raise InputError(f"max_votes ({self.max_votes}) is below min_votes ({self.min_votes})")

    def next(self, fit: LabelsFit, n: int | None = None, exclude: Iterable[Any] = ()) -> pd.DataFrame:
        """Up to `n` unfinished tasks, best first, with label, confidence, votes and gain."""
        if not isinstance(fit, LabelsFit):
            raise InputError(f"ItemPlanner takes the fit of one table of labels, not a {type(fit).__name__}")
        if n is not None and n < 0:
            raise InputError(f"cannot choose {n} tasks")
        items = fit.items
        votes = items["votes"].to_numpy()
        gain = (1 - items["confidence"].to_numpy()) / (2 * np.maximum(votes, 1))
        short = votes < self.min_votes
        wanted = (short | (gain >= self.min_gain)) & (votes < (self.max_votes or np.inf))
        wanted &= ~items["gold"].to_numpy()
        if excluded := list(exclude):
            place = locate(pd.Index(excluded), items.index)
            wanted[place[place >= 0]] = False
        rows = np.flatnonzero(wanted)
        rows = rows[np.argsort(-(gain + short)[rows], kind="stable")[:n]]
        return items.iloc[rows][["label", "confidence", "votes"]].assign(gain=gain[rows])

    def done(self, fit: LabelsFit, exclude: Iterable[Any] = ()) -> bool:
        """Whether no task is worth another vote."""
        return bool(self.next(fit, 1, exclude).empty)
