"""Which columns are answers, in a table with a row for each vote."""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np
import pandas as pd

from crowdbayes.reading.guessing import names
from crowdbayes.reading.guessing.facts import NEARLY_ALL, SOME_AGREEMENT, Facts, Names, agreement
from crowdbayes.reading.reshaping import is_ticked
from crowdbayes.tables.spelling import NO, YES, fold


def varying(facts: Facts, task: Names, worker: Names, free: Names, named: Names) -> list[Hashable]:
    """The columns that could be answers: they differ within a task, and are no remark or time.

    One named like "correct" is an answer only if it does not follow from a `named` one.
    """
    free = [name for name in free if not names.is_circumstance(name) and not facts.is_time(name)]
    free = [name for name in free if not (names.is_id(name) and facts.identify([name]))]
    free = [name for name in free if not facts.fix([*task, *named] if names.is_derived(name) else task, name)]
    return [n for n in free if not facts.is_about_workers(worker, n) and not is_free_text(facts, task, n)]


def is_free_text(facts: Facts, task: Names, name: Hashable) -> bool:
    """Whether it is named like a remark, or nearly every answer is new."""
    if names.noun(name) in names.REMARKS or str(name).casefold().rstrip("s0123456789") in names.REMARKS:
        return True
    cells = facts.coded(name)
    filled = cells.codes >= 0
    new = filled.sum() >= 10 and len(cells.ids) > 0.8 * filled.sum()
    return (
        new and facts.numbers(name) is None and agreement(facts.key(task)[filled], cells.codes[filled]) < 0.5
    )


def agreeing(facts: Facts, task: Names, candidates: Names) -> list[Hashable]:
    """Those on which workers agree, without any that only spells another differently."""
    kept: list[Hashable] = []
    for name in candidates:
        copies = (facts.distinct([name]) == facts.distinct([one]) and facts.fix([one], name) for one in kept)
        if facts.agreement(task, name) > SOME_AGREEMENT / 2 and not any(copies):
            kept.append(name)
    return kept


def one_hot(facts: Facts, free: Names) -> list[Hashable]:
    """Columns of ticks of which each row has one, and so are one question's classes."""
    boxes = [name for name in free if not facts.is_bookkeeping(name) and _is_box(facts.coded(name).ids)]
    groups = defaultdict(list, {"": boxes})
    for name in boxes:
        groups[f"{names.tokens(name)[:1]}"].append(name)
    for group in groups.values():
        if len(group) > 1:
            ticks = np.sum([is_ticked(facts.frame[name]) for name in group], 0)
            if ticks.max() == 1 and ticks.mean() >= NEARLY_ALL:
                return group
    return []


def _is_box(values: pd.Index) -> bool:
    return 0 < len(values) <= 4 and set(fold(values)) <= {*YES, *NO, "x"}
