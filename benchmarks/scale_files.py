"""CPU time and peak memory of `cb.read`, from 100,000 to 10 million simulated votes. Needs Linux or macOS."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

# On Linux a child's ru_maxrss begins at its parent's, so the reader runs as the child of a small process.
LAUNCH = "import subprocess, sys; subprocess.run([sys.executable, '-c', *sys.argv[1:]], check=True)"
READ = """
import io, resource, sys, time
import crowdbayes as cb
cb.read(io.StringIO("task,worker,label\\n1,1,a"))
began = time.process_time()
votes = cb.read(sys.argv[1])
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(f"{sys.argv[2]}: {time.process_time() - began:.2f} s, {peak / 1e9:.2f} GB, {votes.describe()}")
"""


def simulated(kind: str, n: int) -> pa.Table:
    """Votes with text ids in random order, which is the slowest case."""
    random = np.random.default_rng(0)

    def ids(noun: str, codes: np.ndarray) -> pa.Array:
        return pa.array([f"{noun}_{i}" for i in range(codes.max() + 1)]).take(codes)

    worker = ids("worker", random.integers(n // 200, size=n))
    if kind == "labels":
        task, label = random.permutation(n) // 5, random.integers(4, size=n)
        return pa.table({"task": ids("task", task), "worker": worker, "label": ids("class", label)})
    left = random.integers(n // 1000, size=n)
    right = (left + random.integers(1, n // 1000, n)) % (n // 1000)
    sides = {"left": left, "right": right, "label": np.where(random.random(n) < 0.5, left, right)}
    return pa.table({"worker": worker, **{name: ids("item", codes) for name, codes in sides.items()}})


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "votes"
        for kind in ("labels", "preferences"):
            for n in (100_000, 1_000_000, 10_000_000):
                table = simulated(kind, n)
                for form, write in (("CSV", pyarrow.csv.write_csv), ("Parquet", pyarrow.parquet.write_table)):
                    write(table, path)
                    subprocess.run([sys.executable, "-c", LAUNCH, READ, path, f"{kind}, {form}"], check=True)


if __name__ == "__main__":
    main()
