"""The tables in the user's files, folders and archives, each with a short name."""

import io
import os
from collections import Counter
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from crowdbayes.errors import InputError
from crowdbayes.tables.files import blame, content

_TABLES = {".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".ods", ".parquet", ".gz"}


class Source(NamedTuple):
    #: What a complaint calls it. None for a frame or an open file.
    title: Any
    content: Any


def sources_of(source: Any) -> dict[str, Source]:
    given = list(source) if isinstance(source, list | tuple) else [source]
    found = [part for one in given for part in _parts(one)]
    if not found:
        raise InputError("there are no files to read")
    paths = [
        Path(f"table {number}") if one.title is None else Path(one.title).expanduser().absolute()
        for number, one in enumerate(found, 1)
    ]
    return dict(zip(_short_names(paths), found, strict=True))


def _parts(source: Any) -> list[Source]:
    if not isinstance(source, str | os.PathLike):
        return [Source(None, source)]
    path = Path(source).expanduser()
    if path.is_dir():
        return [Source(file, file) for file in sorted(path.iterdir()) if _is_table(file) and file.is_file()]
    if path.suffix.lower() == ".zip":
        with blame(source):
            members = {name: data for name, data in content.members(path).items() if _is_table(Path(name))}
        if len(members) > 1:
            return [Source(f"{source}/{name}", io.BytesIO(data)) for name, data in members.items()]
    return [Source(source, source)]


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in _TABLES and not path.name.casefold().startswith((".", "~$", "readme"))


def _short_names(paths: list[Path]) -> list[str]:
    """Each one's stem, with as much of its path as tells it from the others."""
    if twice := [path for path, uses in Counter(map(Path.resolve, paths)).items() if uses > 1]:
        raise InputError(f"{twice[0]} is given twice")
    for ending in (attrgetter("stem"), attrgetter("name")):
        for depth in range(max(len(path.parts) for path in paths) - 1):
            names = [
                "-".join([*path.parent.parts[len(path.parent.parts) - depth :], ending(path)])
                for path in paths
            ]
            if len(set(names)) == len(names):
                return names
    return [f"{number}-{path.stem}" for number, path in enumerate(paths, 1)]
