"""Known answers, matched to a table's tasks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.tables.columns import find
from crowdbayes.tables.files import is_file, read_frame
from crowdbayes.tables.ids import Integers, encode, locate
from crowdbayes.tables.spelling import brief, count, listed
from crowdbayes.tables.synonyms import SYNONYMS, TRUTH_NAMES, plain


def as_gold(source: Any, tasks: pd.Index | None = None) -> pd.Series:
    """Known answers by task, without the empty ones, from a Series, a mapping, a frame or a file."""
    if isinstance(source, Mapping):
        source = pd.Series(list(source.values()), pd.Index(list(source), tupleize_cols=False), dtype=object)
    elif not isinstance(source, pd.Series):
        from_file, source = is_file(source), _from_frame(read_frame(source), tasks)
        if from_file and not len(encode(source).ids):
            raise InputError("the gold file has no answers")
    return source[encode(source).codes >= 0].rename("gold")


def _from_frame(frame: pd.DataFrame, tasks: pd.Index | None) -> pd.Series:
    if frame.shape[1] == 1 and not isinstance(frame.index, pd.RangeIndex):
        return frame.iloc[:, 0]
    truth = [name for name in frame.columns if plain(name) in (*SYNONYMS["gold"], *TRUTH_NAMES)]
    found = find(frame.columns, ["task", "label"], {"label": truth[0]} if truth else None)
    if len(found) == 2:
        return frame[found["label"]].set_axis(pd.Index(frame[found["task"]]))
    if frame.shape[1] != 2:
        raise InputError(f"gold needs a task and a label column; it has {listed(frame.columns)}")
    if frame.columns[0] == found.get("label") or frame.columns[1] == found.get("task"):
        frame = frame.iloc[:, ::-1]
    gold = frame.iloc[:, 1].set_axis(pd.Index(frame.iloc[:, 0]))
    if tasks is not None and isinstance(frame.columns[1], str) and locate(frame.columns[:1], tasks)[0] >= 0:
        gold = pd.concat([pd.Series(frame.columns[1:], frame.columns[:1]), gold])  # the file has no header
    return gold


def gather(columns: dict[str, pd.Series], gold: Any, tasks: pd.Index) -> pd.Series | None:
    """The gold that was passed, and for other tasks that of a `gold` column beside the votes."""
    known = None if gold is None else as_gold(gold, tasks)
    if "gold" in columns:
        filled = encode(columns["gold"]).codes >= 0
        beside = columns["gold"][filled].set_axis(pd.Index(columns["task"][filled]))
        if known is None:
            known = beside
        elif len(known):
            match([], known, tasks)
            known = pd.concat([known, beside[locate(beside.index, known.index) < 0]])
    return known if known is not None and len(known) else None


def match(notes: list[str], gold: pd.Series, tasks: pd.Index) -> tuple[Integers, pd.Series]:
    """The gold on these tasks, and the position of each one's task."""
    named = encode(pd.Series(gold.index.to_flat_index()))
    place = locate(named.ids, tasks)
    if not (place >= 0).any():
        raise InputError(
            f"the gold matches no task: it has {listed(named.ids[:3])}; the votes have {listed(tasks[:3])}"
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
