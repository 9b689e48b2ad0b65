"""Appen's (once CrowdFlower's) full report."""

import pandas as pd

from crowdbayes.reading.exports.export import Export, as_text, cells, has, is_true, varying, without

NAME = "Appen"


def matches(frame: pd.DataFrame) -> bool:
    return has(frame, "_unit_id", "_worker_id")


def parse(frame: pd.DataFrame) -> Export:
    notes: list[str] = []
    frame = without(frame, is_true(cells(frame, "_tainted")), "tainted judgement", notes)
    task = cells(frame, "_unit_id")
    own = {str(name): as_text(column) for name, column in frame.items() if not str(name).startswith("_")}
    gold = {name[:-5]: column for name, column in own.items() if name.lower().endswith("_gold")}
    # Some reports call the judgement's own `_id` plain `id`.
    judgement_id = "id" if not has(frame, "_id") else None
    job = {
        name: column
        for name, column in own.items()
        if name.lower() != judgement_id and not name.lower().endswith(("_gold", "_gold_reason"))
    }
    differing = varying(job, task)
    asked = [name for name in job if name in gold or name in differing]
    answers = {name: _choices(job[name]) for name in asked or job}
    gold = {name: _choices(column) for name, column in gold.items()}
    inputs = pd.DataFrame(own, frame.index)
    return Export(inputs, task, cells(frame, "_worker_id"), answers, notes, gold=gold, unsure=not asked)


def _choices(column: pd.Series) -> pd.Series:
    """Ticked boxes come one a line."""
    return column.map(lambda cell: tuple(cell.splitlines()) if "\n" in cell else cell)
