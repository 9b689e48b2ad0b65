"""What a new campaign is given: its items, and what is known of its workers."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.collection.record.names import as_id
from crowdbayes.errors import InputError
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.tables.columns import find
from crowdbayes.tables.files import blame, is_file, read_frame
from crowdbayes.tables.synonyms import plain

ROUND_COLUMNS = ["ticket", "task", "question", "options", "worker", "answer"]
TYPICAL_ERROR = 0.2
MOST_HEAD_START = 30
"""A record from another task counts as at most this many responses, so that this one can soon overrule it."""
ONE_CAUSE = (
    "This network's causes are independent, but a campaign finds at most one candidate for each item, and "
    '"none of these" means no cause. An Inquiry finds several.'
)


class ExclusiveCauses(UserWarning):
    """A campaign takes a network's independent causes as exclusive."""


def item_rows(items: Any) -> list[tuple[int | str, str | None]]:
    """Each item's id, and as JSON any other columns of its table, such as the address of its picture."""
    if not (is_file(items) or hasattr(items, "columns")):
        if not isinstance(items, Iterable):
            raise InputError(f"items is a list of ids, a table or a file, such as range(100); got {items!r}")
        return [(as_id(item, "item"), None) for item in items]
    with blame(items):
        frame = read_frame(items)
        if frame.empty:
            raise InputError("The table of items is empty.")
        column = find(frame.columns, ["task"]).get("task", frame.columns[0])
        rest = frame.drop(columns=column).fillna("").astype(str)
        rest.columns = [
            f"item {name}" if plain(name) in ROUND_COLUMNS else str(name) for name in rest.columns
        ]
        details: list[Any] = [json.dumps(row) for row in rest.to_dict("records")] or [None] * len(frame)
        return [(as_id(item, "item"), more) for item, more in zip(frame[column], details, strict=True)]


def head_starts(net: NoisyOR, workers: Any) -> dict[str, list[list[float]]]:
    """By worker, counts of (wrong, right) where the answer is no, then yes, that stand for their record.

    The record is a learned network's, or `fit.workers`: there ability scales the log odds of being right.
    """
    records = dict(net.learned.records) if net.learned else {}
    if workers is not None:
        with blame(workers):
            frame = read_frame(workers) if is_file(workers) else pd.DataFrame(workers)
            frame = frame.set_index("worker") if "worker" in frame else frame
            if "ability" not in frame:
                raise InputError("workers needs an `ability` column, as in `fit.workers` or workers.csv.")
            known = frame.reindex(columns=["ability", "votes"]).apply(pd.to_numeric, errors="coerce")
        usual = np.mean(net.learned.newcomer) if net.learned else TYPICAL_ERROR
        for worker, ability, votes in known.dropna(subset="ability").fillna(MOST_HEAD_START).itertuples():
            error = float(1 / (1 + ((1 - usual) / usual) ** np.clip(ability, -3, 3)))
            records[str(as_id(worker, "worker"))] = error, error, max(float(votes), 0)
    return {
        worker: [
            [rate * min(votes, MOST_HEAD_START) / 2, (1 - rate) * min(votes, MOST_HEAD_START) / 2]
            for rate in rates
        ]
        for worker, (*rates, votes) in records.items()
    }
