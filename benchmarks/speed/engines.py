"""The engines' heaviest work, on simulated votes: many draws, many tasks, and a busy core."""

import os
import subprocess
import sys
from collections.abc import Iterator

import torch

import crowdbayes as cb
from benchmarks.scale.width.fits import crowd, votes
from benchmarks.timing import cpu_seconds, median_seconds


def row(work: str, model, method: str = "map") -> dict:
    cb.fit(votes("labels", 200, crowd(10)[0])).tables()  # imports
    fitting, fit = cpu_seconds(cb.fit, model, method)
    tasks = fit.values() if isinstance(model, cb.Composite) else [fit]
    reading, _ = cpu_seconds(lambda: [task.tables() for task in tasks])
    return {"work": work, "fit (CPU s)": fitting, "tables (CPU s)": reading, "steps": fit.diagnostics.steps}


def many_draws(methods=("laplace", "svi")) -> Iterator[dict]:
    model = cb.LabelModel(votes("labels", 200_000, crowd(1500)[0]))
    for method in methods:
        yield row(f"200,000 labels by {method}", model, method)


def many_tasks() -> Iterator[dict]:
    ability = crowd(50, 100)
    tasks = {str(k): votes(("labels", "preferences")[k % 2], 200, ability[k]) for k in ability}
    yield row("100 tasks of 200 votes", cb.Composite(tasks))


def busy_core() -> Iterator[dict]:
    """A million labels: with one thread, then with a thread a core while all the other cores are busy."""
    table, cores, before = votes("labels", 1_000_000, crowd(1500)[0]), os.cpu_count(), torch.get_num_threads()

    def timed(threads: int) -> tuple[float, float]:
        torch.set_num_threads(threads)
        cpu, (wall, _) = cpu_seconds(median_seconds, lambda: cb.fit(cb.DawidSkene(table)).labels, 0)
        return wall, cpu

    cb.fit(votes("labels", 200, crowd(10)[0]))  # imports
    alone = timed(1)
    others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(cores - 1)]
    try:
        busy = timed(cores)
    finally:
        torch.set_num_threads(before)
        for other in others:
            other.kill()
    for clock, one, many in zip(("wall", "CPU"), alone, busy, strict=True):
        yield {"clock": clock, "one thread (s)": one, "busy (s)": many, "ratio": many / one}


SECTIONS = [many_draws, many_tasks, busy_core]
