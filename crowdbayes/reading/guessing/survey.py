"""Tables with a row for each respondent, and a column for each item."""

from collections.abc import Hashable, Mapping

from crowdbayes.errors import InputError
from crowdbayes.reading.guessing import blocks, names
from crowdbayes.reading.guessing.facts import Facts, Names
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.selectors import ROW, SCALE
from crowdbayes.tables.spelling import count, listed


def guess(facts: Facts, given: Layout) -> Layout | None:
    """None unless each row is a person's, or the columns are numbered or worded as questions."""
    if given.across not in (None, "tasks") or given["task"] or given["label"]:
        return None
    free = facts.but(*given.columns.values())
    worker = given["worker"] or names.for_role(free, "worker")[:1]
    family = max(names.families(free).items(), key=lambda one: len(one[1]), default=("", []))
    numbered = len(family[1]) > 2 and names.tokens(family[0])[-1:] in [(noun,) for noun in names.TASKS]
    worded = sum("?" in str(name) for name in free) > len(free) / 2
    own_rows = bool(worker) and worker[0] in facts.names and facts.identify(worker)
    items = [name for name in names.for_role(free, "task") if name not in family[1]]
    labelled = any(names.is_usual(name, "label") for name in free)
    if given.across is None:
        if labelled or any(not facts.identify([name]) or names.noun(name) in names.TASKS for name in items):
            return None
        if not (own_rows and (facts.names[0] in worker or names.is_usual(worker[0], "worker"))) and not (
            numbered or worded
        ):
            return None
    asked = [name for name in free if name not in (*worker, *items) and not facts.is_bookkeeping(name)]
    try:
        return given.over(declare(facts, asked, worker))
    except InputError:
        return None


def respondent(facts: Facts, titles: Mapping[Hashable, Hashable]) -> list[Hashable]:
    """The column in which people gave an id, a name or an address, if nearly all did."""
    asks = {"id", "name", "email", "username", "nickname", "pid"}
    named = [
        name
        for name, title in titles.items()
        if names.for_role([title], "worker") or names.mentions(str(title).rstrip("?:"), asks)
    ]
    return [
        name for name in named if facts.filled(name) >= 0.9 and facts.distinct([name]) >= len(facts) / 10
    ][:1]


def declare(facts: Facts, asked: Names, worker: Names) -> Layout:
    """The columns that share a scale are one table's tasks. One with a scale of its own is about the person."""
    groups = blocks.sample(facts, asked).scales() if asked else {}
    groups = {scale: group for scale, group in groups.items() if len(group) > 1}
    chosen = [name for j, name in enumerate(asked) if any(j in group for group in groups.values())]
    if not chosen:
        raise InputError(f"no two questions among {listed(asked)} have the same choices")
    facts.notes.append(f"Read a row for each worker, and columns for {count(len(chosen), 'task')}.")
    if unused := [name for name in asked if name not in chosen and facts.filled(name)]:
        facts.notes.append(f"Left out questions whose answers are like no other's: {listed(unused)}.")
    aspect: list[Hashable] = [SCALE] * (len(groups) > 1)
    return Layout({"worker": list(worker) or ROW, "label": chosen, "aspect": aspect}, across="tasks")
