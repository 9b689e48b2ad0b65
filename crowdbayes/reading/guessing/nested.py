"""Tables whose cells hold the votes, as a list or as records."""

from collections.abc import Hashable
from typing import Any

from crowdbayes.reading.guessing import names, wide
from crowdbayes.reading.guessing.facts import Facts
from crowdbayes.reading.layout import Layout, Unclear
from crowdbayes.reading.rows import filtered, present
from crowdbayes.reading.selectors import NOBODY, ROW, own
from crowdbayes.reading.unpacking import entries, structure, unpacked
from crowdbayes.tables.spelling import listed
from crowdbayes.tables.synonyms import plain

_UNFINISHED = ["discarded", "draft", "rejected", "skipped"]
_VOTES = {*names.ANSWERS, *names.WORKERS, "assessment", "evaluation", "review", "result", "count", "counter"}


def unpack(facts: Facts, given: Layout) -> tuple[Facts, Layout]:
    """The table with a row for each vote in its cells, and the roles that their nesting shows."""
    inside = tuple(f"{name}." for name in given.unpack) or ""
    fresh = [name for name in facts.names if str(name).startswith(inside)]
    while lists := _columns(facts, given, fresh):
        inner = unpacked(facts.frame, lists, facts.notes)
        fresh = [name for name in own(inner) if name not in facts.names]
        unwanted = {plain(name): _UNFINISHED for name in fresh if names.noun(name) == "status"}
        drop = Layout(drop=present(inner, unwanted))
        facts = Facts(filtered(inner, drop, facts.notes)[0], facts.notes)
        given = given.but(unpack=[*given.unpack, *lists], drop=drop.drop)
    return facts, _with_unpacked_roles(facts, given) if given.unpack else given


def _with_unpacked_roles(facts: Facts, given: Layout) -> Layout:
    """A list's row is its task, unless a column names it. An object's keys are workers, or else classes."""
    last = given.unpack[-1]
    roles: dict[str, Any] = {}
    key, value = f"{given.unpack[0]}.key", f"{given.unpack[0]}.value"
    if key in facts.names and value in facts.names:
        if last == value:
            roles = {"label": key, "worker": value}
        elif names.mentions(given.unpack[0], ("count", "counter", "distribution", "tally")):
            roles = {"label": key, "count": value, "worker": NOBODY}
        else:
            roles = {"worker": key, "label": value}
    elif key in facts.names and not names.for_role(facts.names, "worker"):
        roles = {"worker": key}
    elif lists := [name for name in given.unpack if name in facts.names]:
        workers = names.for_role(lists, "worker")[:1]
        roles = {"label": [name for name in lists if name not in workers], "worker": workers}
    inner = [name for name in facts.names if str(name).startswith(tuple(map(str, given.unpack)))]
    outer = facts.but(inner)
    by_worker = any(names.is_usual(name, "worker") for name in outer) and not names.for_role(inner, "worker")
    if by_worker and roles.get("worker") == key:
        roles = {"task": key, "label": value}
    elif not by_worker and not given["task"]:
        rows = Facts(facts.frame[[*outer, ROW]].drop_duplicates(ROW))
        roles["task"] = wide.key(rows, outer, [], "task")
    return given.over(Layout(roles))


def _columns(facts: Facts, given: Layout, free: list[Hashable]) -> list[Hashable]:
    """The columns to unpack next, if any."""
    step = 1 + len(facts) // 200
    lists = {
        name: [entries(cell) for cell in facts.frame[name].array[::step].tolist() if str(cell)]
        for name in free
        if _holds_lists(facts, name)
    }
    inner: list[Hashable] = [f"{name}.value" for name in given.unpack if f"{name}.value" in lists]
    if inner or not lists:
        return inner
    workers = [name for name in names.for_role(lists, "worker") if not _records(lists[name])]
    plain_worker = given["worker"] or names.for_role([n for n in facts.names if n not in lists], "worker")
    votes = [name for name in lists if name not in workers and _holds_votes(name, lists[name], bool(workers))]
    if plain_worker and not workers:  # each row is one worker's, so a list is of items or of tags
        labelled = given["label"] or names.for_role([n for n in facts.names if n not in lists], "label")
        votes = [name for name in votes if _records(lists[name]) and not labelled]
    votes = [name for name in votes if name in given["label"]] or votes
    lengths = {name: list(map(len, cells)) for name, cells in lists.items()}
    votes = [name for name in votes if any(lengths[name] == lengths[ids] for ids in workers)] or votes
    beside = [name for name in workers if votes and lengths[name] == lengths[votes[0]]][:1]
    records = [name for name in votes if _records(lists[name])]
    if votes[1:] and (records or any(lengths[name] != lengths[votes[0]] for name in votes)):
        readings = [given.but(unpack=[*given.unpack, name]) for name in votes[:4]]
        raise Unclear(f"each of {listed(votes)} may hold the votes", readings)
    return [*votes, *beside]


def _holds_lists(facts: Facts, name: Hashable) -> bool:
    cells = facts.some(name)
    if sum(cell[0] in "[{(" for cell in cells) > len(cells) / 2:
        return facts.frame[name].dtype == object or any(structure(cell) is not None for cell in cells[:5])
    # "1,0,1" under a plural name; with one comma it could be a decimal.
    plural = str(name).casefold().endswith("s") and names.noun(name) in _VOTES
    return plural and sum(len(entries(cell)) > 2 for cell in cells) > len(cells) / 2


def _records(lists: list[list[Any]]) -> list[dict[str, Any]]:
    return [entry for cell in lists for entry in cell if isinstance(entry, dict)]


def _holds_votes(name: Hashable, lists: list[list[Any]], has_workers: bool) -> bool:
    named = names.mentions(name, _VOTES) and not names.mentions(name, names.OCCASIONS | names.REMARKS)
    if records := _records(lists):
        fields = list({field: None for record in records for field in record})
        return named or (bool(names.for_role(fields, "worker")) and len(fields) > 1)
    flat = [entry for cell in lists for entry in cell]
    if names.is_derived(name) or not flat or any(isinstance(entry, list) for entry in flat):
        return False
    # Several votes are often the same, and one worker's tags never are. Tokens and texts are mostly new.
    again = sum(len(set(cell)) < len(cell) for cell in lists) / len(lists)
    numeric = all(str(entry).lstrip("-").replace(".", "", 1).isdecimal() for entry in flat)
    few = len(set(flat)) <= max(len(flat) / 10, 11)
    return (named and (has_workers or again > 0 or (numeric and not few))) or (few and again > 0.5)
