"""From a grid of text, as people lay one out, to a frame, without what is empty."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from crowdbayes.errors import InputError
from crowdbayes.tables.files import limits
from crowdbayes.tables.files.header import Header
from crowdbayes.tables.ids import Integers
from crowdbayes.tables.spelling import count
from crowdbayes.tables.synonyms import plain
from crowdbayes.tables.writing import unescape


def from_rows(header: Header, rows: Iterable[Sequence[str]], first_row: int) -> list[pa.ChunkedArray]:
    """The columns of rows of any length. Short rows are padded, and a cell past the header is an error."""
    width, rows, seen = len(header), iter(rows), 0
    chunks: list[list[pa.Array]] = [[] for _ in header]
    while batch := list(islice(rows, max(1, 100_000 // width, 200))):
        limits.check_shape(seen + len(batch), width)
        for i, row in enumerate(batch):
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise InputError(
                        f"row {first_row + seen + i} has {len(row)} cells and the header has {width}:"
                        " put quotes around a cell that holds the separator"
                    )
                batch[i] = [*row[:width], *[""] * (width - len(row))]
        for chunk, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            chunk.append(pa.array(cells, pa.large_string()))
        seen += len(batch)
    return [pa.chunked_array(chunk, pa.large_string()) for chunk in chunks]


def to_frame(
    header: Header, columns: list[pa.ChunkedArray], first_row: int, notes: list[str]
) -> pd.DataFrame:
    """Trimmed cells, indexed by their row number, without empty rows and nameless empty columns."""
    named = not isinstance(header, range)
    written = pa.array(header if named else [""] * len(header), pa.large_string())
    names = unescape(pc.utf8_trim_whitespace(written)).to_pylist()
    for j in range(len(columns)):
        columns[j] = unescape(pa.chunked_array(map(_trimmed, columns[j].chunks), pa.large_string()))
    kept = [j for j, name in enumerate(names) if name or pc.any(pc.not_equal(columns[j], "")).as_py()]
    names, columns = [names[j] for j in kept], [columns[j] for j in kept]
    frame = pa.table(columns, [str(j) for j in kept]).to_pandas()
    frame.columns = pd.Index(names if named else [header[j] for j in kept])
    frame.index = pd.RangeIndex(first_row, first_row + len(frame))
    repeats = _rows_equal(columns, names) if named else np.arange(0)
    if len(repeats):
        notes.append(f"Dropped {count(len(repeats), 'row')} repeating the header.")
    keep = np.ones(len(frame), bool)
    keep[_rows_equal(columns, [""] * len(names))] = keep[repeats] = False
    end = len(keep) - int(keep[::-1].argmax()) if keep.any() else 0
    if end > 1 and _is_total([column[end - 1].as_py() for column in columns], columns[0]):
        notes.append(f"Dropped row {frame.index[end - 1]}, which holds totals.")
        end -= 1
    return frame.iloc[:end] if keep[:end].all() else frame.iloc[:end][keep[:end]]


def _trimmed(cells: pa.Array) -> pa.Array:
    trimmed = pc.utf8_trim_whitespace(cells)
    return cells if trimmed.equals(cells) else trimmed  # most need no copy kept


def _is_total(row: list[str], first_column: pa.ChunkedArray) -> bool:
    if (
        plain(row[0]) not in ("total", "totals", "grandtotal")
        or pc.sum(pc.equal(first_column, row[0])).as_py() > 1
    ):
        return False
    return not any(map(str.isalpha, "".join(row[1:])))


def _rows_equal(columns: list[pa.ChunkedArray], cells: list[str]) -> Integers:
    rows: Integers = np.flatnonzero(pc.equal(columns[0], cells[0]))
    for column, cell in zip(columns[1:], cells[1:], strict=True):
        if len(rows):
            rows = rows[pc.equal(column, cell).to_numpy()[rows]]
    return rows
