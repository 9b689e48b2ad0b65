"""Output that is whole or absent, and that a spreadsheet will not run."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_BLOCK_ROWS = 100_000

# A cell that begins like a formula gets an apostrophe, unless it is a plain number. So does one that
# already looks escaped, which is what lets the reader undo this exactly.
_FORMULA = r"'*\s*[=+\-@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}]"
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"


def escape(cells: pa.Array) -> pa.Array:
    """Text cells as a spreadsheet will show them and not run them."""
    risky = pc.match_substring_regex(cells, f"^{_FORMULA}")
    if not pc.any(risky).as_py():
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, f"^{_NUMBER}$"))
    return pc.if_else(risky, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def unescape(cells: pa.Array) -> pa.Array:
    """Undo `escape`."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, f"^'({_FORMULA})", r"\1", max_replacements=1)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A scratch path beside `path`, which takes its place only if the block ends well."""
    target = Path(path)
    scratch = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        yield scratch
        scratch.replace(target)
    except OSError as error:
        if error.filename == str(scratch):
            error.filename = str(target)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_csv(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write UTF-8 CSV atomically. An index is written as the first column if it has a name."""
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(",".join(_cells(pd.Series(frame.columns, dtype=object)).to_pylist()).encode() + b"\n")
        for start in range(0, len(frame), _BLOCK_ROWS):
            columns = [_cells(column) for _, column in frame.iloc[start : start + _BLOCK_ROWS].items()]
            lines = pc.binary_join_element_wise(*columns, pa.scalar(",", pa.large_string()))
            file.write("\n".join([*lines.to_pylist(), ""]).encode())


def _cells(column: pd.Series) -> pa.Array:
    """A column as CSV cells. Arrow formats numbers five times as fast as pandas does."""
    if column.dtype.kind in "iuf":
        return pa.array(column, from_pandas=True).cast(pa.large_string()).fill_null("")
    cells = escape(pa.array(column.astype("string[pyarrow]"), pa.large_string()).fill_null(""))
    awkward = pc.match_substring_regex(cells, r'[",;|\t\r\n]')
    if not pc.any(awkward).as_py():
        return cells
    inner = pc.replace_substring(cells, '"', '""')
    return pc.if_else(
        awkward, pc.replace_substring_regex(inner, r"(?s)^(.*)$", r'"\1"', max_replacements=1), cells
    )
