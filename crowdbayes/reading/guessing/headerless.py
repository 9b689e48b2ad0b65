"""Tables with a row for each vote and no names for their columns."""

from itertools import permutations

from crowdbayes.reading.guessing import blocks
from crowdbayes.reading.guessing.facts import SOME_AGREEMENT, Facts
from crowdbayes.reading.layout import Layout, Unclear


def guess(facts: Facts, given: Layout) -> Layout | None:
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
    if fits[best] >= 2 * max([SOME_AGREEMENT, *(fits[roles] for roles in others)]):
        return readings[0]
    if len(facts.names) > 3 or blocks.fit(facts, facts.names) > 3 * SOME_AGREEMENT:
        return None  # a column for each worker
    raise Unclear("the file has no header, and its cells do not show which column is the task", readings)
