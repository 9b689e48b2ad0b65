"""The label models beside crowd-kit's, from a data frame to labels. Quality is accuracy."""

from collections.abc import Iterator
from functools import partial
from statistics import fmean, geometric_mean

import pandas as pd

import crowdbayes as cb
from benchmarks import real
from benchmarks.simulated import independent_labels
from benchmarks.timing import beside, median_seconds


def ours(model, votes: pd.DataFrame) -> pd.Series:
    fit = cb.fit(model(votes))
    assert fit.diagnostics.converged
    return fit.labels


def peer(model, votes: pd.DataFrame) -> pd.Series:
    return model().fit_predict(votes)


def measure(solve, sets) -> tuple[float, float]:
    """The geometric mean time and the mean accuracy."""
    runs = [(*median_seconds(partial(solve, votes), budget=0.5), truth) for votes, truth in sets]
    seconds = geometric_mean(run[0] for run in runs)
    return seconds, fmean((labels[truth.index] == truth).mean() for _, labels, truth in runs)


def real_sets(sets=()) -> Iterator[dict]:
    from crowdkit import aggregation

    peers = real.label_peers()
    ours(cb.LabelModel, real.labels("bird")[0])  # imports
    for method, models in {"GLAD": [cb.GLAD, cb.LabelModel], "MACE": [cb.MACE]}.items():
        chosen = [real.labels(name) for name in sets or peers["set"][peers["method"] == method]]
        theirs = measure(partial(peer, getattr(aggregation, method)), chosen)
        for model in models:
            work = f"{model.__name__}, {len(chosen)} real sets"
            yield beside(work, f"crowd-kit {method}", measure(partial(ours, model), chosen), theirs)


def million_votes() -> Iterator[dict]:
    from crowdkit.aggregation import DawidSkene

    ours(cb.DawidSkene, independent_labels(100, 10, 4, 5)[0])  # imports
    million = [independent_labels(200_000, 1000, 4, 5, (0.4, 0.9), confused=True)]
    times = measure(partial(ours, cb.DawidSkene), million), measure(partial(peer, DawidSkene), million)
    yield beside("Dawid-Skene, 1 million simulated votes", "crowd-kit DawidSkene", *times)


SECTIONS = [real_sets, million_votes]
