"""A file's bytes, unpacked, and its text."""

import gzip
import io
import zipfile
from pathlib import Path
from typing import Any

import pyarrow as pa

from crowdbayes.errors import InputError
from crowdbayes.tables.files import limits
from crowdbayes.tables.spelling import listed

# What spreadsheets and shells save. Among all known encodings, a few accented letters fit too many.
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932", "gb18030"]


def load(source: Any) -> bytes:
    """The bytes of a path or an open file. A gzip file, or a zip of one table, is unpacked."""
    data = _bytes(source)
    if data.startswith(b"\x1f\x8b"):
        room = limits.unpacked_bytes(len(data))
        return _at_most(gzip.GzipFile(fileobj=io.BytesIO(data)), room, "bytes when unpacked")
    if not data.startswith(b"PK\x03\x04") or (files := _unzipped(data)) is None:
        return data
    if len(files) != 1:
        raise InputError(f"the archive holds {listed(files) or 'nothing'}: unpack it and name one file")
    return files.popitem()[1]


def members(source: Any) -> dict[str, bytes]:
    """The files in a zip archive, by name. Anything else has none."""
    data = _bytes(source)
    return (data.startswith(b"PK\x03\x04") and _unzipped(data)) or {}


def _bytes(source: Any) -> bytes:
    if hasattr(source, "read"):
        return _at_most(source, limits.FILE_BYTES, "bytes")
    path = Path(source).expanduser()
    limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes")
    with path.open("rb") as file:
        return file.read() if path.is_file() else _at_most(file, limits.FILE_BYTES, "bytes")


def _unzipped(data: bytes) -> dict[str, bytes] | None:
    """None for a workbook, which is a zip archive too."""
    archive, room = zipfile.ZipFile(io.BytesIO(data)), limits.unpacked_bytes(len(data))
    limits.check(sum(member.file_size for member in archive.infolist()), room, "bytes when unpacked")
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise InputError("the archive has a password: unpack it first")
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX") and name[-1:] != "/"]
    if {"[Content_Types].xml", "mimetype"} & set(names):
        return None
    return {name: _at_most(archive.open(name), room, "bytes when unpacked") for name in sorted(names)}


def _at_most(file: Any, limit: int, unit: str) -> bytes:
    data = io.BytesIO()
    while block := file.read(1 << 20):
        data.write(block.encode() if isinstance(block, str) else block)
        limits.check(data.tell(), limit, unit)
    return data.getvalue()


def as_utf8(data: bytes, notes: list[str]) -> bytes:
    """Text as UTF-8, the one encoding that Arrow parses. Most files are that already, and are not copied."""
    if b"\0" not in data[:4] and _is_utf8(data):
        return data
    import charset_normalizer

    found = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS).best()
    if found is None:
        raise InputError("it is not text in a usual encoding, a workbook or Parquet: save it as UTF-8 CSV")
    if not found.encoding.startswith("utf"):
        notes.append(f"The file is not UTF-8, and was read as {found.encoding}.")
    return str(found).encode()


def _is_utf8(data: bytes) -> bool:
    ends = pa.array([0, len(data)], pa.int64()).buffers()[1]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, ends, pa.py_buffer(data)]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
