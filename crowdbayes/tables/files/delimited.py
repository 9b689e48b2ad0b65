"""CSV and its relatives."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from crowdbayes.errors import InputError
from crowdbayes.tables.files import grid, limits
from crowdbayes.tables.files.header import TOP_ROWS, heading

_SAMPLE_BYTES = 1 << 21


def parse(data: bytes, notes: list[str], has_header: bool | None) -> pd.DataFrame:
    """The table in UTF-8 text whose cells are separated by commas, semicolons, tabs or bars."""
    if b"\0" in data:
        raise InputError(
            f"line {data.count(10, 0, data.index(0)) + 1} has a NUL byte: this is not a text table"
        )
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    sample = data[:_SAMPLE_BYTES]
    marks = [mark for mark in ",;\t|" if mark.encode() in sample] or [","]
    separator = max(marks, key=partial(_evenness, sample)) if marks[1:] else marks[0]
    top = list(islice(_rows(data, separator), TOP_ROWS))
    header, skipped = heading(top, has_header)
    limits.check_shape(0, len(header))
    quoted = b'"' in data
    spaced = quoted and f'{separator} "'.encode() in data  # Arrow would keep the quotes
    # An unclosed quote swallows lines in silence, so every line must be accounted for.
    n_rows = _lines(data) - skipped if quoted else None
    columns = None if spaced else _with_arrow(data, separator, skipped, len(header), n_rows)
    if columns is None:
        columns = grid.from_rows(header, islice(_rows(data, separator), skipped, None), skipped + 1)
    return grid.to_frame(header, columns, skipped + 1, notes)


def _rows(data: bytes, separator: str, strict: bool = True) -> Iterator[list[str]]:
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "ignore", newline="")
    lines = (line.rstrip(" \r\n") + "\n" if line.rstrip(" \r\n").endswith('"') else line for line in text)
    done = 0
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict):
            done += 1
            yield row
    except csv.Error as error:
        raise InputError(
            f"row {done + 1} has a stray or unclosed quote, or too long a cell ({error})"
        ) from None


def _evenness(sample: bytes, separator: str) -> tuple[int, bool, int]:
    """How many of the first rows split, and split alike. `csv.Sniffer` gives up on a title or short rows."""
    widths = Counter(len(row) for row in islice(_rows(sample, separator, False), TOP_ROWS) if row[1:])
    evenness, width = max(((rows + widths.total(), width) for width, rows in widths.items()), default=(0, 0))
    return evenness, separator == "\t" and evenness > 0, width  # cells may hold commas alike, but hardly tabs


def _with_arrow(
    data: bytes, separator: str, skipped: int, width: int, n_rows: int | None
) -> list[pa.ChunkedArray] | None:
    """The columns, many times faster than `csv` gives them, if every row is one line of `width` cells."""
    names = [str(j) for j in range(width)]
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=skipped, block_size=max(1 << 21, width << 12)
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
        limits.check_shape(len(table), width)
        if n_rows in (None, len(table)):
            return list(table.columns)
    return None


def _lines(data: bytes) -> int:
    breaks = data.count(b"\n") + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)
    return breaks + (not data.endswith((b"\n", b"\r")))
