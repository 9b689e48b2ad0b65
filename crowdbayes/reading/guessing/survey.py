"""Tables with a row for each respondent, and a column for each item."""

import re
from collections.abc import Hashable, Mapping

from crowdbayes.errors import InputError
from crowdbayes.reading.guessing import blocks, names
from crowdbayes.reading.guessing.facts import Facts, Names
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.selectors import ROW, SCALE
from crowdbayes.tables.spelling import count, listed

_MEDIA = re.compile(r"\.(jpe?g|png|gif|wav|mp3|mp4)$", re.IGNORECASE)
_PERSONAL = re.compile(
    r"\b(consent|age|gender|sex|education|degree|ethnicity|race|nationality|native|income|occupation"
    r"|(have|are|were) you|your (?!opinion|view|rating|answer))\b",
    re.IGNORECASE,
)


def guess(facts: Facts, given: Layout) -> Layout | None:
    """None unless each row is a person's, or the columns are numbered or worded as questions."""
    if given.across not in (None, "tasks") or given["task"] or given["label"] or given.unpack:
        return None
    free = facts.but(*given.columns.values())
    itemish = [name for name in free if len(own := names.tokens(name)) > 1 and own[0] in names.TASKS]
    itemish = [name for name in itemish if names.tokens(name)[1] not in names.IDS | names.TASKS]
    itemish += [name for name in free if "?" in str(name) and name not in itemish]
    itemish += [name for name in free if _MEDIA.search(str(name)) and name not in itemish]
    if names.noun(free[0]) == "subject" and not itemish:
        families = names.families(free).items()
        itemish = max(
            (family for pattern, family in families if not names.mentions(pattern, names.NUMBERED_WORKERS)),
            key=len,
            default=[],
        )
    asks = len(itemish) > max(2, len(free) / 2)
    worker = given["worker"] or names.for_role(free, "worker")[:1]
    if not worker and asks and free[0] not in itemish and facts.identify(free[:1]):
        worker = free[:1]
    free = [name for name in free if name not in worker]
    items = [name for name in names.for_role(free, "task") if name not in itemish]
    first = facts.names[0] in worker and facts.identify(worker)
    if given.across is None:
        if not (asks or (worker and worker[0] in facts.names and facts.identify(worker))):
            return None
        if any(not facts.identify([name]) or names.noun(name) in names.TASKS for name in items):
            return None
        raters = any(names.mentions(pattern, names.NUMBERED_WORKERS) for pattern in names.families(free))
        if raters or any(names.is_usual(name, "label") for name in free):
            return None
    asked = [name for name in free if name not in items and not facts.is_bookkeeping(name)]
    try:
        layout = declare(Facts(facts.frame), asked, worker)
    except InputError:
        return None
    named = given.across or given["worker"] or (first and names.is_usual(worker[0], "worker"))
    if not named and blocks.fit_down(facts, layout["label"]) < blocks.fit(facts, layout["label"]):
        return None
    return given.over(declare(facts, asked, worker))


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
    """The columns that share a scale are one table's tasks. One with its own is about the person."""
    groups = (
        [[asked[j] for j in group] for group in blocks.sample(facts, asked).scales().values()]
        if asked
        else []
    )
    shared = {name for group in groups if len(group) > 1 for name in group}
    # Questions about the respondent come before the items or after them.
    chosen = [name for name in asked if name in shared]
    items = [j for j, name in enumerate(chosen) if not _PERSONAL.search(str(name))]
    if 2 * len(items) > len(chosen):
        chosen = chosen[items[0] : items[-1] + 1]
    groups = [group for group in groups if not set(group).isdisjoint(chosen)]
    if not chosen:
        raise InputError(f"no two questions among {listed(asked)} have the same choices")
    facts.notes.append(f"Read a row for each worker, and columns for {count(len(chosen), 'task')}.")
    if unused := [name for name in asked if name not in chosen and facts.filled(name)]:
        facts.notes.append(
            f"Left out questions about the respondent, or with choices like no other's: {listed(unused)}."
        )
    aspect: list[Hashable] = [SCALE] * (len(groups) > 1)
    return Layout({"worker": list(worker) or ROW, "label": chosen, "aspect": aspect}, across="tasks")
