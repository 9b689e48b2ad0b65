"""The cases of every `width_*.py` here or those named, slowest first: `python benchmarks/width.py fits`."""

import sys
from importlib import import_module
from pathlib import Path

from common import median_seconds

if __name__ == "__main__":
    paths = sorted(Path(__file__).parent.glob("width_*.py"))
    areas = sys.argv[1:] or [path.stem.removeprefix("width_") for path in paths]
    seconds = {}
    for area in areas:
        for name, work in import_module(f"width_{area}").cases():
            seconds[name] = median_seconds(work, budget=0.3)[0]
            print(f"{seconds[name]:8.3f}  {name}", file=sys.stderr)
    print("| Case | Seconds |\n|---|--:|")
    for name in sorted(seconds, key=seconds.get, reverse=True):
        print(f"| {name} | {seconds[name]:.3g} |")
