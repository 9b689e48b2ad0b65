"""Known answers, matched to a table's tasks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.tables.columns import SYNONYMS, as_frame, find, plain
from crowdbayes.tables.ids import Integers, encode, locate
from crowdbayes.tables.spelling import brief, count, listed

_TRUTH_NAMES = [
    *SYNONYMS["gold"],
    "truth",
    "groundtruth",
    "truelabel",
    "correct",
    "correctanswer",
    "expected",
]


def as_gold(source: Any) -> pd.Series:
    """Known answers by task, without the empty ones, from a Series, a mapping or a frame."""
    if isinstance(source, Mapping):
        source = pd.Series(list(source.values()), pd.Index(list(source), tupleize_cols=False), dtype=object)
    elif not isinstance(source, pd.Series):
        source = _from_frame(as_frame(source))
    return source[encode(source).codes >= 0].rename("gold")


def _from_frame(frame: pd.DataFrame) -> pd.Series:
    if frame.shape[1] == 1:
        return frame.iloc[:, 0]
    truth = [name for name in frame.columns if plain(name) in _TRUTH_NAMES]
    found = find(frame.columns, ["task", "label"], {"label": truth[0]} if truth else None)
    others = [name for name in frame.columns if name not in found.values()]
    absent = [role for role in ("task", "label") if role not in found]
    if absent and frame.shape[1] != 2:
        raise InputError(f"gold needs a task and a label column; it has {listed(frame.columns)}")
    found |= dict(zip(absent, others, strict=False))
    return frame[found["label"]].set_axis(pd.Index(frame[found["task"]]))


def gather(columns: dict[str, pd.Series], gold: Any) -> pd.Series | None:
    """The gold that was passed, or else that of a `gold` column beside the votes."""
    if gold is None and "gold" in columns:
        gold = columns["gold"].set_axis(pd.Index(columns["task"]))
    known = None if gold is None else as_gold(gold)
    return known if known is not None and len(known) else None


def match(notes: list[str], gold: pd.Series, tasks: pd.Index) -> tuple[Integers, pd.Series]:
    """The gold on these tasks, and the position of each one's task."""
    named = encode(pd.Series(gold.index.to_flat_index()))
    place = locate(named.ids, tasks)
    if not (place >= 0).any():
        raise InputError(
            f"the gold matches no task: it has {listed(named.ids[:3])}, and the votes have {listed(tasks[:3])}"
        )
    if unmatched := int((place < 0).sum()):
        notes.append(f"Ignored the gold of {count(unmatched, 'task')} with no votes.")
    task = named.mapped(place)
    return task[task >= 0], gold[task >= 0]


def by_task(tasks: pd.Index, task: Integers, answer: Any, unknown: float) -> Any:
    """One answer for each task. Two different answers for one task are an error."""
    known = np.full(len(tasks), unknown)
    known[task] = answer
    if (clash := (known[task] != answer) & ~np.isnan(answer)).any():
        raise InputError(
            f"the gold gives task {brief(tasks.tolist()[task[clash].min()])} two different answers"
        )
    return known
