"""Output that is whole or absent, and that a spreadsheet will not run."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

# A cell that begins like a formula gets an apostrophe, unless it is a plain number. So does one that
# already looks escaped, which is what lets the reader undo this exactly.
_FORMULA = r"'*[\s]*[=+\-@]"
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def escape(cells: pd.Series) -> pd.Series:
    """Text cells as a spreadsheet will show them and not run them."""
    risky = cells.str.match(_FORMULA, na=False) & ~cells.str.fullmatch(_NUMBER, na=False)
    return cells.mask(risky, "'" + cells) if risky.any() else cells


def unescape(cells: pd.Series) -> pd.Series:
    """Undo `escape`."""
    escaped = cells.str.match("'" + _FORMULA, na=False)
    return cells.mask(escaped, cells.str[1:]) if escaped.any() else cells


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
        frame = frame.reset_index()
    cells = {place: _safe(frame.iloc[:, place]) for place in range(frame.shape[1])}
    header = escape(pd.Series([str(name) for name in frame.columns], dtype="string"))
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        pd.DataFrame(cells).to_csv(file, index=False, header=header.tolist(), lineterminator="\r\n")


def _safe(column: pd.Series) -> pd.Series:
    return column if column.dtype.kind in "biufmM" else escape(column.astype("string[pyarrow]"))
