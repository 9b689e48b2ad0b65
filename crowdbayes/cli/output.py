"""A folder of results that appears whole, holds nothing stale, and costs the user no other file.

A record in the folder lists what each command wrote there, with checksums. Only a file that it lists, and
that has not changed since, is ever replaced or removed.
"""

import hashlib
import json
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import typer

from crowdbayes.cli.terminal import printable
from crowdbayes.errors import InputError

RECORD = ".crowdbayes.json"


@contextmanager
def staged(out: Path, command: str, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """A scratch folder whose files take the place of the command's last ones, only if the block ends well."""
    home = next(folder for folder in (out.absolute(), *out.absolute().parents) if folder.exists())
    if not home.is_dir():
        raise InputError(f"{home} is a file, and --out needs a folder")
    scratch = home / f".{secrets.token_hex(8)}.partial"
    try:
        scratch.mkdir()
    except OSError as error:
        raise InputError(f"cannot write in {home}: {error.strerror}") from None
    try:
        yield scratch
        _publish(scratch, out, command, list(inputs))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def protect(out: Path, command: str, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuse to replace anything but the command's own earlier results."""
    written = _record(out).get(command, {})
    for name in names:
        target = out / name
        if target.is_dir() or target.parent.is_file():
            raise InputError(f"{target} is in the way of the results: choose another --out")
        if _is_among(target, inputs):
            raise InputError(f"{target} is an input, and the results would replace it: choose another --out")
        if (target.exists() or target.is_symlink()) and not _is_as_written(target, written.get(name, [])):
            fault = "has changed since it was written" if name in written else "is not an earlier result"
            raise InputError(f"{target} {fault}: move it, or choose another --out")


def _publish(scratch: Path, out: Path, command: str, inputs: list[Path]) -> None:
    files = (file for file in sorted(scratch.rglob("*")) if file.is_file())
    new = {file.relative_to(scratch).as_posix(): [_checksum(file)] for file in files}
    protect(out, command, new, inputs)
    record = _record(out)
    old = record.get(command, {})

    def note(written: dict[str, list[str]]) -> None:
        (scratch / RECORD).write_text(json.dumps(record | {command: written}, indent=1))
        (scratch / RECORD).replace(out / RECORD)

    for name in new:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
    # While files move, both versions are on record, so that a run that is killed blocks no later one.
    note({name: old.get(name, []) + new.get(name, []) for name in old | new})
    for name in new:
        (scratch / name).replace(out / name)
    kept = {}
    for name in sorted(old.keys() - new.keys()):
        stale = out / name
        if not stale.is_file() or not stale.resolve().is_relative_to(out.resolve()):
            continue
        if _is_as_written(stale, old[name]) and not _is_among(stale, inputs):
            stale.unlink()
            with suppress(OSError):  # its folder goes too, if nothing else is in it
                stale.parent.rmdir()
        else:
            kept[name] = old[name]
            typer.echo(
                printable(f"{stale} is from an earlier run, and was kept: you changed or used it"), err=True
            )
    note(kept | new)


def _record(out: Path) -> dict[str, dict[str, list[str]]]:
    """By command and file, the checksums of what was written."""
    if not (out / RECORD).exists():
        return {}
    try:
        record = json.loads((out / RECORD).read_text())
        return {
            command: {name: list(sums) for name, sums in files.items()} for command, files in record.items()
        }
    except (AttributeError, TypeError, ValueError):
        raise InputError(f"{out / RECORD} is damaged: choose another --out") from None


def _is_as_written(path: Path, checksums: list[str]) -> bool:
    return bool(checksums) and not path.is_symlink() and _checksum(path) in checksums


def _is_among(path: Path, inputs: Iterable[Path]) -> bool:
    return path.is_file() and any(other.exists() and path.samefile(other) for other in inputs)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_names(names: Iterable[str]) -> dict[str, str]:
    """For each task a different folder name, which is safe on any system whatever the task is called."""
    folders: dict[str, str] = {}
    taken = {"workers.csv", "report.html", "predictions.json"}
    for name in names:
        folder = stem = re.sub(r"[^\w. -]+", "_", name.replace(": ", "-"))[:60].strip(". ") or "_"
        copy = 1
        while folder.casefold() in taken:
            copy += 1
            folder = f"{stem}-{copy}"
        taken.add(folder.casefold())
        folders[name] = folder
    return folders
