"""Timers, and the row of a comparison."""

import statistics
import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


def median_seconds(work: Callable[[], Result], budget: float = 1.0) -> tuple[float, Result]:
    """The median wall time of `work`, run up to five times while `budget` seconds last, and its result."""
    times: list[float] = []
    while not times or (len(times) < 5 and sum(times) < budget):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return statistics.median(times), result


def cpu_seconds(work: Callable[..., Result], *arguments, **options) -> tuple[float, Result]:
    """The CPU time of one call, and its result."""
    began = time.process_time()
    result = work(*arguments, **options)
    return time.process_time() - began, result


def beside(work: str, against: str, ours: tuple, peer: tuple, quality: Callable = lambda x: x) -> dict:
    """`ours` and `peer` are each seconds and a result, of which `quality` gives the quality."""
    return {
        "work": work,
        "against": against,
        "ours (s)": ours[0],
        "peer (s)": peer[0],
        "ratio": f"{peer[0] / ours[0]:,.1f}x",
        "our quality": quality(ours[1]),
        "peer's quality": quality(peer[1]),
    }
