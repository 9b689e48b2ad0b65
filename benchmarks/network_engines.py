"""The figures of docs/network.md: how right the engines' stated errors are, and times on hard networks."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import crowdbayes as cb


def simulated(k, m, links, positives, prior, leak=0.001, seed=0):
    """About `links` random links a candidate, and positive responses that no few candidates explain."""
    rng = np.random.default_rng(seed)
    link = (rng.random((k, m)) < links / m) * rng.uniform(0.1, 0.9, (k, m))
    table = pd.DataFrame(link).rename(index="c{}".format, columns="q{}".format)
    network = cb.NoisyOR.from_table(table, prior * rng.uniform(0.2, 1.8, k), leak)
    return network, dict.fromkeys(rng.permutation(network.questions[link.any(axis=0)])[:positives], True)


def timed(work, *arguments, **options):
    began = time.process_time()
    result = work(*arguments, **options)
    return time.process_time() - began, result


def accuracy():
    cases = [
        simulated(45, 60, 8, 16, prior, leak, seed)
        for prior, leak in ((0.05, 0.01), (1e-3, 0), (1e-4, 1e-3))
        for seed in range(10, 18)
    ]
    exact = [cb.infer(*case) for case in cases]
    for method in ("gibbs", "importance", "variational"):
        seconds, worst, off, within, covered = [], [], [], [], []
        for seed, (case, truth) in enumerate(zip(cases, exact, strict=True)):
            took, found = timed(cb.infer, *case, method, seed=seed)
            error, width = abs(found.marginals - truth.marginals), 2 if found.samples else 1
            seconds.append(took)
            worst.append(error.max())
            off.append(abs(found.log_evidence - truth.log_evidence))
            within.extend((error <= width * found.error)[found.error > 0])
            covered.append(off[-1] <= width * found.log_evidence_error)
        print(
            f"{method}: {np.median(seconds):.2g} s; largest marginal error {np.median(worst):.3f} (worst "
            f"{max(worst):.3f}), {np.mean(within):.1%} within the stated range; log evidence error "
            f"{np.median(off):.3f}, {sum(covered)} of {len(cases)} within it"
        )


def hard_cases():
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
        seconds, found = timed(cb.infer, *simulated(*shape))
        errors = f"{found.error.max():.2g}, log evidence {found.log_evidence_error:.2g}"
        print(f"{shape[:4]}: {found.method}, {seconds:.2g} s, stated error {errors}")


def first_call():
    """From a copy in which nothing can be cached: a file stands where each __pycache__ would go."""
    code = (
        "import time, crowdbayes as cb; key = cb.datasets.random_key(45, 60); began = time.process_time();"
        "cb.infer(key, {f'q{m}': True for m in range(10)}, 'recursion');"
        "print(f'{time.process_time() - began:.2g} s')"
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
            print(f"first call from a read-only install, {name}: ", end="", flush=True)
            environment = os.environ | {"XDG_CACHE_HOME": str(Path(folder, cache))}
            subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, check=True)


if __name__ == "__main__":
    cb.compare_inference(*simulated(5, 5, 3, 2, 0.1), samples=100)  # Imports and compiles.
    for part in (accuracy, hard_cases, first_call):
        part()
