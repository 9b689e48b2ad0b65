"""Tables with a row for each item, and columns for its workers or for counts of its votes."""

from collections.abc import Hashable

import numpy as np

from crowdbayes.reading.guessing import blocks, counts, items, names
from crowdbayes.reading.guessing.facts import NEARLY_ALL, SOME_AGREEMENT, Facts, Names
from crowdbayes.reading.layout import Layout, Unclear
from crowdbayes.reading.selectors import NOBODY, ROW, SLOT, matching
from crowdbayes.tables.spelling import count, listed
from crowdbayes.tables.synonyms import TRUTH_NAMES, plain


def guess(facts: Facts, given: Layout) -> Layout | None:
    """The columns that hold votes, and the task. None if this is no wide table."""
    if given.across or any(matching(facts.names, name) for name in given["label"]):
        if given["label"]:
            return _with_task(facts, given)
    elif given["label"] or given["worker"]:
        return None
    free = facts.but(*given.columns.values())
    families = _families(facts, free)
    if found := _from_families(facts, given, free, families):
        return _with_task(facts, found)
    task = given["task"] or names.for_role(free, "task")[:1]
    if not given.across and (names.for_role(free, "worker")[:1] or task) and _is_long(facts, free, task):
        return None
    free = [name for name in free if name not in task and not blocks.is_row_id(facts, name)]
    if given.across != "workers" and (tallies := counts.find(facts, free, sure=given.across == "counts")):
        layout = _with_task(facts, given.but(columns={"label": tallies, "worker": NOBODY}, across="counts"))
        return layout if given.across else _unless_a_fragment(facts, layout, free)
    voting, fit = blocks.voting(facts, _could_vote(facts, free))
    if not voting:
        return None
    if not given.across and (crossed := _crossed(facts, voting, fit)):
        return _with_task(facts, given.but(columns={"label": crossed, "worker": SLOT}))
    layout = _with_task(facts, _without_summaries(facts, given.but(across=given.across or "workers"), voting))
    enough = len(facts) >= 8 or (len(facts) > 2 and len(voting) >= 15)
    if not given.across and not layout.missing and enough and fit < SOME_AGREEMENT:
        _doubt(facts, layout, voting, fit)
    return layout if given.across else _unless_a_fragment(facts, layout, free)


def _unless_a_fragment(facts: Facts, layout: Layout, free: Names) -> Layout:
    """Among many columns of numbers, a few will look like votes by chance."""
    chosen, top = set(layout["label"]), Facts(facts.frame.iloc[:200])
    others = [name for name in free if name not in chosen]
    numbers = len(others) > max(5, len(chosen)) and top.numbers(layout["label"][0]) is not None
    if numbers and sum(top.numbers(name) is not None for name in others) > max(5, len(chosen)):
        raise Unclear(
            f"only {listed(layout['label'], 4)} of many columns of numbers look like votes", [layout]
        )
    return layout


def _could_vote(facts: Facts, free: Names) -> list[Hashable]:
    free = [name for name in free if not facts.is_bookkeeping(name) and not names.is_usual(name, "task")]
    return [name for name in free if plain(name) not in ("label", *names.QUALITIES)]


def _crossed(facts: Facts, voting: Names, fit: float) -> list[Hashable]:
    """Patterns for the questions, if each name joins a worker to a question, as "ann_clarity" does."""
    fits = {
        tuple(families): min(blocks.fit(facts, family) for family in families.values())
        for families in names.crossings(voting)
    }
    best = max(fits, key=fits.__getitem__, default=())
    return list(best) if best and fits[best] > fit + SOME_AGREEMENT else []


def _is_long(facts: Facts, free: Names, task: Names) -> bool:
    if any(names.is_usual(name, "worker") for name in free):
        return True
    parts = [name for name in free if names.noun(name) in names.PARTS | names.ASPECTS]
    return bool(task) and not facts.identify([*items.with_twin(facts, task), *parts])


def _families(facts: Facts, free: Names) -> dict[str, list[Hashable]]:
    found = names.families(name for name in free if not names.is_bookkeeping(name))
    return {pattern: family for pattern, family in found.items() if not facts.is_time(family[0])}


def _from_families(
    facts: Facts, given: Layout, free: Names, found: dict[str, list[Hashable]]
) -> Layout | None:
    """Numbered columns: rater1 to rater3, perhaps several such questions, perhaps beside the raters' ids."""
    slots = {pattern: set(matching(found[pattern], pattern)) for pattern in found}
    by_worker = [pattern for pattern in found if names.mentions(pattern, names.NUMBERED_WORKERS)]
    ids = [pattern for pattern in by_worker if len(found) > 1 and blocks.are_ids(facts, found[pattern])]
    if any(names.is_usual(name, "worker") and not facts.identify([name]) for name in free) and not ids:
        return None
    votes = [pattern for pattern in found if pattern not in ids and not facts.is_prose(found[pattern][0])]
    votes = [pattern for pattern in votes if not ids or slots[pattern] == slots[ids[0]]]
    by_answer = [p for p in votes if names.mentions(p, names.ANSWERS)]
    if not (chosen := [pattern for pattern in by_worker if pattern in votes]):
        if not ids and not by_answer and len(votes) < 2:
            return None
        chosen = [p for p in votes if blocks.fit(facts, found[p]) > SOME_AGREEMENT] or by_answer * bool(ids)
        chosen = [pattern for pattern in chosen if slots[pattern] == slots[chosen[0]]]
    if not chosen:
        return None
    if ids or chosen[1:]:
        return given.but(columns={"label": chosen, "worker": ids[:1] or SLOT})
    family = found[chosen[0]]
    numbered = set().union(*found.values())
    others = _could_vote(facts, [name for name in free if name not in numbered])
    voting = {*family, *blocks.joining(facts, family, others)}
    layout = given.but(across=given.across or "workers")
    return _without_summaries(facts, layout, [name for name in free if name in voting])


def _without_summaries(facts: Facts, layout: Layout, voting: Names) -> Layout:
    """A column that is the others' mean or sum is no worker. One that is always their majority may not be."""
    numbered = {name for family in names.families(voting).values() for name in family}
    if numbered.issuperset(voting) and facts.numbers(voting[0]) is None:
        return layout.but(columns={"label": voting})
    cells = blocks.sample(facts, voting)
    sums = [voting[j] for j in blocks.means_and_sums(cells)]
    layout = layout.but(columns={"label": [name for name in voting if name not in sums]})
    if not layout.missing and (filler := blocks.filler(cells)):
        return layout.but(missing=filler)
    if not sums and (j := blocks.majority(cells)) is not None and voting[j] not in numbered:
        readings = [layout.but(columns={"label": [name for name in voting if name != voting[j]]}), layout]
        reason = f"{voting[j]!r} always equals the other columns' majority, so it may not be a worker"
        raise Unclear(reason, [_with_task(facts, reading) for reading in readings])
    averaged = sums or any(names.mentions(name, ("mean", "avg", "average")) for name in facts.names)
    if averaged and len(cells.ids) > 2 and np.isfinite(cells.numbers()).mean() > NEARLY_ALL:
        return layout.but(kind=layout.kind or "ratings")
    return layout


def _with_task(facts: Facts, layout: Layout) -> Layout:
    """What tells the rows apart: a column named like a task, the first few columns, or the row's number."""
    used = [name for several in layout.columns.values() for name in several]
    free = facts.but(used, *(matching(facts.names, name).values() for name in used))
    down = "worker" if layout.across == "tasks" else "task"
    if not layout[down]:
        tally = [name for name in free if names.is_count(name)]
        if (
            tally
            and not names.for_role(free, "task")
            and layout.across == "workers"
            and facts.identify(layout["label"])
        ):
            facts.notes.append(f"Took {tally[0]!r} as the number of items that got each row's votes.")
            return layout.but(columns={"task": ROW, "count": tally})
        aspects = [
            name for name in free if names.noun(name) in names.ASPECTS and facts.distinct([name]) <= 50
        ]
        aspects = layout["aspect"] or [name for name in aspects if facts.distinct([name]) > 1][:1]
        names_rows = key(facts, [name for name in free if name not in aspects], aspects, down)
        layout = layout.but(columns={down: names_rows, "aspect": aspects})
    free = [name for name in free if name not in (*layout[down], *layout["aspect"])]
    if layout.across in ("workers", "tasks"):
        columns = count(len(layout["label"]), layout.across[:-1])
        facts.notes.append(f"Read a wide table: a row for each {down}, and columns for {columns}.")
    if unused := [name for name in free if facts.filled(name)]:
        facts.notes.append(f"These columns are not votes: {listed(unused)}.")
    own = [name for name in unused if not names.is_bookkeeping(name) or plain(name) in TRUTH_NAMES]
    return layout.but(columns={"details": layout["details"] or own * (down == "task")})


def key(facts: Facts, free: Names, aspects: Names, role: str) -> list[Hashable]:
    usable = [name for name in free if not names.is_derived(name) and not facts.is_fractional(name)]
    usable = [
        n for n in usable if facts.filled(n) > 0.9 and not "".join(facts.some(n)[:1]).startswith(("{", "["))
    ]
    named = names.for_role(usable, role)
    for name in (*named, *usable[:1]):
        if facts.distinct([*(found := items.with_twin(facts, [name])), *aspects]) == len(facts):
            return found
    found = items.with_twin(facts, named[:1]) if named else []
    for name in (n for n in usable if not facts.is_bookkeeping(n) and (named or not facts.identify([n]))):
        # Rows that the usual name repeats are one item's, unless another column is part of its name.
        part = not named or names.noun(name) in names.PARTS or not facts.identify([*found, *aspects])
        if part and facts.distinct([*found, *aspects, name]) > facts.distinct([*found, *aspects]):
            found.append(name)
        if facts.distinct([*found, *aspects]) == len(facts):
            return found
    if named and found[1:] and found != items.with_twin(facts, named[:1]):
        return [*found, ROW]  # the same word twice in a sentence
    return found if named or (found and facts.identify([*found, *aspects])) else [ROW]


def _doubt(facts: Facts, layout: Layout, voting: Names, fit: float) -> None:
    """Workers agree on a row. Columns that do not may be items, or counts."""
    if fit >= SOME_AGREEMENT / 5 and blocks.fit_down(facts, voting) < 3 * SOME_AGREEMENT:
        return
    plain_layout = Layout({"label": layout["label"]}, unpack=layout.unpack)
    readings = [plain_layout.but(columns={"worker": layout["task"]}, across="tasks"), layout]
    if not np.isnan(number := blocks.sample(facts, voting).numbers()).any() and number.min() == 0:
        readings.append(plain_layout.but(columns={"task": layout["task"]}, across="counts"))
    raise Unclear(
        f"the columns {listed(voting, 4)} agree little more than chance, so they may not be workers", readings
    )
