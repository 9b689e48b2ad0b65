"""What a block of columns holds: votes, workers' ids, or sums of the others."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from crowdbayes.reading.cells import Cells
from crowdbayes.reading.guessing import names
from crowdbayes.reading.guessing.facts import NEARLY_ALL, SOME_AGREEMENT, Facts, Names, agreement

_SAMPLE_ROWS = 2000


def sample(facts: Facts, columns: Names) -> Cells:
    """The cells of some rows."""
    if (known := tuple(columns)) not in facts.samples:
        facts.samples[known] = Cells.of(
            facts.frame.iloc[:: 1 + len(facts) // _SAMPLE_ROWS], list(known)
        ).meant()
    return facts.samples[known]


def fit(facts: Facts, columns: Names) -> float:
    """How far the columns agree on a row."""
    return _agreement(sample(facts, columns))


def fit_down(facts: Facts, columns: Names) -> float:
    """How far the rows agree on a column."""
    cells = sample(facts, columns)
    return _agreement(cells._replace(row=cells.column))


def _agreement(cells: Cells) -> float:
    number = cells.numbers()
    if not len(number) or (known := np.isfinite(number)).mean() < NEARLY_ALL:
        return agreement(cells.row, cells.codes)
    return agreement(cells.row[known], cells.codes[known], number[known])


def voting(facts: Facts, free: Names) -> tuple[list[Hashable], float]:
    """The most columns that share their values and agree, and how far they do."""
    if len(free) < 2:
        return [], 0.0
    cells = sample(facts, free)
    groups = [group for group in cells.scales().values() if len(group) > 1]
    fits = [(_agreement(cells.take(np.isin(cells.column, group))), group) for group in groups]
    agreed, group = max(fits, key=lambda one: (one[0] > SOME_AGREEMENT, len(one[1]), one[0]), default=(0, []))
    if strays := _strays(cells.take(np.isin(cells.column, group))):
        group = [j for j in group if j not in strays]
        agreed = _agreement(cells.take(np.isin(cells.column, group)))
    # A worker of few votes may have none in the sample.
    unseen = np.flatnonzero(np.bincount(cells.column, minlength=len(free)) < 5 * (len(facts) >= _SAMPLE_ROWS))
    if group and len(unseen := np.setdiff1d(unseen, group)):
        theirs, usual = (
            Cells.of(facts.frame, [free[j] for j in unseen.tolist()]).meant(),
            cells.take(np.isin(cells.column, group)),
        )
        known = theirs.ids.isin(usual.ids[np.unique(usual.codes)])[theirs.codes]
        known |= ~np.isnan(theirs.numbers()) & ~np.isnan(usual.numbers()).any()
        group = sorted({*group, *unseen[theirs.column[known]].tolist()})
    return [free[j] for j in group], agreed


def _strays(cells: Cells) -> list[int]:
    """Numbers such as a word's length: often off the others' scale, and unrelated to them."""
    if np.isnan(number := cells.numbers()).any() or len(np.unique(cells.column)) < 3:
        return []
    table = pd.DataFrame({"column": cells.column, "row": cells.row, "own": number})
    by_row, by_column = table.groupby("row").own, table.groupby("column").own
    table["rest"] = (by_row.transform("sum") - table.own) / (by_row.transform("size") - 1)
    within = table.own.between(by_column.min().median(), by_column.max().median())
    off = within.groupby(table.column).agg(["mean", "size"]).query("mean < 0.6 and size >= 8").index
    parts = (table[table.column == j] for j in off)
    return [part.column.iloc[0] for part in parts if not (part.own.std() and part.own.corr(part.rest) > 0.3)]


def filler(cells: Cells) -> list[str]:
    """A 0 or -1 that stands for no vote: it fills much of the table, and hides the rest's agreement."""
    if not len(cells.codes):
        return []
    uses = np.bincount(cells.codes)
    if cells.ids[uses.argmax()] not in ("0", "-1") or uses.max() < 0.3 * uses.sum() or len(uses) < 3:
        return []
    rest = cells.take(cells.codes != uses.argmax())
    hidden = len(rest.codes) >= 50 and _agreement(rest) > SOME_AGREEMENT + 3 * max(_agreement(cells), 0)
    return [cells.ids[uses.argmax()]] * hidden


def joining(facts: Facts, family: Names, others: Names) -> list[Hashable]:
    """Other columns on a family's scale. Numbers overlap by accident, so those need a worker's name."""
    others = [
        name for name in others if facts.numbers(name) is None or names.mentions(name, names.NUMBERED_WORKERS)
    ]
    others = [name for name in others if not names.for_role([name], "task") and not facts.is_prose(name)]
    if not others:
        return []
    groups = sample(facts, [*others, *family]).scales().values()
    return [others[j] for group in groups if group[-1] >= len(others) for j in group if j < len(others)]


def is_row_id(facts: Facts, name: Hashable) -> bool:
    """Whether this first column numbers the rows, though its numbers may be among the votes'."""
    if name != facts.names[0] or facts.distinct([name]) < len(facts) or facts.is_fractional(name):
        return False
    number = facts.numbers(name)
    return number is not None and (len(facts) > 30 or (len(facts) > 2 and bool((np.diff(number) > 0).all())))


def are_ids(facts: Facts, family: Names) -> bool:
    """Whether these name the workers beside their votes: no row has one twice."""
    cells = sample(facts, family)
    once = len(pd.unique(cells.row * len(cells.ids) + cells.codes)) >= 0.98 * len(cells.row)
    return once and not facts.is_fractional(family[0]) and not names.mentions(family[0], names.ANSWERS)


def means_and_sums(cells: Cells) -> list[int]:
    """The columns that are each row's mean or sum. The mean of all is the same with the mean among them."""
    number = cells.numbers()
    if np.isnan(number).any() or len(np.unique(cells.column)) < 3:
        return []
    total, size = np.bincount(cells.row, number)[cells.row], np.bincount(cells.row)[cells.row]
    telling = (np.bincount(cells.row, abs(number - total / size))[cells.row] > 0.2) & (size > 2)
    mean, summed = abs(number - total / size) <= 0.051, np.isclose(2 * number, total)
    rows, fractional, *hits = (
        np.bincount(cells.column, telling & x) for x in (True, number % 1 > 0, mean, summed)
    )
    return list(np.flatnonzero((rows >= np.where(fractional > 0, 3, 10)) & (np.maximum(*hits) == rows)))


def majority(cells: Cells) -> int | None:
    """A column that never departs from the others' majority, though each of them often does."""
    size, same = np.bincount(cells.row)[cells.row], pd.factorize(cells.row * len(cells.ids) + cells.codes)[0]
    backing = np.bincount(same)[same]
    most = pd.Series(backing).groupby(cells.row).transform("max").to_numpy()
    outvoted, seen = (np.bincount(cells.column, x) for x in ((backing < most) & (size > 3), size > 3))
    if len(seen) < 4 or not seen.any():
        return None
    full = np.flatnonzero(seen >= NEARLY_ALL * seen.max())
    best, *others = full[np.argsort(outvoted[full], kind="stable")]
    return int(best) if others and outvoted[best] == 0 and outvoted[others[0]] >= 10 else None
