"""Steps that every table takes on its coded rows: drop, sort, and count a repeat once."""

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.tables.ids import Integers, Mask
from crowdbayes.tables.spelling import count


def usable(notes: list[str], faults: dict[str, Mask]) -> Mask:
    """The rows with none of these faults. The others are counted in `notes`."""
    keep = np.ones(len(next(iter(faults.values()))), bool)
    for reason, faulty in faults.items():
        if dropped := int(np.count_nonzero(faulty & keep)):
            notes.append(f"Dropped {count(dropped, 'row')} {reason}.")
            keep &= ~faulty
    if not keep.any():
        raise InputError(f"the table has no usable votes. {' '.join(notes)}")
    return keep


def sort_rows(*columns: Integers) -> list[Integers]:
    """Sort rows of codes (-1 or more) by the first column, then the second, and so on."""
    lows = [min(int(column.min()), 0) for column in columns]
    widths = [(int(column.max()) - low).bit_length() for column, low in zip(columns, lows, strict=True)]
    if sum(widths) > 63:
        order = np.lexsort(columns[::-1])
        return [column[order].astype(np.int64) for column in columns]
    # Sorting one packed integer a row is several times faster than finding and applying an order.
    packed: Integers = np.zeros(len(columns[0]), np.int32 if sum(widths) < 32 else np.int64)
    for column, low, width in zip(columns, lows, widths, strict=True):
        packed <<= width
        packed += column.astype(packed.dtype) - low if low else column
    packed.sort()
    unpacked: list[Integers] = []
    for low, width in zip(lows[::-1], widths[::-1], strict=True):
        unpacked.append(np.bitwise_and(packed, (1 << width) - 1, dtype=np.int64))
        if low:
            unpacked[-1] += low
        packed >>= width
    return unpacked[::-1]


def first_votes(worker: Integers, *subject: Integers) -> Mask:
    """In sorted rows, where each worker's votes on each subject begin. Anonymous votes are never repeats."""
    first: Mask = worker < 0
    first[0] = True
    for column in (worker, *subject):
        first[1:] |= column[1:] != column[:-1]
    return first


def once_each(
    notes: list[str], subject: list[Integers], worker: Integers, answer: Integers
) -> list[Integers]:
    """Sorted rows with one vote for each worker and subject: the answer that they gave most often."""
    rows = sort_rows(*subject, worker, answer)
    first = first_votes(rows[-2], *rows[:-2])
    if first.all():
        return rows
    notes.append(
        f"Dropped {count(int((~first).sum()), 'repeated vote')}: a worker counts once on each item,"
        " with the answer that they gave most often."
    )
    keep = first & np.append(first[1:], True)
    repeated = np.flatnonzero(~keep)
    run = np.flatnonzero(first[repeated] | (np.diff(rows[-1][repeated], prepend=-1) != 0))
    length, start = np.diff(run, append=len(repeated)), repeated[run]
    draw = _tie_breaks(rows, start)
    best = np.lexsort((draw, -length, np.cumsum(first[start])))[first[start]]
    keep[start[best]] = True
    return [rows.pop(0)[keep] for _ in range(len(rows))]  # Each is freed before the next is copied.


def _tie_breaks(rows: list[Integers], chosen: Integers) -> Integers:
    """A number for each chosen row that settles ties: it favours no answer, and ignores names."""
    *subject, worker, answer = (column + 1 for column in rows)
    voter, said = np.bincount(worker)[worker], np.bincount(answer).argsort(kind="stable").argsort()[answer]
    vote = (voter * 7919 + said) ** 2 % 1_000_003
    about = sum(np.bincount(column, vote)[column[chosen]] for column in subject)
    return draws(np.asarray(about, np.int64), voter[chosen], said[chosen])


def draws(*columns: Integers) -> Integers:
    """As `scramble`, but rows that are alike get different numbers."""
    alike = scramble(*columns)
    return scramble(alike, pd.Series(alike).groupby(alike).cumcount().to_numpy())


def scramble(*columns: Integers) -> Integers:
    """A number for each row that looks random and is always the same."""
    mixed = np.ones(len(columns[0]), np.int64)
    for column in columns:
        mixed = pd.util.hash_array(mixed + column).view(np.int64)
    return mixed
