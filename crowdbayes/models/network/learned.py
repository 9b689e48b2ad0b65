"""What a learned network keeps beside its links."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Floats


@dataclass(frozen=True, eq=False, repr=False)
class LearnedPart:
    """A key's uncertainty and its crowd. An inquiry reads these in place of the links, their mean."""

    weights: Floats
    """Candidates and "none of these" x questions x traits: P(a new item has the trait). See `traits.py`."""
    overlap: float
    """Errors on different questions go together: n questions count as n ** (1 - overlap)."""
    repeat_value: float
    """The share of a repeated question's information that planners count on."""
    newcomer: tuple[float, float]
    """The rates of false yes and false no expected of a worker with no record."""
    records: Mapping[str, tuple[float, float, float]]
    """By worker: their rates of false yes and false no, and the number of responses behind them."""

    @property
    def workers(self) -> pd.DataFrame:
        """`false_yes`, `false_no` and `votes`, for each worker with enough responses to tell."""
        columns = ["false_yes", "false_no", "votes"]
        return pd.DataFrame(list(self.records.values()), pd.Index(self.records, name="worker"), columns)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "LearnedPart":
        try:
            weights, overlap = np.array(saved["weights"], dtype=float), float(saved["overlap"])
            repeat_value = float(saved["repeat_value"])
            false_yes, false_no = map(float, saved["newcomer"])
            records = {name: (float(a), float(b), float(n)) for name, (a, b, n) in saved["records"].items()}
            rates = [rate for record in records.values() for rate in record[:2]]
            shares = np.r_[weights.ravel(), overlap, repeat_value, false_yes, false_no, rates]
            sound = weights.ndim == 3 and ((shares >= 0) & (shares <= 1)).all()
        except (AttributeError, KeyError, TypeError, ValueError):
            sound = False
        if not sound or not np.allclose(weights.sum(axis=2), 1):
            raise InputError("The learned part of the network is damaged.")
        return cls(weights, overlap, repeat_value, (false_yes, false_no), records)

    def __repr__(self) -> str:
        return f"LearnedPart(overlap={self.overlap:.2f}, {len(self.records)} workers)"
