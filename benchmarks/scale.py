"""Time and peak memory of `crowdbayes aggregate`, from a file of simulated votes to written results.

`python benchmarks/scale.py [shape ...] [votes ...] [csv] [parquet]`
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from crowdbayes.datasets import simulated


def labels(ability, votes, each=10, classes=3):
    return simulated.labels(ability, votes // each, n_classes=classes, votes_per_task=each).votes.frame


def preferences(ability, votes, each=100):
    return simulated.preferences(ability, votes // each, votes).votes.frame


def similarities(ability, votes, each=100, clusters=4):
    return simulated.similarities(ability, votes // each, votes, n_clusters=clusters).votes.frame


def ratings(ability, votes, each=10, stars=False):
    table = simulated.labels(ability, votes // each, votes_per_task=each).votes
    random = np.random.default_rng(0)
    value = random.normal(size=table.n_tasks)[table.task] * ability.to_numpy()[table.worker]
    value += random.normal(size=len(table))
    return table.frame.assign(label=(value + 3).round().clip(1, 5) if stars else value.round(2))


def responses(ability, votes):
    """Twenty responses a task, on a key of 12 candidates and 30 questions that the fit must learn."""
    random = np.random.default_rng(0)
    key = random.random((12, 30)) < 0.3
    task, question = np.arange(votes) // 20, random.integers(30, size=votes)
    worker = random.integers(len(ability), size=votes)
    answer = key[task % 12, question] ^ (random.logistic(size=votes) > 2.5 * ability.to_numpy()[worker])
    return pd.DataFrame(
        {"task": task, "worker": ability.index[worker], "question": question, "answer": answer}
    )


#: The kind of vote, the votes of each worker, and the simulator's options.
SHAPES = {
    "labels": (labels, 200, {}),
    "preferences": (preferences, 200, {}),
    "similarities": (similarities, 200, {}),
    "ratings": (ratings, 200, {}),
    "responses": (responses, 200, {}),
    "labels-10-classes": (labels, 5000, {"each": 5, "classes": 10}),
    "preferences-sparse": (preferences, 20, {"each": 20}),
    "similarities-9-clusters": (similarities, 1000, {"each": 500, "clusters": 9}),
    "ratings-stars": (ratings, 1000, {"each": 5, "stars": True}),
}


def frame(shape: str, votes: int) -> pd.DataFrame:
    simulate, each, options = SHAPES[shape]
    return simulate(simulated.abilities(max(votes // each, 20), spread=0.5)[0], votes, **options)


def write(shape: str, votes: int, path: Path) -> None:
    getattr(frame(shape, votes), f"to_{path.suffix[1:]}")(path, index=False)


def measure(path: Path, kind: str) -> tuple[float, float]:
    command = [sys.executable, "-m", "crowdbayes", "aggregate", path, "--kind", kind]
    began = time.perf_counter()
    child = subprocess.Popen([*command, "--out", path.parent / "out"], stdout=sys.stderr)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"aggregate failed on {kind}")
    return time.perf_counter() - began, usage.ru_maxrss / 2**20


if __name__ == "__main__":
    shapes = [word for word in sys.argv if word in SHAPES] or SHAPES
    formats = [word for word in sys.argv if word in ("csv", "parquet")] or ["csv"]
    sizes = [int(word) for word in sys.argv if word.isdigit()] or (100_000, 1_000_000, 10_000_000)
    print("| Shape | File | Votes | Seconds | Peak GB |")
    for shape, suffix, votes in product(shapes, formats, sizes):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"votes.{suffix}"
            with ProcessPoolExecutor(1) as pool:  # a child's peak would otherwise start at this process's
                pool.submit(write, shape, votes, path).result()
            seconds, peak = measure(path, SHAPES[shape][0].__name__)
        print(f"| {shape} | {suffix} | {votes:,} | {seconds:.1f} | {peak:.2f} |", flush=True)
