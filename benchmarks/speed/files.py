"""The cost of `crowdbayes aggregate` on a small file, and of each reader, on simulated votes.

No peer reads these files into votes, so each reader is set beside pandas merely parsing the same file.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import crowdbayes as cb
from benchmarks.timing import beside, median_seconds
from crowdbayes.tables.keys import read_key


def simulated(n: int) -> pd.DataFrame:
    """Five votes a task, four in five of them right."""
    random, task = np.random.default_rng(0), np.arange(n) // 5
    worker = (random.integers(200, size=n // 5)[task] + np.arange(n) % 5 * 7) % 200
    label = np.where(random.random(n) < 0.75, task % 4, random.integers(4, size=n))
    codes = {"task": task, "worker": worker, "label": label}
    return pd.DataFrame({name: name + pd.Series(code).astype(str) for name, code in codes.items()})


def command() -> Iterator[dict]:
    with tempfile.TemporaryDirectory() as folder:
        simulated(2000).to_csv(Path(folder, "small.csv"), index=False)
        run = partial(subprocess.run, check=True, capture_output=True, cwd=folder)
        ours = [sys.executable, "-m", "crowdbayes", "aggregate", "small.csv", "--out", "out", "--no-report"]
        run(ours)
        peer = [sys.executable, "-c", "import pyro, pandas"]
        times = (median_seconds(partial(run, line), 15) for line in (ours, peer))
        yield beside("`crowdbayes aggregate`, 2,000 votes", "`import pyro, pandas`", *times, lambda _: None)


def files(n: int) -> Iterator[tuple[str, Callable, Callable]]:
    """Each kind of file with about `n` votes: its name, how to write it, and how pandas parses it."""
    large, votes = simulated(10 * n), simulated(n)

    def csv(frame: pd.DataFrame, sep: str = ",") -> tuple[Callable, Callable]:
        return partial(frame.to_csv, index=False, sep=sep), partial(pd.read_csv, sep=sep)

    def named(task: str, worker: str, label: str) -> pd.DataFrame:
        return votes.set_axis([task, worker, label], axis=1)

    yield f"CSV, {len(large):,} votes", *csv(large)
    yield f"Parquet, {len(large):,} votes", large.to_parquet, pd.read_parquet
    yield (
        "JSON Lines",
        partial(votes.to_json, orient="records", lines=True),
        partial(pd.read_json, lines=True),
    )
    yield "Excel", partial(votes.to_excel, engine="openpyxl"), partial(pd.read_excel, engine="calamine")
    yield "wide CSV", *csv(votes.pivot(index="task", columns="worker", values="label").reset_index())
    yield "Toloka", *csv(named("INPUT:image", "ASSIGNMENT:worker_id", "OUTPUT:class"), "\t")
    yield "Mechanical Turk", *csv(named("HITId", "WorkerId", "Answer.class"))
    yield "Appen", *csv(named("_unit_id", "_worker_id", "class"))
    zooniverse = named("subject_ids", "user_name", "annotations")
    yield "Zooniverse", *csv(zooniverse.assign(annotations='[{"task":"T0","value":"' + votes.label + '"}]'))
    work = [
        {"completed_by": worker, "result": [{"from_name": "class", "value": {"choices": [label]}}]}
        for worker, label in zip(votes.worker, votes.label, strict=True)
    ]
    tasks = [
        {"id": i, "data": {"image": f"{i}.jpg"}, "annotations": work[i : i + 5]}
        for i in range(0, len(work), 5)
    ]
    yield "Label Studio JSON", lambda path: path.write_text(json.dumps(tasks)), pd.read_json


def beside_pandas(work: str, path: Path, read: Callable, parse: Callable) -> dict:
    times = (median_seconds(partial(reader, path)) for reader in (read, parse))
    return beside(f"Reading {work}", "pandas, parsing only", *times, lambda table: f"{len(table):,} rows")


def written(folder: Path, n: int) -> Iterator[tuple[str, Path, Callable]]:
    """Each kind of file in the folder: its name, its path, and how pandas parses it."""
    for name, write, parse in files(n):
        write(path := folder / f"{name} {n}{'.xlsx' * (name == 'Excel')}")
        yield name if "," in name else f"{name}, {n:,} votes", path, parse


def write_key(path: Path, candidates: int, questions: int) -> Path:
    key = pd.DataFrame(np.random.default_rng(0).random((candidates, questions)).round(2))
    key.add_prefix("q").to_csv(path, index_label="candidate")
    return path


def readers() -> Iterator[dict]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for work, path, parse in written(folder, 100_000):
            yield beside_pandas(work, path, cb.read, parse)
        path = write_key(folder / "key.csv", 1000, 5000)
        yield beside_pandas("a key of 1,000 x 5,000", path, read_key, pd.read_csv)


SECTIONS = [command, readers]
