"""What every benchmark needs: the real data and a timer."""

import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")

DATA = Path(os.environ.get("CROWDBAYES_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


def median_seconds(work: Callable[[], Result], budget: float = 1.0) -> tuple[float, Result]:
    """The median wall time of `work`, run up to five times while `budget` seconds last, and its result."""
    times: list[float] = []
    while not times or (len(times) < 5 and sum(times) < budget):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return statistics.median(times), result
