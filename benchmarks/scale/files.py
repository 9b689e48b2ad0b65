"""`cb.read` on large files. Needs Linux or macOS."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

KINDS = ("labels", "preferences", "similarities", "ratings", "responses")
WRITERS = {"CSV": pyarrow.csv.write_csv, "Parquet": pyarrow.parquet.write_table}
# On Linux a child's ru_maxrss begins at its parent's, so the reader runs as the child of a small process.
LAUNCH = "import subprocess, sys; subprocess.run([sys.executable, '-c', *sys.argv[1:]], check=True)"
READ = """
import io, resource, sys
import crowdbayes as cb
cb.read(io.StringIO("task,worker,label\\n1,1,a"))
before = resource.getrusage(resource.RUSAGE_SELF)
cb.read(sys.argv[1])
after = resource.getrusage(resource.RUSAGE_SELF)
peak = after.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(after.ru_utime - before.ru_utime, after.ru_stime - before.ru_stime, peak / 1e9)
"""


def simulated(kind: str, n: int) -> pa.Table:
    """Votes with text ids in random order, which is the slowest case."""
    random = np.random.default_rng(0)

    def ids(noun: str, codes: np.ndarray) -> pa.Array:
        return pa.array([f"{noun}_{i}" for i in range(codes.max() + 1)]).take(codes)

    worker = ids("worker", random.integers(n // 200, size=n))
    if kind in ("labels", "ratings", "responses"):
        votes, label = (
            {"task": ids("task", random.permutation(n) // 5), "worker": worker},
            random.integers(4, size=n),
        )
        if kind == "responses":
            return pa.table(
                votes | {"question": ids("question", random.integers(60, size=n)), "answer": label > 2}
            )
        return pa.table(
            votes | {"label": ids("class", label) if kind == "labels" else random.normal(label).round(2)}
        )
    items = max(n // 1000, 30)
    left = random.integers(items, size=n)
    right = (left + random.integers(1, items, n)) % items
    heads = random.random(n) < 0.5
    label = ids("item", np.where(heads, left, right)) if kind == "preferences" else heads.astype(int)
    return pa.table(
        {"worker": worker, "left": ids("item", left), "right": ids("item", right), "label": label}
    )


def reading(kinds=KINDS, votes=(100_000, 1_000_000, 10_000_000)):
    """CPU time and peak memory, on simulated votes with text ids in random order."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "votes"
        for kind in kinds:
            for count in votes:
                table = simulated(kind, count)
                for form, write in WRITERS.items():
                    write(table, path)
                    said = subprocess.check_output([sys.executable, "-c", LAUNCH, READ, path])
                    figures = zip(
                        ["seconds", "in the kernel", "peak GB"], map(float, said.split()), strict=True
                    )
                    yield {"kind": kind, "file": form, "votes": count} | dict(figures)


SECTIONS = [reading]
