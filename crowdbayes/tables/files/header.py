"""Where a table begins among a grid's first rows, and whether it begins with names."""

import re
from collections.abc import Sequence
from itertools import islice, zip_longest
from statistics import median_low

from crowdbayes.errors import InputError
from crowdbayes.tables.synonyms import SYNONYMS, names_votes, plain

TOP_ROWS = 200
#: The columns' names, or their numbers if they have none.
Header = Sequence[str] | range
_NAMES = {"name", *SYNONYMS["task"], *SYNONYMS["worker"], *SYNONYMS["label"]}
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def heading(top: Sequence[Sequence[str]], has_header: bool | None) -> tuple[Header, int]:
    """The header, and the number of rows above the first that holds data."""
    above = _find_header(top)
    above += _heads_groups(top[above:])
    if has_header or (has_header is None and _names_a_role(top, above)):
        return top[above], above + 1
    rows = [[cell.strip() for cell in row] for row in top]
    below = [set(column) - {""} for column in zip_longest(*rows[above + 1 :], fillvalue="")]
    if has_header is None and not _is_data(rows[above], below):
        return top[above], above + 1
    first = next((i for i in range(above) if _is_data(rows[i], below)), above)
    return range(1, max(map(len, rows[first:])) + 1), first


def _heads_groups(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row only names groups of columns, leaving gaps, above a row that names each."""
    if len(rows) < 4 or all(rows[0][1:]) or names_votes(rows[0]) or not all(rows[1]):
        return False
    named = any(plain(cell) in _NAMES or plain(cell) in SYNONYMS["left"] for cell in rows[1])
    return named and not any(set(rows[1]) & set(row) for row in rows[2:])


def _names_a_role(top: Sequence[Sequence[str]], above: int) -> bool:
    """Whether a row has a word such as "task" that is not also a value in its column."""
    named = ((j, cell) for j, cell in enumerate(top[above]) if plain(cell) in _NAMES)
    return names_votes(top[above]) or any(
        [cell] not in (row[j : j + 1] for row in top[above + 1 :]) for j, cell in named
    )


def _is_data(row: list[str], below: list[set[str]]) -> bool:
    """Whether no cell stands out from its column, as a name would, and some are just like theirs."""
    cells = [(cell, column) for cell, column in zip_longest(row, below, fillvalue="") if cell]
    numbered = [cell for cell, _ in cells if cell.isdecimal()]
    if len(numbered) > 2 and numbered in ([str(n + k) for n in range(len(numbered))] for k in (0, 1)):
        return False  # as pandas names columns, and people number raters
    if not "".join(row[:1]) and below and len(below[0]) > 10:
        return False  # the nameless corner above the rows' names
    alike = [_is_like(cell, set(column)) for cell, column in cells]
    return False not in alike and 2 * alike.count(True) >= max(len(alike), 1) and len(below) > 1


def _is_like(cell: str, column: set[str]) -> bool | None:
    """None in a column of words that are all their own, which cannot tell."""
    if cell in column:
        return True
    numbers = [float(other) for other in column if _NUMBER.fullmatch(other)]
    if numbers and 2 * len(numbers) > len(column):
        low, high = min(numbers), max(numbers)
        return bool(_NUMBER.fullmatch(cell)) and 2 * low - high - 1 <= float(cell) <= 2 * high - low + 1
    forms = {re.sub(r"-?\d+", "0", other) for other in column}
    if re.sub(r"-?\d+", "0", cell) in forms:
        return True
    return None if len(forms) > 20 else False


def _find_header(top: Sequence[Sequence[str]]) -> int:
    """Which of the first rows is the header: one that names the columns of votes, else the first full one."""
    rows = list(islice((i for i, row in enumerate(top) if "".join(row).strip()), 30))
    if not rows:
        raise InputError("the file is empty")
    if (named := next((i for i in rows if names_votes(top[i])), None)) is not None:
        return named
    if all(map(str.strip, top[0])) and len(top[0]) >= max(3, *map(len, top)):
        return 0
    filled = {
        i: places for i, row in enumerate(top) if (places := [j for j, c in enumerate(row) if c.strip()])
    }
    body = list(filled.values())[len(filled) // 2 :]
    reach, least = median_low(places[-1] for places in body), min(2, median_low(map(len, body)))
    full = (i for i, places in filled.items() if places[-1] >= reach and len(places) >= least)
    return next(
        (i for i in full if len(filled[i]) > 2 or not _is_title(top[i], filled, i)), next(iter(filled))
    )


def _is_title(row: Sequence[str], filled: dict[int, list[int]], number: int) -> bool:
    """Whether a short row is a remark such as `Exported:,Monday` above a table as narrow as itself."""
    first = row[filled[number][0]].strip()
    return first.endswith(":") or first.startswith("# ")
