"""Each default model's fit on the CPU and on a GPU."""

from functools import partial

import torch

import crowdbayes as cb
from benchmarks.simulated import frame
from benchmarks.timing import median_seconds


def fits(votes=(10_000, 1_000_000, 10_000_000)):
    """Simulated votes. Without a GPU, only the CPU is timed."""
    for count in votes:
        for kind in (cb.Labels, cb.Preferences, cb.Similarities, cb.Ratings):
            table = kind(frame(kind.kind, count))
            for device in ("cpu", "cuda") if torch.cuda.is_available() else ("cpu",):
                seconds, fit = median_seconds(partial(cb.fit, table, device=device), budget=3)
                yield {
                    "kind": kind.kind,
                    "votes": count,
                    "device": device,
                    "seconds": seconds,
                    "loss": fit.diagnostics.loss,
                }


SECTIONS = [fits]
