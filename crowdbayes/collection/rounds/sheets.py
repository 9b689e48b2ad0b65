"""A round on its way out: a table of questions, in one file or in one for each worker."""

import os
import re
from collections.abc import Hashable, Sequence
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from crowdbayes.collection.intake import ROUND_COLUMNS
from crowdbayes.collection.record.names import spoken
from crowdbayes.collection.record.record import Record
from crowdbayes.errors import InputError
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.tables.writing import write_csv

Files = dict[str | None, Path]
"""Where each worker's rows go. None stands for all of them."""


def sheet(record: Record, offers: list[tuple[int, int, int, str | None]]) -> pd.DataFrame:
    """One row for each (ticket, item, question, worker), with the item's details."""
    rows, questions = [], record.net.questions.tolist()
    for ticket, item, question, worker in offers:
        options = " | ".join(option_words(record.net, questions[question]))
        cells = ticket, record.items[item][0], questions[question], options, worker, None
        rows.append(dict(zip(ROUND_COLUMNS, cells, strict=True)) | record.details(item))
    return pd.DataFrame(rows, columns=None if rows else ROUND_COLUMNS)


def option_words(net: NoisyOR, question: Hashable) -> list[str]:
    options = net.options(question)
    return ["yes", "no"] if options == (False, True) else [spoken(option) for option in options]


def files_for(path: str | os.PathLike[str] | None, workers: Sequence[str], per_worker: bool) -> Files:
    """round.csv, or round-ann.csv and round-bob.csv, in names that are safe and distinct on any system."""
    if per_worker and not (workers and path):
        raise InputError("A file for each worker needs a file name and a list of the workers.")
    if path is None or not per_worker:
        return {} if path is None else {None: Path(path)}
    files, taken, path = Files(), set[str](), Path(path)
    for worker in dict.fromkeys(map(str.strip, workers)):
        name = stem = re.sub(r"[^\w@.-]+", "_", worker)[:50]
        copy = 1
        while name.casefold() in taken:
            name = f"{stem}-{(copy := copy + 1)}"
        taken.add(name.casefold())
        files[worker] = path.with_name(f"{path.stem}-{name}{path.suffix}")
    return files


def write(frame: pd.DataFrame, files: Files, undo: ExitStack) -> None:
    """Write new files only. `undo` learns how to remove them, should the round then fail."""
    for path in files.values():
        if path.exists():
            raise InputError(f"{path} exists, and may hold answers: write the round to a new file.")
    for path, rows in parts(frame, files):
        write_csv(rows, path)
        undo.callback(path.unlink, missing_ok=True)


def parts(frame: pd.DataFrame, files: Files) -> list[tuple[Path, pd.DataFrame]]:
    """Each file that has rows, with them."""
    shares = [(path, frame if who is None else frame[frame["worker"] == who]) for who, path in files.items()]
    return [(path, rows) for path, rows in shares if len(rows)]
