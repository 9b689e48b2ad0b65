"""What counts as one item, in a table with a row for each vote."""

from collections.abc import Hashable

import numpy as np

from crowdbayes.reading.guessing import names
from crowdbayes.reading.guessing.facts import NEARLY_ALL, SOME_AGREEMENT, Facts, Names


def repeats(facts: Facts, task: Names, worker: Names) -> int:
    """The rows on which a worker meets a task again."""
    return len(facts) - facts.distinct([*task, *worker]) if worker else 0


def choose(facts: Facts, free: Names, worker: Names, label: Hashable | None) -> Hashable | None:
    """The column that best names the task: by its name, unless it only numbers rows or fits worse."""
    named = [name for name in names.for_role(free, "task") if facts.filled(name)]
    shared = [name for name in named if 1 < facts.distinct([name]) < len(facts) and facts.filled(name) > 0.5]
    if named and (str(named[0]).casefold() == "task" or (worker and facts.distinct(worker) == 1)):
        return named[0]
    if named and shared[:1] != named[:1] and facts.distinct(named[:1]) > 1:
        # The first never repeats. Another is the task only if each worker meets it once.
        others = shared + [name for name in free if worker and name not in named and _could_name(facts, name)]
        return next((name for name in others if not worker or facts.identify([name, *worker])), named[0])
    if not shared:
        unnamed = [name for name in free if _could_name(facts, name)]
        whole = [name for name in unnamed if worker and facts.identify([name, *worker])]
        best = max(whole or unnamed, key=lambda name: facts.distinct([name]), default=None)
        return named[0] if named and (best is None or not repeats(facts, named[:1], worker)) else best
    label = label or next(
        (name for name in free if name not in named and not facts.is_bookkeeping(name)), None
    )
    if label is None or len(shared) == 1:
        return shared[0]
    # Each worker's own numbering of the items looks like a task too, but their votes do not agree on it.
    once = [name for name in shared if facts.identify([name, *worker])] if worker else shared
    fit = {name: facts.agreement([name], label) for name in once}
    best = max(fit, key=fit.__getitem__, default=shared[0])
    return best if shared[0] not in fit or fit[best] > fit[shared[0]] + 2 * SOME_AGREEMENT else shared[0]


def _could_name(facts: Facts, name: Hashable) -> bool:
    if facts.is_bookkeeping(name) or facts.is_fractional(name):
        return False
    return 1 < facts.distinct([name]) < len(facts) and facts.filled(name) >= NEARLY_ALL


def splitters(facts: Facts, task: Names, worker: Names, free: Names) -> list[Hashable]:
    """The columns that show one task to be several: its models, say, or the aspects that were rated."""
    found: list[Hashable] = []
    free = [name for name in free if _could_name(facts, name)]
    free.sort(key=lambda name: not names.mentions(name, names.ASPECTS | names.PARTS))
    while splitting := [name for name in free if _splits(facts, [*task, *found], worker, name)]:
        found.append(min(splitting, key=lambda name: repeats(facts, [*task, *found, name], worker)))
    return found


def _splits(facts: Facts, task: Names, worker: Names, name: Hashable) -> bool:
    n_tasks, n_parts = facts.distinct(task), facts.distinct([*task, name])
    if n_parts == n_tasks or facts.is_about_workers(worker, name):
        return False
    named, sizes = names.noun(name) in names.ASPECTS | names.PARTS, np.bincount(facts.key([*task, name]))
    before, after = repeats(facts, task, worker), repeats(facts, [*task, name], worker)
    if before > (1 - NEARLY_ALL) * len(facts):
        # An id of the row would tell repeats apart too, but other workers would not share it.
        shared = n_parts <= 0.7 * len(facts) or facts.distinct([name]) <= 0.2 * len(facts) or named
        # An answer tells some apart by chance. A part of the design tells all apart, or with another part.
        even = np.bincount(sizes).max() >= NEARLY_ALL * n_parts and n_parts >= 1.5 * n_tasks
        return shared and (after <= (1 - NEARLY_ALL) * before or (after < before and (named or even)))
    if n_parts > 0.7 * len(facts):
        return named and bool(worker) and after < before
    even = n_parts >= 8 and np.bincount(sizes).max() >= NEARLY_ALL * n_parts and n_parts >= 1.5 * n_tasks
    text = facts.is_prose(name) or str(name).casefold() in ("text", "sentence")
    return bool(named or even or (text and facts.fix([name], task[0])))


def with_twin(facts: Facts, task: Names) -> list[Hashable]:
    """One of "word 1" and "word 2" is half a name."""
    twins = [pair for pair in names.twins(facts.names) if set(pair) & set(task)]
    whole = {*task, *(name for pair in twins for name in pair)}
    return [name for name in facts.frame.columns if name in whole]


def details(facts: Facts, task: Names, free: Names) -> list[Hashable]:
    """The item's own columns. Where tasks seldom repeat, a worker's address would pass for one."""
    free = [name for name in free if not names.mentions(name, names.OCCASIONS | names.WORKERS)]
    if facts.identify(task):
        free = names.for_role(free, "task")
    return [name for name in facts.names if name in free and facts.filled(name) and facts.fix(task, name)]
