"""MAP on a composite, against the same Pyro program under AutoDelta and Adam, to the same loss."""

import time
from collections.abc import Iterator

import pandas as pd
import pyro
from pyro.infer.autoguide import AutoDelta, init_to_mean

import crowdbayes as cb
from benchmarks import real
from benchmarks.timing import beside, median_seconds
from crowdbayes.core.isolation import isolated

#: Adam is credited with the loss once it is this near, in nats. It runs at a usual step size, and tuned.
NEAR, RATES = 0.01, {"0.01": (0.01,), "the best of 0.03, 0.1 and 0.3": (0.03, 0.1, 0.3)}


def composite(frames: dict[str, pd.DataFrame]) -> cb.Composite:
    """With no learned scale, so that both methods have one objective."""
    return cb.Composite({name: cb.CrowdBT(frame) for name, frame in frames.items()}, "euclidean")


def adam(frames: dict[str, pd.DataFrame], rate: float, goal: float) -> tuple[float, float]:
    began = time.perf_counter()
    with isolated():
        program = composite(frames).program
        svi = pyro.infer.SVI(
            program, AutoDelta(program, init_to_mean), pyro.optim.Adam({"lr": rate}), pyro.infer.Trace_ELBO()
        )
        for _ in range(1500):
            if (loss := svi.step()) < goal:
                break
    return time.perf_counter() - began, loss


def mode() -> Iterator[dict]:
    for name in ("cheat_halves", "melody"):
        frames = real.composite(name)
        ours, fit = median_seconds(lambda frames=frames: cb.fit(composite(frames)), budget=3)
        adam(frames, 0.1, float("inf"))  # pays for the imports
        goal = fit.diagnostics.loss + NEAR
        for step, rates in RATES.items():
            runs = [adam(frames, rate, goal) for rate in rates]
            peer = min([run for run in runs if run[1] < goal] or runs)
            work, against = f"MAP on a composite, {name}", f"AutoDelta and Adam, at {step}"
            yield beside(work, against, (ours, fit.diagnostics.loss), peer, "loss {:.2f}".format)


SECTIONS = [mode]
