"""`cb.infer` on hard networks, and on its first call."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import crowdbayes as cb
from benchmarks import simulated
from benchmarks.timing import cpu_seconds


def hard_cases():
    """Simulated networks, in CPU time."""
    cb.compare_inference(*simulated.network(5, 5, 3, 2, 0.1), samples=100)  # imports and compiles
    for shape in (
        (20, 20, 20, 20, 1e-4),
        (45, 60, 6, 20, 1e-4),
        (45, 60, 60, 20, 1e-4),
        (600, 4000, 20, 60, 0.002),
        (600, 4000, 70, 60, 0.002),
        (600, 4000, 4000, 60, 0.002),
        (1000, 5000, 6, 10, 0.001),
        (1000, 5000, 50, 2500, 0.001),
        (1000, 5000, 2500, 2500, 0.001),
    ):
        seconds, found = cpu_seconds(cb.infer, *simulated.network(*shape))
        yield dict(zip(["candidates", "questions", "links", "positives"], shape, strict=False)) | {
            "engine": found.method,
            "seconds": seconds,
            "stated error": found.error.max(),
            "of log evidence": found.log_evidence_error,
        }


def first_call():
    """From a copy in which nothing can be cached: a file stands where each __pycache__ would go."""
    code = (
        "import time, crowdbayes as cb; key = cb.datasets.random_key(45, 60); began = time.process_time();"
        "cb.infer(key, {f'q{m}': True for m in range(10)}, 'recursion');"
        "print(time.process_time() - began)"
    )
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "crowdbayes")
        shutil.copytree(Path(cb.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
        for package in copy.rglob("__init__.py"):
            package.with_name("__pycache__").touch()
        for name, cache in (
            ("first ever", "cache"),
            ("cached", "cache"),
            ("no cache", "crowdbayes/__pycache__"),
        ):
            environment = os.environ | {"XDG_CACHE_HOME": str(Path(folder, cache))}
            seconds = subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=environment)
            yield {"first call from a read-only install": name, "CPU seconds": float(seconds)}


SECTIONS = [hard_cases, first_call]
