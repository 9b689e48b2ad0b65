"""What votes on two items share."""

from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.tables.ids import Coded, Integers, Mask, compact
from crowdbayes.tables.votes import Votes


class Pairs(Votes):
    """Votes on a left and a right item."""

    items: pd.Index
    left: Integers
    right: Integers
    n_items: int

    def _columns(self) -> dict[str, Any]:
        return {
            "worker": self.workers[self.worker],
            "left": self.items[self.left],
            "right": self.items[self.right],
        }


def faults(left: Coded, right: Coded) -> dict[str, Mask]:
    """The rows that are not a pair."""
    return {
        "with an item missing": (left.codes < 0) | (right.codes < 0),
        "with an item compared with itself": left.codes == right.codes,
    }


def sides_where(keep: Mask, left: Coded, right: Coded) -> list[Coded]:
    """Only these pairs, and only the items in them."""
    if keep.all():
        return [left, right]
    return compact(Coded(left.codes[keep], left.ids), Coded(right.codes[keep], right.ids))


def times_shown(table: Pairs) -> Integers:
    """The number of votes on each item."""
    return np.bincount(table.left, None, table.n_items) + np.bincount(table.right, None, table.n_items)
