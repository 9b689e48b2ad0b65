"""Each default model's fit on the CPU and on a GPU, for simulated votes: `devices.py [votes ...]`."""

import sys

from common import median_seconds
from scale import frame

import crowdbayes as cb

if __name__ == "__main__":
    print("| Kind | Votes | CPU (s) | GPU (s) | Loss on the CPU | Loss on the GPU |")
    for count in [int(word) for word in sys.argv[1:]] or (10_000, 1_000_000, 10_000_000):
        for kind in ("labels", "preferences", "similarities", "ratings"):
            table = getattr(cb, kind.title())(frame(kind, count))
            runs = [
                median_seconds(lambda table=table, device=device: cb.fit(table, device=device), budget=3)
                for device in ("cpu", "cuda")
            ]
            figures = [f"{seconds:.2f}" for seconds, _ in runs] + [
                f"{fit.diagnostics.loss:,.0f}" for _, fit in runs
            ]
            print(f"| {kind} | {count:,} | {' | '.join(figures)} |", flush=True)
