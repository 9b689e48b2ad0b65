"""A folder of results that appears whole, and costs the user no other file."""

import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from crowdbayes.errors import InputError


@contextmanager
def staged(out: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """A scratch folder whose files move into `out` only if the block ends well."""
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
        files = [file.relative_to(scratch) for file in sorted(scratch.rglob("*")) if file.is_file()]
        protect([out / file for file in files], inputs)
        for file in files:
            if _is_another_table(out / file, scratch / file):
                raise InputError(f"{out / file} is not an earlier result: move it, or choose another --out")
        if not out.exists():
            out.parent.mkdir(parents=True, exist_ok=True)
            scratch.rename(out)
            return
        for file in files:
            (out / file).parent.mkdir(parents=True, exist_ok=True)
        for file in files:
            (scratch / file).replace(out / file)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def protect(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to replace an input, a folder, or any other table of votes. Earlier results may go."""
    inputs = [path for path in inputs if path.exists()]
    for target in targets:
        if target.is_dir() or target.parent.is_file():
            raise InputError(f"{target} is in the way of the results: choose another --out")
        if target.is_file() and any(map(target.samefile, inputs)):
            raise InputError(f"{target} is an input, and the results would replace it: choose another --out")
        if target.is_file() and target.suffix == ".csv" and _holds_votes(target):
            raise InputError(f"{target} holds votes, and the results would replace it: choose another --out")


def _header(path: Path) -> list[str]:
    with path.open(errors="replace") as file:
        return re.split(r"[,;\t|]", file.readline(10_000).strip())


def _holds_votes(path: Path) -> bool:
    from crowdbayes.tables.synonyms import names_votes

    return names_votes(_header(path))


def _is_another_table(old: Path, new: Path) -> bool:
    """Whether a result would replace a table of the user's own, such as a list of workers or known labels."""
    if old.suffix != ".csv" or not old.is_file():
        return False
    was, now = _header(old), _header(new)
    return len(was) > 1 and was != now and (was[:2] != now[:2] or was == ["task", "label"])


def folder_names(names: Iterable[str]) -> dict[str, str]:
    """For each task a different folder name, which is safe on any system whatever the task is called."""
    folders: dict[str, str] = {}
    taken = {"workers.csv", "report.html"}
    for name in names:
        folder = stem = re.sub(r"[^\w. -]+", "_", name.replace(": ", "-"))[:60].strip(". ") or "_"
        copy = 1
        while folder.casefold() in taken:
            copy += 1
            folder = f"{stem}-{copy}"
        taken.add(folder.casefold())
        folders[name] = folder
    return folders
