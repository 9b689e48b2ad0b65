"""Tables with a row for each vote."""

from collections.abc import Hashable

from crowdbayes.reading.guessing import answers, doubts, items, names
from crowdbayes.reading.guessing.facts import SOME_AGREEMENT, Facts, Names
from crowdbayes.reading.layout import Layout, Unclear
from crowdbayes.reading.selectors import NOBODY
from crowdbayes.tables.columns import missing
from crowdbayes.tables.spelling import listed

#: Words for an answer that as often name the thing that is judged.
_WEAK = {"answer", "class", "category", "response", "value", "tag", "result", "classification"}


def guess(facts: Facts, given: Layout) -> Layout:
    """The roles that `given` leaves open, from the columns' names where the cells bear them out."""
    free = facts.but(*given.columns.values())
    workers = given["worker"] or names.for_role(free, "worker") or _subjects(facts, free)
    labels = given["label"] or sorted(
        names.for_role(facts.but(*given.columns.values(), workers), "label"), key=facts.is_prose
    )
    worker = [name for name in given["worker"] or workers[:1] if name != NOBODY]
    free = [name for name in free if name not in (*workers, *labels[:1])]
    facts = facts.sampled(given["task"] or names.for_role(free, "task")[:1])
    if labels and labels[0] in facts.names and 0.2 < facts.filled(labels[0]) < 0.8 and worker:
        # Rows with no vote, such as an experiment's instructions, show nothing of the design.
        facts = Facts(facts.frame[facts.coded(labels[0]).codes >= 0], facts.notes)
    chosen = None if given["task"] else items.choose(facts, free, worker, next(iter(labels), None))
    if not given["task"] and chosen is None:
        raise missing("task", facts.names)
    task = given["task"] or items.with_twin(facts, [chosen])
    if not given["worker"]:
        worker = _named_worker(facts, task, workers)

    strong = given["label"] or [name for name in labels if names.noun(name) not in _WEAK]
    rest = facts.but(*given.columns.values(), task, workers)
    if not answers.agreeing(
        facts, [*task, *labels[:1]], answers.varying(facts, [*task, *labels[:1]], worker, rest, [])
    ):
        strong = strong or labels[:1]  # nothing else could be the vote
    parts = items.splitters(facts, [*task, *given["aspect"]], worker, [n for n in rest if n not in strong])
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
        doubts.about_the_task(facts, layout, task, worker)
    own = items.details(facts, layout["task"], facts.but(*layout.columns.values()))
    return layout.but(columns={"details": given["details"] or own})


def _subjects(facts: Facts, free: Names) -> list[Hashable]:
    """In an experiment, the subject is the person who meets each stimulus."""
    subjects = [name for name in free if names.noun(name) == "subject"]
    others = [name for name in names.for_role(free, "task") if names.noun(name) in names.TASKS - {"subject"}]
    return subjects[:1] if subjects and any(not facts.fix(subjects[:1], name) for name in others) else []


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
    borne = [name for name in named if not facts.fix(unit, name)]
    if not borne and (boxes := answers.one_hot(facts, free)):
        return layout.but(columns={"label": boxes}, across="classes")
    varying = answers.varying(facts, unit, worker, free, borne)
    agreeing = answers.agreeing(facts, unit, sorted(varying, key=lambda name: name not in borne))
    if borne:
        chosen = [name for name in agreeing if name in borne] * (
            not names.is_usual(borne[0], "label")
        ) or borne[:1]
    else:
        varying, agreeing = ([n for n in found if not names.is_id(n)] for found in (varying, agreeing))
        chosen = agreeing or list(named[:1]) or varying * (len(varying) == 1 and bool(worker))
    if not chosen:
        likely = varying or [name for name in free if not facts.is_bookkeeping(name)]
        readings = [layout.but(columns={"label": name}) for name in likely[:4]]
        raise Unclear(str(missing("label", facts.names)), readings)
    others = [name for name in agreeing if name not in chosen]
    weak = bool(named) and (
        names.noun(named[0]) in _WEAK - {"answer"} or not names.is_usual(named[0], "label")
    )
    if named and not borne and agreeing:
        reason = f"{named[0]!r} never differs within a task, and {listed(agreeing)} does"
        if not weak:
            raise Unclear(reason, [layout.but(columns={"label": label}) for label in (agreeing, named[0])])
        facts.notes.append(f"{reason}.")
    elif weak:
        doubts.about_the_label(facts, layout, unit, chosen, others)
    if others := [name for name in others if not names.is_id(name)]:
        facts.notes.append(f"Left out {listed(others)}, which may be answers too.")
    return layout.but(columns={"label": [name for name in facts.names if name in chosen]})


def _unnamed_worker(facts: Facts, layout: Layout, unit: Names) -> list[Hashable]:
    """A column that each task meets once and other tasks meet too; if there is none, nobody."""
    if layout["count"]:
        return []
    if facts.identify(unit) and not layout.unpack:
        raise _no_worker(facts, [])
    free = [name for name in facts.but(*layout.columns.values()) if not facts.is_bookkeeping(name)]
    free = [name for name in free if not facts.identify([name]) and not facts.fix(unit, name)]
    once = [name for name in free if facts.identify([*unit, name]) and not facts.is_fractional(name)]
    if not once:
        sure = (
            layout.unpack or layout.across or (len(facts) < 30 and names.for_role(layout["label"], "label"))
        )
        if not sure and max(facts.agreement(unit, name) for name in layout["label"]) < SOME_AGREEMENT:
            raise _no_worker(facts, [layout.but(columns={"worker": NOBODY})])
        return []
    worker = once[:1]
    if "name" in names.tokens(once[0]):  # first and last
        worker = [name for name in free if "name" in names.tokens(name)]
    if names.noun(once[0]) in names.PARTS | names.ASPECTS or not all(
        facts.fix(worker, name) for name in once
    ):
        readings = [layout.but(columns={"worker": name}) for name in (*once[:3], NOBODY)]
        raise Unclear(f"no column is named like a worker, and {listed(once)} may or may not be", readings)
    return worker


def _no_worker(facts: Facts, readings: list[Layout]) -> Unclear:
    return Unclear(
        f"{missing('worker', facts.names)}, where @file is the file's name and @none nobody", readings
    )
