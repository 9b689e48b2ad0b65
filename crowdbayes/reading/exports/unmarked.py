"""Exports in which answers and the items' own data are columns alike."""

from collections.abc import Hashable

from crowdbayes.reading.guessing.facts import Facts, Names
from crowdbayes.tables.spelling import listed


def varying(facts: Facts, task: Names, columns: Names) -> list[Hashable]:
    """The columns that differ between judgements of one item, as an answer does and an edited text hardly."""
    n_tasks = facts.distinct(task)
    changed = [name for name in columns if not facts.fix(task, name)]
    own = (name for name in changed if facts.distinct([name]) >= max(0.9 * n_tasks, 10))
    edited = [name for name in own if facts.distinct([*task, name]) < 1.1 * n_tasks]
    return [name for name in changed if name not in edited]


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
