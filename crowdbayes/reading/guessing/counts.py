"""Columns that count each class's votes."""

from collections.abc import Hashable, Iterator

import numpy as np

from crowdbayes.errors import InputError
from crowdbayes.reading.guessing import names
from crowdbayes.reading.guessing.facts import SOME_AGREEMENT, Facts, Names
from crowdbayes.tables.spelling import listed

_SAMPLE_ROWS = 2000
_MOST_COLUMNS_SEARCHED = 60


def find(facts: Facts, free: Names, sure: bool) -> list[Hashable]:
    """Neighbours whose total is fixed or stated beside them, or else where one gains as the others lose."""
    some = Facts(facts.frame.iloc[:: 1 + len(facts) // _SAMPLE_ROWS])
    if len(free) > _MOST_COLUMNS_SEARCHED and some.numbers(free[len(free) // 2]) is None:
        return []
    numbers = {name: x for name in free if (x := some.numbers(name)) is not None and np.nanmin(x) >= 0}
    if len(columns := list(numbers)) < 2:
        return []
    table = np.nan_to_num(np.column_stack(list(numbers.values())))
    for run in _runs(len(columns)):
        summary = any(len(names.tokens(name)) == 1 and names.is_derived(name) for name in columns[run])
        if not summary and _add_up(table, run, columns[run]):
            return columns[run]
    whole = [
        j for j, name in enumerate(columns) if not (table[:, j] % 1).any() and not facts.is_bookkeeping(name)
    ]
    block = table[:, whole]
    rivals = len(whole) > 1 and len(table) >= 8 and block.max() > 1 and _rivalry(block) > 0.5 / len(whole)
    dense = all(np.isfinite(numbers[columns[j]]).mean() > 0.75 for j in whole)
    return [columns[j] for j in whole] if sure or (rivals and dense and (block == 0).mean() > 0.2) else []


def _runs(n: int) -> Iterator[slice]:
    """Longest first."""
    for length in range(n, 1, -1) if n <= _MOST_COLUMNS_SEARCHED else [n]:
        yield from (slice(start, start + length) for start in range(n - length + 1))


def _add_up(table: np.ndarray, run: slice, columns: Names) -> bool:
    """Shares and ranks add up too, and are refused."""
    block = table[:, run]
    total = block.sum(1)
    usual = float(np.median(total))
    fixed = len(table) > 3 and usual > 0 and (abs(total - usual) < 0.02).mean() >= 0.75
    stated = len(columns) < table.shape[1] and (table == total[:, None]).all(0).any()
    if not (fixed or stated) or _rivalry(block) < -SOME_AGREEMENT:
        return False
    if (block % 1).any():
        if fixed and round(usual, 1) in (1, 100):
            raise InputError(f"the columns {listed(columns, 4)} hold shares of the votes: give their counts")
        return False
    if len(columns) > 2 and (np.sort(block) == np.arange(1, len(columns) + 1)).all():
        raise InputError(f"the columns {listed(columns, 4)} hold rankings, which are not supported")
    return bool((block == 0).any() or (len(table) >= 8 and _rivalry(block) > SOME_AGREEMENT / len(columns)))


def _rivalry(table: np.ndarray) -> float:
    """The mean correlation of two columns, turned round."""
    spread = table.var(0).sum()
    return float((spread - table.sum(1).var()) / max(spread * (table.shape[1] - 1), 1e-9))
