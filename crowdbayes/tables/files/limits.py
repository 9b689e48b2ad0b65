"""The most that the readers take. Each limit is far above a real job's size."""

from crowdbayes.errors import InputError

FILE_BYTES = 4 * 10**9
DOCUMENT_BYTES = 10**9  # JSON and workbooks, which take many times their size in memory
ROWS = 50_000_000
COLUMNS = 100_000
CELLS = 500_000_000
SHEET_CELLS = 100_000_000
CELL_CHARACTERS = 10_000_000
EXPANSION = 200  # of a compressed file, once it passes SMALL_BYTES
SMALL_BYTES = 10**8
SMALL_ROWS = 500_000  # no limit: longer columns are held as codes, to save memory
QUESTIONS = 1_000


def check(amount: int, limit: int, unit: str) -> None:
    """Refuse an amount past its limit."""
    if amount > limit:
        raise InputError(f"it has more than {limit:,} {unit}, which is the limit")


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table that is too long, too wide or too large."""
    check(rows, ROWS, "rows")
    check(columns, COLUMNS, "columns")
    check(rows * columns, CELLS, "cells")


def unpacked_bytes(packed: int) -> int:
    """The most that this many compressed bytes may grow to."""
    return min(FILE_BYTES, max(SMALL_BYTES, EXPANSION * packed))
