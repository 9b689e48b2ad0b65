"""Signs, in a finished table of a guessed kind, that its file meant something else."""

import re
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.models.labels.votes import Labels
from crowdbayes.models.ratings.votes import Ratings
from crowdbayes.reading.drafts import Draft
from crowdbayes.reading.guessing.facts import Facts
from crowdbayes.reading.layout import Unclear
from crowdbayes.reading.rows import among
from crowdbayes.reading.selectors import NOBODY
from crowdbayes.reading.unpacking import structure
from crowdbayes.tables.ids import text

_TAGS = "these are tags, which are not supported"


def refuse(draft: Draft, table: Labels | Ratings) -> None:
    frame, titles, as_it_is = draft.frame, draft.titles, draft.layout.but(kind=table.kind)
    if isinstance(table, Ratings) and (both := _codes_alike(frame.label.cat.categories)):
        reason = f"{titles['label']!r} has both {both[0]} and {both[1]}, which are two classes or one number"
        raise Unclear(reason, [draft.layout.but(kind="labels"), as_it_is])
    if isinstance(table, Labels) and not draft.platform and (several := _tags_in_cells(table.classes)):
        raise tags(draft, several)
    if len(table) >= 0.9 * len(frame):
        return
    if (among(frame.task, [""]) & ~among(frame.label, [""])).mean() > 0.5:
        reason = f"most votes have no {titles['task']!r}: fill it in, if empty means the same as above"
        raise Unclear(reason, [as_it_is])
    one_each = len(table) == table.n_tasks < 0.6 * len(frame) and table.n_workers > 1
    if one_each and not Facts(frame).fix(["task"], "label"):
        reason = f"{titles['worker']!r} never differs within a task, so it may not be the worker"
        raise Unclear(reason, [draft.layout.but(columns={"worker": NOBODY}), as_it_is])
    if isinstance(table, Labels) and _tags_in_rows(frame):
        reason = f"workers give an item several labels, a row each: {_TAGS}. As labels, one of each counts"
        raise Unclear(reason, [as_it_is])


def tags(draft: Draft, cell: Any) -> Unclear:
    reason = f"cells of {draft.titles['label']!r} hold several labels, as in {cell!r}: {_TAGS}"
    return Unclear(f"{reason}. As labels, each combination is a class", [draft.layout.but(kind="labels")])


def _codes_alike(values: pd.Index) -> list[str]:
    """Two spellings of one fraction, as 1.1 and 1.10 are in a code book."""
    spelled = set(text(values)) if len(values) < 100 else set()
    return next(
        (
            [cell[:-1], cell]
            for cell in sorted(spelled)
            if re.fullmatch(r"\d+\.[1-9]0", cell) and cell[:-1] in spelled
        ),
        [],
    )


def _tags_in_cells(classes: pd.Index) -> str | None:
    """A class that is really several, as "a#b" is where "b#a", or "a" and "b", are classes too."""
    said = text(classes[:2000]).tolist()
    if lists := [cell for cell in said if isinstance(found := structure(cell), list) and len(found) > 1]:
        return str(lists[0])
    for mark in "#|;,":
        split = {cell: [part.strip() for part in cell.split(mark)] for cell in said if mark in cell}
        split = {cell: parts for cell, parts in split.items() if not re.fullmatch(r"[-\d.,]+", cell)}
        first, later = (
            {part for parts in split.values() for part in parts[at]} for at in (slice(1), slice(1, None))
        )
        free = set(said) | (first & later)
        if 2 * sum(free.issuperset(parts) for parts in split.values()) > len(split):
            return str(next(iter(split)))
    return None


def _tags_in_rows(frame: pd.DataFrame) -> bool:
    """Whether workers often give an item several labels, and hardly ever one twice, as a second try would."""
    facts = Facts(frame)
    facts = Facts(frame[facts.coded("worker").codes >= 0])
    sizes = np.bincount(facts.key(["task", "worker"]))
    copies = len(facts) - facts.distinct(["task", "worker", "label"])
    return bool((sizes > 1).sum() >= max(5, 0.1 * len(sizes)) and copies <= 0.05 * (sizes - 1).sum())
