"""Workers with no id: the names that they are given, and how those names are known again."""

import numpy as np
import pandas as pd

from crowdbayes.tables.ids import Coded, Integers, Mask
from crowdbayes.tables.spelling import count

POOLED = "anonymous"


def name_anonymous(notes: list[str], worker: Integers, workers: pd.Index) -> Coded:
    """Give each vote with no worker id a worker of its own, after the named ones."""
    anonymous = np.flatnonzero(worker < 0)
    if not len(anonymous):
        return Coded(worker, workers)
    notes.append(f"Counted {count(len(anonymous), 'vote')} with no worker id as one anonymous worker each.")
    prefix = f"{POOLED}-"
    while workers.astype(str).str.startswith(prefix).any():
        prefix += "-"
    worker[anonymous] = len(workers) + np.arange(len(anonymous))
    return Coded(worker, workers.append(prefix + pd.RangeIndex(1, len(anonymous) + 1).astype(str)))


def are_anonymous(workers: pd.Index) -> Mask:
    """Told by name, so that it still holds once a table has been through its frame or a file."""
    if workers.dtype.kind in "biuf":
        return np.zeros(len(workers), bool)
    return np.asarray(workers.astype(str).str.fullmatch(rf"{POOLED}(-+\d+)?"), bool)
