"""Every model, link, engine, planner, reader, plot and command, on small and large simulated inputs."""

import sys
from collections.abc import Iterator

from benchmarks.scale.width import ask, files, fits
from benchmarks.timing import median_seconds

AREAS = {"ask": ask.cases, "files": files.cases, "fits": fits.cases}


def slowest(areas=tuple(AREAS)) -> Iterator[dict]:
    """Simulated inputs, slowest first."""
    seconds = {}
    for area in areas:
        for name, work in AREAS[area]():
            seconds[name] = median_seconds(work, budget=0.3)[0]
            print(f"{seconds[name]:8.3f}  {name}", file=sys.stderr)
    for name in sorted(seconds, key=seconds.get, reverse=True):
        yield {"case": name, "seconds": seconds[name]}


SECTIONS = [slowest]
