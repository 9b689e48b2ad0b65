"""Tables with a row for each vote."""

from collections.abc import Hashable
from itertools import permutations

from crowdbayes.reading.guessing import answers, blocks, items, names
from crowdbayes.reading.guessing.facts import SOME_AGREEMENT, Facts, Names
from crowdbayes.reading.layout import Layout, Unclear
from crowdbayes.reading.selectors import NOBODY
from crowdbayes.tables.columns import missing
from crowdbayes.tables.spelling import listed

#: Words for an answer that as often name something about the item.
_WEAK = {"class", "category", "response", "value", "tag", "result", "classification"}


def guess(facts: Facts, given: Layout) -> Layout:
    """The roles that `given` leaves open, from the columns' names where the cells bear them out."""
    free = facts.but(*given.columns.values())
    workers = given["worker"] or names.for_role(free, "worker")
    labels = given["label"] or [name for name in names.for_role(free, "label") if name not in workers]
    free = [name for name in free if name not in workers[:1]]
    if not given["label"] and labels[1:]:
        labels.sort(key=lambda name: facts.is_prose(name))
    first = given["worker"] or workers[:1]
    first, open_columns = [name for name in first if name != NOBODY], [n for n in free if n not in labels[:1]]
    facts = facts.sampled(given["task"] or names.for_role(open_columns, "task")[:1])
    chosen = None if given["task"] else items.choose(facts, open_columns, first, next(iter(labels), None))
    if not given["task"] and chosen is None:
        raise missing("task", facts.names)
    task = given["task"] or items.with_twin(facts, [chosen])
    facts = facts.sampled(task)
    worker = first if given["worker"] else _named_worker(facts, task, workers)

    strong = [name for name in labels if names.noun(name) not in _WEAK] or labels[-1:]
    parts = items.splitters(
        facts, [*task, *given["aspect"]], worker, [n for n in free if n not in (*task, *strong, *workers)]
    )
    layout = _split(facts, given, task, parts)
    unit = [*layout["task"], *layout["aspect"]]
    layout = _with_label(facts, layout, unit, worker, [name for name in labels if name not in unit])
    if not worker and not layout["count"] and facts.distinct([*unit, *layout["label"]]) == len(facts):
        tally = [name for name in facts.but(*layout.columns.values()) if names.is_count(name)]
        layout = layout.but(columns={"count": tally[:1]})
    if not worker and not given["worker"]:
        worker = _unnamed_worker(facts, layout, unit)
    layout = layout.but(columns={"worker": worker or NOBODY})
    if not given["task"]:
        _check_task(facts, layout, unit, worker)
    own = items.details(facts, layout["task"], facts.but(*layout.columns.values()))
    return layout.but(columns={"details": given["details"] or own})


def nameless(facts: Facts, given: Layout) -> Layout | None:
    """A few columns whose names say nothing: a task and a worker meet once, and votes agree on the task."""
    if given.columns or given.across or len(facts.names) > 5 or facts.names[0] not in (0, 1):
        return None
    ids = [name for name in facts.names if not facts.identify([name]) and not facts.is_fractional(name)]
    fits = {
        (task, worker, label): facts.agreement([task], label)
        for task, worker, label in permutations(facts.names, 3)
        if task in ids and worker in ids and facts.distinct([task, worker]) >= 0.98 * len(facts)
        if not facts.fix([task], label) or len(facts.names) == 3
        if facts.distinct([label]) <= facts.distinct([task]) or facts.is_fractional(label)
    }
    if not fits:
        return None
    best, *others = sorted(fits, key=fits.__getitem__, reverse=True)
    readings = [
        given.but(columns=dict(zip(("task", "worker", "label"), roles, strict=True)), header=False)
        for roles in (best, *others[:1])
    ]
    if fits[best] < 2 * max(SOME_AGREEMENT, *(fits[roles] for roles in others), 0):
        if len(facts.names) > 3 or fits[best] > 2 * SOME_AGREEMENT and blocks.fit(facts, facts.names) > 0.3:
            return None
        raise Unclear("the file has no header, and its cells do not show which column is the task", readings)
    return readings[0]


def _named_worker(facts: Facts, task: Names, workers: Names) -> list[Hashable]:
    """A `user` who never differs within a task may be the item's author, so another name goes first."""
    filled = [name for name in workers if facts.filled(name)] or workers
    return [name for name in filled if not facts.fix(task, name)][:1] or list(filled[:1])


def _split(facts: Facts, given: Layout, task: Names, parts: Names) -> Layout:
    aspects = [name for name in parts if names.noun(name) in (*names.ASPECTS, "question")]
    aspects = [name for name in aspects if facts.distinct([name]) <= 50 and not given["aspect"]][:1]
    rest = [name for name in parts if name not in aspects]
    if aspects:
        facts.notes.append(f"Read each value of {aspects[0]!r} as a question of its own.")
    if rest and given["task"]:
        facts.notes.append(f"{listed(rest)} differs within a task: if it is part of the item, name it too.")
    elif rest:
        facts.notes.append(f"{listed(rest)} tells apart what {listed(task)} alone would merge.")
        finest = [name for name in rest if all(facts.fix([name], other) for other in (*task, *rest))]
        task = finest[:1] or items.with_twin(facts, [*task, *rest])
    return given.but(columns={"task": task, "aspect": given["aspect"] or aspects})


def _with_label(facts: Facts, layout: Layout, unit: Names, worker: Names, named: Names) -> Layout:
    if layout["label"]:
        return layout
    free = facts.but(*layout.columns.values(), worker)
    varying = answers.varying(facts, unit, worker, free)
    borne = [name for name in named if name in varying or (name in free and not facts.fix(unit, name))]
    if not borne and (boxes := answers.one_hot(facts, free)):
        return layout.but(columns={"label": boxes}, across="classes")
    agreeing = answers.agreeing(facts, unit, sorted(varying, key=lambda name: name not in borne))
    if borne and names.is_usual(borne[0], "label"):
        chosen = borne[:1]
    elif borne or not named:
        agreed = [name for name in agreeing if name in borne or not borne]
        chosen = agreed or borne or varying[:1] * (len(varying) == 1 and bool(worker))
    elif agreeing and (names.noun(named[0]) in _WEAK or not names.is_usual(named[0], "label")):
        chosen = agreeing
    elif agreeing:
        readings = [layout.but(columns={"label": label}) for label in (agreeing, named[0])]
        raise Unclear(f"{named[0]!r} never differs within a task, and {listed(agreeing)} does", readings)
    else:
        chosen = list(named[:1])
    if not chosen:
        likely = varying or [name for name in free if not facts.is_bookkeeping(name)]
        readings = [layout.but(columns={"label": name}) for name in likely[:4]]
        raise Unclear(str(missing("label", facts.names)), readings)
    if others := [name for name in agreeing if name not in chosen]:
        facts.notes.append(f"Left out {listed(others)}, which may be answers too.")
    return layout.but(columns={"label": [name for name in facts.names if name in chosen]})


def _unnamed_worker(facts: Facts, layout: Layout, unit: Names) -> list[Hashable]:
    """A column that each task meets once and other tasks meet too; if there is none, nobody."""
    if facts.identify(unit) and not layout["count"] and not layout.unpack:
        raise missing("worker", facts.names)
    once = [
        name
        for name in facts.but(*layout.columns.values())
        if facts.identify([*unit, name]) and not facts.identify([name]) and not facts.fix(unit, name)
        if not facts.is_bookkeeping(name) and not facts.is_fractional(name)
    ]
    if not once or layout["count"]:
        sure = (
            layout["count"]
            or layout.unpack
            or layout.across
            or (len(facts) < 30 and names.for_role(layout["label"], "label"))
        )
        if not sure and max(facts.agreement(unit, name) for name in layout["label"]) < SOME_AGREEMENT:
            raise Unclear(str(missing("worker", facts.names)), [layout.but(columns={"worker": NOBODY})])
        return []
    worker, doubtful = once[0], names.noun(once[0]) in names.PARTS | names.ASPECTS
    if doubtful or not all(facts.fix([worker], name) for name in once):
        readings = [layout.but(columns={"worker": name}) for name in (*once[:3], NOBODY)]
        raise Unclear(f"no column is named like a worker, and {listed(once)} may or may not be", readings)
    return [worker]


def _check_task(facts: Facts, layout: Layout, unit: Names, worker: Names) -> None:
    task, label = layout["task"], layout["label"][0]
    others = facts.but(*layout.columns.values())
    for role in ("task", "worker", "label"):
        if (copy := f"{layout[role][0]} (2)") in others:
            readings = [layout, layout.but(columns={role: copy})]
            raise Unclear(f"several columns are called {layout[role][0]!r}", readings)
    if facts.distinct(unit) == len(facts) and facts.distinct(worker) > 1 and others:
        if names.tokens(task[0]) == ("id",):
            readings = [layout.but(columns={"task": name}) for name in (*task, *others[:3])]
            raise Unclear(f"column {task[0]!r} never repeats, so it may only number the rows", readings)
    elif not names.for_role(task, "task"):
        again = items.repeats(facts, unit, worker) > 0.1 * len(facts)
        if again or not worker:
            raise Unclear(str(missing("task", facts.names)), [layout])
    for name in others:
        # Where each worker saw only one system, nothing but the votes shows that it is part of the item.
        if names.noun(name) in names.PARTS and not facts.fix(unit, name):
            if facts.agreement([*unit, name], label) > facts.agreement(unit, label) + 2 * SOME_AGREEMENT:
                readings = [layout.but(columns={"task": [*task, name]}), layout]
                raise Unclear(f"{name!r} may be part of the item, or may describe the worker", readings)
