"""Appen's (once CrowdFlower's) full report."""

import pandas as pd

from crowdbayes.reading.exports.export import Export, column, has, split
from crowdbayes.reading.exports.unmarked import note_unanimous, varying
from crowdbayes.reading.guessing.facts import Facts
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.selectors import own
from crowdbayes.tables.spelling import YES

NAME = "Appen"
UNWANTED = {"tainted": sorted(YES)}


def matches(frame: pd.DataFrame) -> bool:
    return has(frame, "_unit_id", "_worker_id")


def parse(frame: pd.DataFrame, notes: list[str]) -> Export:
    # Some reports call the judgement's own `_id` plain `id`.
    ours = ("orig__golden", *["id"] * (not has(frame, "_id")))
    job = [name for name in map(str, own(frame)) if not name.startswith("_") and name.lower() not in ours]
    gold = {name[:-5]: name for name in job if name.lower().endswith("_gold")}
    job = [name for name in job if not name.lower().endswith(("_gold", "_gold_reason"))]
    facts, task = Facts(frame), column(frame, "_unit_id")
    differing = varying(facts, task, job)
    asked = [name for name in job if name in gold or name in differing]
    inputs = [name for name in job if name not in asked and facts.filled(name)]
    if asked:
        note_unanimous(facts, task, inputs, notes)
    boxes = {name: split(frame[name], "\n") for name in (*asked, *gold.values())}
    roles = {"task": task, "worker": column(frame, "_worker_id"), "label": asked or job, "details": inputs}
    return Export(frame.assign(**boxes), Layout(roles), gold=dict(gold.items()), unsure=not asked)
