"""Working out a table's layout. Names propose a reading, and it stands only if the cells bear it out."""

from collections.abc import Hashable

import pandas as pd

from crowdbayes.reading.guessing import long, names, nested, pairs, survey, unsupported, wide
from crowdbayes.reading.guessing.facts import Facts
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.rows import filtered, present
from crowdbayes.reading.selectors import NOBODY, ROW, own
from crowdbayes.reading.unpacking import unpacked
from crowdbayes.tables.columns import find, missing
from crowdbayes.tables.synonyms import SYNONYMS, plain

_UNFINISHED = ["discarded", "draft", "rejected", "skipped"]


def guess(frame: pd.DataFrame, given: Layout, notes: list[str]) -> tuple[pd.DataFrame, Layout]:
    """The whole layout, and the table with any more cells unpacked that it calls for."""
    facts = Facts(frame, notes)
    if _is_whole(given):
        return frame, given
    if len(facts.names) == 3 and len(found := find(facts.names, ["task", "worker", "label"])) == 3:
        if not given.columns and not given.across and given.kind not in (*pairs.KINDS, "responses"):
            if frame[found["label"]].dtype != object or not nested.columns(facts, given, [found["label"]]):
                return frame, given.but(columns=found)
    fresh = [name for name in facts.names if name not in given.unpack]
    while lists := nested.columns(facts, given, fresh):
        inner = unpacked(facts.frame, lists, notes)
        fresh = [name for name in own(inner) if name not in facts.names]
        unwanted = {plain(name): _UNFINISHED for name in fresh if names.tokens(name)[-1:] == ("status",)}
        drop = Layout(drop=present(inner, unwanted))
        facts = Facts(filtered(inner, drop, notes)[0], notes)
        given = given.but(unpack=[*given.unpack, *lists], drop=drop.drop)
    if given.unpack:
        given = _with_unpacked_roles(facts, given)
    if "gold" not in given.columns and (gold := find(facts.but(*given.columns.values()), ["gold"])):
        given = given.but(columns=gold)
    if not given["label"]:
        unsupported.refuse(facts)
    for reading in (long.nameless, pairs.guess, _responses, survey.guess, wide.guess):
        if not (given.unpack and reading is survey.guess) and (layout := reading(facts, given)):
            return facts.frame, layout
    if (
        given.kind in pairs.KINDS
        or {"left", "right"} <= set(map(plain, facts.names))
        and len(facts.names) < 4
    ):
        raise missing("label" if find(facts.names, ["left"]) or given["left"] else "left", facts.names)
    return facts.frame, long.guess(facts, given)


def _is_whole(layout: Layout) -> bool:
    """What is declared in full is not second-guessed."""
    roles = layout.columns.keys()
    down = {"workers": {"task"}, "tasks": {"worker"}, "counts": {"task"}}.get(layout.across or "")
    if down is None and "left" in roles:
        down = {"right", "worker"}
    return (
        layout.kind is not None
        and bool(roles & {"label", "left_won"})
        and roles >= (down or {"task", "worker"})
    )


def _with_unpacked_roles(facts: Facts, given: Layout) -> Layout:
    """A list's row is its task, unless a column names it. An object's keys are workers, or else classes."""
    last = given.unpack[-1]
    roles: dict[str, Hashable] = {}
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
        roles = {"label": [name for name in lists if name not in workers], "worker": workers}  # type: ignore[dict-item]
    inner = [name for name in facts.names if str(name).startswith(tuple(map(str, given.unpack)))]
    outer = facts.but(inner)
    by_worker = any(names.is_usual(name, "worker") for name in outer) and not names.for_role(inner, "worker")
    if by_worker and roles.get("worker") == key:
        roles = {"task": key, "label": value}
    elif not by_worker and not given["task"]:
        rows = Facts(facts.frame[[*outer, ROW]].drop_duplicates(ROW))
        roles["task"] = wide.key(rows, outer, [], "task")  # type: ignore[assignment]
    return given.over(Layout(roles))


def _responses(facts: Facts, given: Layout) -> Layout | None:
    """A task and a question that vary apart, with answers that are not ratings."""
    if given.kind not in (None, "responses") or given.across:
        return None
    said = {role: several[0] for role, several in given.columns.items() if role in SYNONYMS}
    said = {role: name for role, name in said.items() if name in facts.names}
    found = find(facts.but(given["aspect"]), ["question", "task", "worker", "answer"], said)
    if absent := [role for role in ("question", "task", "worker", "answer") if role not in found]:
        if given.kind:
            raise missing(absent[0], facts.names)
        return None
    task, question = [found["task"]], found["question"]
    some = facts.sampled(task)
    if not given.kind and some.fix(task, question) and facts.distinct([question]) > 1:
        return None  # each task has its own question: its text
    found["label"] = found.pop("answer")
    return given.over(Layout(found, "responses"))
