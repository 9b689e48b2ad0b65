"""The sheet of a Google form: the time, then a column for each question."""

import re

import pandas as pd

from crowdbayes.reading.exports.export import Export
from crowdbayes.reading.guessing import blocks, names, survey
from crowdbayes.reading.guessing.facts import Facts
from crowdbayes.reading.selectors import own

NAME = "Google Forms"
_QUIZ = re.compile(r"^(Total s|S)core$|\[(Score|Feedback)\]$")


def matches(frame: pd.DataFrame) -> bool:
    """The first column's name is in the owner's language, so its cells tell."""
    if len(own(frame)) < 3 or not Facts(frame).is_time(frame.columns[0]):
        return False
    facts = Facts(frame.iloc[:1000])
    single = [name for name in facts.names[1:] if not str(name).endswith("?")]
    if any(facts.distinct([name]) < len(facts) / 2 for name in names.for_role(single, "worker")[:1]):
        return False
    named = any(names.is_usual(name, "task") for name in single) or (names.twins(single) and len(single) < 6)
    return not named and any(
        len(group) > 1 for group in blocks.sample(facts, facts.names[1:]).scales().values()
    )


def parse(frame: pd.DataFrame, notes: list[str]) -> Export:
    facts = Facts(frame, notes)
    worker = survey.respondent(facts, {name: name for name in facts.names[1:]})
    asked = [name for name in facts.names[1:] if name not in worker and not _QUIZ.search(str(name))]
    layout = survey.declare(facts, asked, worker)
    # A form's numbers come from its linear scales.
    rated = all(facts.numbers(name) is not None for name in layout["label"])
    return Export(
        frame,
        layout.but(kind="ratings" if rated and len(blocks.sample(facts, layout["label"]).ids) > 2 else None),
    )
