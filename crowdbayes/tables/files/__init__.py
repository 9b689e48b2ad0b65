"""The one reader of files: votes, keys, gold and campaign rounds all come through `read_frame`."""

import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa

from crowdbayes.errors import InputError
from crowdbayes.tables.columns import as_frame
from crowdbayes.tables.files import content, delimited, limits, records, workbook

_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*[{\[\]]|\{\s*["}])')
# `zipfile` raises NotImplementedError for a garbled method or version.
_DAMAGE = (
    pa.ArrowException,
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    NotImplementedError,
    EOFError,
    UnicodeError,
)


def is_file(source: Any) -> bool:
    """Whether this is a path or an open file, and not a frame."""
    return isinstance(source, str | os.PathLike) or hasattr(type(source), "read")


@contextmanager
def blame(source: Any) -> Iterator[None]:
    """Put the file's name before any complaint about it, once."""
    prefix = f"{source}: " if isinstance(source, str | os.PathLike) else ""
    try:
        yield
    except InputError as error:
        error.args = (prefix + str(error.args[0]).removeprefix(prefix), *error.args[1:])
        raise
    except RecursionError:
        raise InputError(f"{prefix}its JSON is nested too deeply") from None
    except _DAMAGE as error:
        raise InputError(f"{prefix}the file is damaged ({' '.join(str(error).split())[:200]})") from None


def read_frame(
    source: Any, sheet: str | None = None, notes: list[str] | None = None, header: bool | None = True
) -> pd.DataFrame:
    """The table in a CSV, TSV, Excel, JSON, JSON Lines or Parquet file, told apart by content.

    Cells are text as written, "" if empty, and the index is each row's number in the file.
    Parquet keeps its types, and a pandas, Polars or Arrow frame passes through.
    With no `header`, which None leaves to the cells to show, the columns are the numbers from 1.
    """
    if not is_file(source):
        return as_frame(source)
    notes = [] if notes is None else notes
    with blame(source):
        data = content.load(source)
        if data.startswith(b"PAR1"):
            return _parquet(data)
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return workbook.parse(data, sheet, notes, header)
        data = content.as_utf8(data, notes)
        if _JSON.match(data) or (str(source).lower().endswith((".json", ".jsonl")) and b"{" in data):
            return records.parse(data)
        return delimited.parse(data, notes, header)


def _parquet(data: bytes) -> pd.DataFrame:
    import pyarrow.parquet as pq

    try:
        about = pq.read_metadata(pa.BufferReader(data))
        limits.check_shape(about.num_rows, about.num_columns)
        flat = [column.name for column in about.schema if column.path == column.name]
        table = pq.ParquetFile(pa.BufferReader(data), read_dictionary=flat).read()
        table.validate(full=True)
    except OSError as error:  # how Arrow reports a broken footer or page
        raise pa.ArrowInvalid(str(error)) from None
    types = {
        column.type: pd.ArrowDtype(column.type)
        for column in table.schema
        if pa.types.is_dictionary(column.type)
    }
    frame = table.replace_schema_metadata().to_pandas(
        integer_object_nulls=True, types_mapper=types.get if len(table) > limits.SMALL_ROWS else None
    )
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
