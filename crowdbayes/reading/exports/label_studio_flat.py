"""Label Studio's flat exports: CSV, TSV and JSON-MIN."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading.exports.export import Export, as_text, cells, column, has, is_true, note_dropped
from crowdbayes.reading.exports.label_studio import UPLOAD, items, read_result, with_unticked
from crowdbayes.reading.exports.unmarked import note_unanimous, repeating, varying
from crowdbayes.reading.guessing import answers
from crowdbayes.reading.guessing.facts import Facts
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.selectors import EXPERT, ITEM, LOCAL, STAMP, own
from crowdbayes.reading.unpacking import structure
from crowdbayes.tables.spelling import YES, listed
from crowdbayes.tables.synonyms import plain, words

NAME = "Label Studio"
UNWANTED = {"wascancelled": sorted(YES)}
_BOOKKEEPING = words("id annotationid annotator createdat updatedat leadtime wascancelled groundtruth")
_NOT_CHOICES = {"x", "start", "points", "ranker", "text"}


def matches(frame: pd.DataFrame) -> bool:
    return has(frame, "annotation_id", "annotator", "id", "lead_time")


def parse(frame: pd.DataFrame, notes: list[str]) -> Export:
    if not has(frame, "ground_truth"):
        notes.append("This format does not mark ground truth or skipped work: for those, export as JSON.")
    task, worker = column(frame, "id"), column(frame, "annotator")
    free = [name for name in own(frame) if plain(name) not in _BOOKKEEPING and not _is_score(frame, name)]
    frame, stamp = _a_row_an_item(frame, task[0], free)
    kinds, dropped = dict[Hashable, str](), Counter[str]()
    said = pd.DataFrame({name: _answers(frame[name], kinds, dropped).array for name in free}, frame.index)
    note_dropped(dropped, notes)
    facts = Facts(frame)
    task += _hidden_by_id(facts, task, worker, [name for name in free if name not in kinds])
    asked, unsure = _asked(facts, task, [name for name in free if name not in task], kinds, notes)
    data = [name for name in free if name not in asked]
    uploads = [name for name in data if as_text(frame[name]).astype(str).str.match(UPLOAD).mean() > 0.5]
    item = items(frame[uploads or data], frame[task[0]], frame[worker[0]])
    marks = {
        EXPERT: is_true(cells(frame, "ground_truth")),
        LOCAL: cells(frame, "annotator").astype(str).str.isdigit(),
    }
    frame = frame.assign(**marks, **{STAMP: stamp, ITEM: item}, **dict(with_unticked(said[asked]).items()))
    roles = {"task": ITEM if uploads else task, "worker": worker, "label": asked, "details": data}
    return Export(frame, Layout(roles), kinds=kinds, unsure=unsure)


def _is_score(frame: pd.DataFrame, name: Hashable) -> bool:
    """The paid edition adds a column of this name, and a project may have a control called the same."""
    facts = Facts(frame)
    return (
        plain(name) == "agreement"
        and facts.fix(column(frame, "id"), name)
        and facts.numbers(name) is not None
    )


def _a_row_an_item(
    frame: pd.DataFrame, task: Hashable, free: list[Hashable]
) -> tuple[pd.DataFrame, pd.Series]:
    """A task of several pictures has a list of them, and a list as long of each one's answer."""
    stamp = cells(frame, "annotation_id").astype(str) + " " + cells(frame, "created_at").astype(str)
    tops = {name: structure(frame[name].iloc[0]) for name in free}
    listing = [
        name for name, top in tops.items() if isinstance(top, list) and top and isinstance(top[0], str)
    ]
    if len(listing) < 2:
        return frame, stamp
    lists = {name: [structure(cell) or [cell] for cell in frame[name]] for name in listing}
    first, *others = ([len(cell) for cell in column] for column in lists.values())
    if any(lengths != first for lengths in others):
        raise InputError(
            f"this format does not say which entries of {listed(listing)} go together: export as JSON"
        )
    rows = np.repeat(np.arange(len(frame)), first)
    part = ["/" + str(index) for length in first for index in range(length)]
    spread = {str(name): [str(one) for cell in column for one in cell] for name, column in lists.items()}
    frame = frame.iloc[rows].assign(
        **spread, **{str(task): as_text(frame[task]).to_numpy(object)[rows] + part}
    )
    return frame, stamp.iloc[rows] + part


def _answers(column: pd.Series, kinds: dict[Hashable, str], dropped: Counter[str]) -> pd.Series:
    """One choice is written as its text, and any other result as its JSON. Data may be any text at all."""

    def answer(cell: Any) -> Any:
        value = structure(cell)
        first = value[0] if isinstance(value, list) and value else value
        if found := read_result(first):
            kinds[column.name] = found[0]
            return found[1]
        if (
            isinstance(first, dict)
            and first.keys() & _NOT_CHOICES
            and (first is not value or len(first) == 1)
        ):
            kinds.setdefault(column.name, "")
            dropped["region, span, ranking or text result"] += len(value) if isinstance(value, list) else 1
            return ""
        return cell if isinstance(cell, str) else str(cell)

    return pd.Series(list(map(answer, as_text(column).tolist())))


def _hidden_by_id(
    facts: Facts, task: list[Hashable], worker: list[Hashable], free: list[Hashable]
) -> list[Hashable]:
    """A data field called `id` takes the place of the task's in CSV, and several tasks may share it."""
    if facts.identify([*task, *worker]):
        return []
    apart = [name for name in free if facts.identify([*task, name, *worker]) and facts.fix([name], task[0])]
    return sorted(apart, key=lambda name: facts.distinct([name]))[:1]


def _asked(
    facts: Facts, task: list[Hashable], free: list[Hashable], kinds: dict[Hashable, str], notes: list[str]
) -> tuple[list[Hashable], bool]:
    """The columns that are answers, and whether that is only a guess."""
    known = {*kinds, *varying(facts, task, free)}
    at_id, at_annotator = (facts.names.index(column(facts.frame, name)[0]) for name in ("id", "annotator"))
    if in_order := at_id < at_annotator:  # JSON-MIN writes the data, the id, and then the answers
        later = [name for name in free if facts.names.index(name) > at_id]
        known |= {name for name in later if not answers.is_free_text(facts, task, name)}
    if asked := [name for name in free if name in known]:
        if not in_order:
            note_unanimous(facts, task, [name for name in free if name not in known], notes)
        if typed := [name for name in asked if name not in kinds and _is_each_tasks_own(facts, task, name)]:
            notes.append(f"This format does not say whether {listed(typed)} was chosen or typed: JSON does.")
        return asked, False
    # A control that is named like a field takes its place, and may differ only between tasks.
    asked = [
        name for name in repeating(facts, task, free) if not in_order or plain(name) in ("label", "answer")
    ]
    asked = asked or [name for name in free if facts.identify(task) and not in_order]
    asked = [name for name in asked if not as_text(facts.frame[name]).astype(str).str.match(UPLOAD).any()]
    if not asked:
        raise InputError(
            f"the export holds no answers: {listed(free)} is the same for all of a task's annotators"
        )
    return asked, True


def _is_each_tasks_own(facts: Facts, task: list[Hashable], name: Hashable) -> bool:
    return facts.distinct([name]) >= max(10, 0.8 * facts.distinct([*task, name]))
