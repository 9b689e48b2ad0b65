"""`crowdbayes aggregate`, from a file to written results."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

from benchmarks.simulated import SHAPES, frame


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


def command(shapes=tuple(SHAPES), formats=("csv",), votes=(100_000, 1_000_000, 10_000_000)):
    """Time and peak memory on simulated votes. A format is csv or parquet."""
    for shape, suffix, count in product(shapes, formats, votes):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"votes.{suffix}"
            with ProcessPoolExecutor(1) as pool:  # a child's peak would otherwise start at this process's
                pool.submit(write, shape, count, path).result()
            seconds, peak = measure(path, SHAPES[shape][0].__name__)
        yield {"shape": shape, "file": suffix, "votes": count, "seconds": seconds, "peak GB": peak}


SECTIONS = [command]
