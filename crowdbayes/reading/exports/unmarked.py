"""Exports in which answers and the items' own data are columns alike."""

from collections.abc import Hashable

from crowdbayes.reading.guessing.facts import Facts, Names
from crowdbayes.tables.spelling import listed


def varying(facts: Facts, task: Names, columns: Names) -> list[Hashable]:
    """The columns that differ between judgements of one item. Only an answer can."""
    return [name for name in columns if not facts.fix(task, name)]


def repeating(facts: Facts, task: Names, columns: Names) -> list[Hashable]:
    """The columns that are the same for many items, as an answer is and a text is not."""
    return [name for name in columns if 0 < len(facts.coded(name).ids) < 0.9 * facts.distinct(task)]


def note_unanimous(facts: Facts, task: Names, data: Names, notes: list[str]) -> None:
    """A question on which all agree looks just like data."""
    if few := [name for name in repeating(facts, task, data) if facts.distinct([name]) <= 20]:
        notes.append(
            f"Left out {listed(few)} as data, since it never differs within a task. This format cannot tell"
            " that from a question on which all agree: if it is one, name it as a label."
        )
