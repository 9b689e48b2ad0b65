"""Working out a table's layout. Names propose a reading, and it stands only if the cells bear it out."""

from collections.abc import Hashable

import pandas as pd

from crowdbayes.reading.guessing import headerless, long, names, nested, pairs, survey, unsupported, wide
from crowdbayes.reading.guessing.facts import Facts
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.rows import filtered
from crowdbayes.tables.columns import find, missing
from crowdbayes.tables.synonyms import SYNONYMS, plain


def guess(frame: pd.DataFrame, given: Layout, notes: list[str]) -> tuple[pd.DataFrame, Layout]:
    """The whole layout, and the table with any more cells unpacked that it calls for."""
    facts = Facts(frame, notes)
    if _is_whole(given):
        return frame, given
    if roles := _only_the_usual(facts, given):
        return frame, given.but(columns=roles)
    facts, given = nested.unpack(*_without_footer(facts, given))
    if "gold" not in given.columns and (gold := find(facts.but(*given.columns.values()), ["gold"])):
        given = given.but(columns=gold)
    if not given["label"]:
        unsupported.refuse(facts)
    for reading in (headerless.guess, pairs.guess, _responses, survey.guess, wide.guess):
        if layout := reading(facts, given):
            return facts.frame, layout
    if given.kind in pairs.KINDS or (len(facts.names) < 4 and "left" in map(plain, facts.names)):
        raise missing("label" if find(facts.names, ["left"]) or given["left"] else "left", facts.names)
    layout = long.guess(facts, given)
    return facts.with_codes(layout["task"]), layout


def _only_the_usual(facts: Facts, given: Layout) -> dict[str, Hashable]:
    """A task, a worker, a label and nothing else leave nothing to choose."""
    if len(facts.names) != 3 or given.columns or given.across or given.kind in (*pairs.KINDS, "responses"):
        return {}
    found = find(facts.names, ["task", "worker", "label"])
    return found if len(found) == 3 and facts.frame[found["label"]].dtype != object else {}


def _without_footer(facts: Facts, given: Layout) -> tuple[Facts, Layout]:
    """A sheet may end in rows such as "Mean" and "SD", with nothing else in them but numbers."""
    footer, summaries = [], (*names.DERIVED, "kappa", "alpha")
    if plain(str(facts.frame.iat[-1, 0])) not in summaries:
        return facts, given
    for first, *cells in facts.frame[facts.names].iloc[:-6:-1].to_numpy(object).tolist():
        if plain(str(first)) not in summaries or any(map(str.isalpha, "".join(map(str, cells)))):
            break
        footer.append(first)
    if not footer or facts.frame[facts.names[0]].isin(footer).sum() > len(footer):
        return facts, given
    drop = Layout(drop={facts.names[0]: footer[::-1]})
    return Facts(filtered(facts.frame, drop, facts.notes)[0], facts.notes), given.but(drop=drop.drop)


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
