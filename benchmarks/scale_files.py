"""CPU time and peak memory of `cb.read`, from 100,000 to 10 million simulated votes. Needs Linux or macOS.

`python benchmarks/scale_files.py [kind ...]`
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from crowdbayes.reading.building import KINDS

# On Linux a child's ru_maxrss begins at its parent's, so the reader runs as the child of a small process.
LAUNCH = "import subprocess, sys; subprocess.run([sys.executable, '-c', *sys.argv[1:]], check=True)"
READ = """
import io, resource, sys
import crowdbayes as cb
cb.read(io.StringIO("task,worker,label\\n1,1,a"))
before = resource.getrusage(resource.RUSAGE_SELF)
votes = cb.read(sys.argv[1])
after = resource.getrusage(resource.RUSAGE_SELF)
seconds = f"{after.ru_utime - before.ru_utime:.2f} s + {after.ru_stime - before.ru_stime:.2f} s in the kernel"
peak = after.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(f"{sys.argv[2]}: {seconds}, {peak / 1e9:.2f} GB, {votes.describe()}")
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


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "votes"
        for kind in sys.argv[1:] or KINDS:
            for n in (100_000, 1_000_000, 10_000_000):
                table = simulated(kind, n)
                for form, write in (("CSV", pyarrow.csv.write_csv), ("Parquet", pyarrow.parquet.write_table)):
                    write(table, path)
                    subprocess.run([sys.executable, "-c", LAUNCH, READ, path, f"{kind}, {form}"], check=True)


if __name__ == "__main__":
    main()
