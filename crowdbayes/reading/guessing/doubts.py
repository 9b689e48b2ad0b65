"""Signs that a guessed reading of a long table is wrong. Each stops it, with the likely readings."""

from crowdbayes.reading.guessing import items, names
from crowdbayes.reading.guessing.facts import SOME_AGREEMENT, Facts, Names
from crowdbayes.reading.layout import Layout, Unclear
from crowdbayes.tables.columns import missing
from crowdbayes.tables.spelling import listed

_CLEARLY_MORE = 1.5 * SOME_AGREEMENT


def about_the_label(facts: Facts, layout: Layout, unit: Names, chosen: Names, others: Names) -> None:
    """A column with only a weak claim by name must not be the one on which workers agree far less."""
    least = max(facts.agreement(unit, name) for name in chosen) + _CLEARLY_MORE
    if better := [name for name in others if facts.agreement(unit, name) > least]:
        readings = [layout.but(columns={"label": label}) for label in (*better[:3], list(chosen))]
        raise Unclear(f"workers agree far more on {listed(better)} than on {listed(chosen)}", readings)


def about_the_task(facts: Facts, layout: Layout, first: Names, worker: Names) -> None:
    """`first` is what named the task before other columns split it."""
    task, unit = layout["task"], [*layout["task"], *layout["aspect"]]
    others = facts.but(*layout.columns.values())
    if facts.distinct(unit) == len(facts) and facts.distinct(worker) > 1:
        if others and names.tokens(task[0]) == ("id",):
            readings = [layout.but(columns={"task": name}) for name in (*task, *others[:3])]
            raise Unclear(f"column {task[0]!r} never repeats, so it may only number the rows", readings)
    elif not names.for_role(task, "task") and (
        not worker or facts.identify(worker) or items.repeats(facts, unit, worker) > 0.1 * len(facts)
    ):
        raise Unclear(str(missing("task", facts.names)), [layout] * (not worker))

    def fit(columns: Names) -> float:
        return facts.agreement([*columns, *layout["aspect"]], layout["label"][0])

    added = [name for name in task if name not in first]
    by_name = worker and any(names.noun(name) in names.PARTS for name in added)
    if added and not by_name and fit(first) > 3 * SOME_AGREEMENT and fit(task) < fit(first) + SOME_AGREEMENT:
        readings = [layout.but(columns={"task": first, "worker": [*added, *worker]}), layout]
        raise Unclear(
            f"votes agree as much across {listed(added)}, so it may name the worker and not the item",
            readings,
        )
    # Where no worker meets two systems or queries, only the votes show that these are part of the item.
    for name in others:
        part = names.noun(name) in names.PARTS or (
            names.for_role([name], "task") and not facts.identify([name])
        )
        if not part or facts.fix(unit, name) or facts.distinct(unit) == len(facts):
            continue
        alone = facts.distinct([*unit, name]) > 0.7 * len(facts)
        if fit(task) < SOME_AGREEMENT if alone else fit([*task, name]) > fit(task) + _CLEARLY_MORE:
            readings = [layout.but(columns={"task": [*task, name]}), layout]
            raise Unclear(f"{name!r} differs within a task, and may be part of the item", readings)
