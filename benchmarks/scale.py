"""Time and peak memory of `crowdbayes aggregate`, from a Parquet file of simulated votes to written results.

`python benchmarks/scale.py [kind ...] [votes ...]`
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from crowdbayes.datasets import simulated


def ratings(ability, votes):
    table = simulated.labels(ability, votes // 10, votes_per_task=10).votes
    random = np.random.default_rng(0)
    value = random.normal(size=table.n_tasks)[table.task] * ability.to_numpy()[table.worker]
    return table.frame.assign(label=(value + random.normal(size=len(table))).round(2))


#: Ten votes a task, or a hundred an item; and 200 votes a worker.
KINDS = {
    "labels": lambda ability, votes: simulated.labels(ability, votes // 10, votes_per_task=10).votes.frame,
    "preferences": lambda ability, votes: simulated.preferences(ability, votes // 100, votes).votes.frame,
    "similarities": lambda ability, votes: simulated.similarities(ability, votes // 100, votes).votes.frame,
    "ratings": ratings,
}


def measure(path: Path, kind: str) -> tuple[float, float]:
    command = [
        sys.executable,
        "-m",
        "crowdbayes",
        "aggregate",
        path,
        "--kind",
        kind,
        "--out",
        path.parent / "out",
    ]
    began = time.perf_counter()
    child = subprocess.Popen(command, stdout=sys.stderr)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"aggregate failed on {kind}")
    return time.perf_counter() - began, usage.ru_maxrss / 2**20


def write(kind: str, votes: int, path: Path) -> None:
    KINDS[kind](simulated.abilities(votes // 200, spread=0.5)[0], votes).to_parquet(path)


if __name__ == "__main__":
    from concurrent.futures import ProcessPoolExecutor

    print("| Kind | Votes | Seconds | Peak GB |")
    for kind in [name for name in sys.argv if name in KINDS] or KINDS:
        for votes in [int(word) for word in sys.argv if word.isdigit()] or (100_000, 1_000_000, 10_000_000):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "votes.parquet"
                with ProcessPoolExecutor(1) as pool:  # a child's peak would otherwise start at this process's
                    pool.submit(write, kind, votes, path).result()
                seconds, peak = measure(path, kind)
            print(f"| {kind} | {votes:,} | {seconds:.1f} | {peak:.2f} |", flush=True)
