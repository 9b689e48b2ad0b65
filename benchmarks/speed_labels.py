"""The label models beside crowd-kit's, from a data frame to labels. `small` keeps to six small sets."""

import sys
from collections.abc import Iterator
from functools import partial
from statistics import fmean, geometric_mean

import label_sets
import pandas as pd
from common import median_seconds

import crowdbayes as cb

#: A quick run, and our worst case: crowd-kit takes up to minutes on each of the other sets.
SMALL = ["bird", "cf", "quiz_itmanage", "quiz_pokemon", "temp", "wsd"]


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


def row(work: str, against: str, target: float, model, sets, theirs: tuple[float, float]) -> dict:
    seconds, quality = measure(partial(ours, model), sets)
    times = {"ours_s": seconds, "peer_s": theirs[0], "target": target}
    return {"work": work, "against": against, **times, "ours_quality": quality, "peer_quality": theirs[1]}


def rows(every_set: bool = True) -> Iterator[dict]:
    from crowdkit import aggregation

    peers = pd.read_csv(label_sets.FOLDER / "peers.csv")
    ours(cb.LabelModel, label_sets.real(SMALL[0])[0])  # imports
    contests = {
        "GLAD": [("GLAD", 50, cb.GLAD), ("Default label model", 20, cb.LabelModel)],
        "MACE": [("MACE", 50, cb.MACE)],
    }
    for method, entries in contests.items():
        sets = [
            label_sets.real(name)
            for name in (peers["set"][peers["method"] == method] if every_set else SMALL)
        ]
        theirs = measure(partial(peer, getattr(aggregation, method)), sets)
        for name, target, model in entries:
            work = f"{name}, {len(sets)} {'' if every_set else 'small '}real sets"
            yield row(work, f"crowd-kit {method}", target, model, sets, theirs)
    million = [label_sets.simulated(200_000, 1000, 4, 5, (0.4, 0.9), confused=True)]
    theirs = measure(partial(peer, aggregation.DawidSkene), million)
    yield row("Dawid-Skene, 1 million votes", "crowd-kit DawidSkene", 2, cb.DawidSkene, million, theirs)


if __name__ == "__main__":
    for result in rows(every_set=sys.argv[1:] != ["small"]):
        print(result, f"{result['peer_s'] / result['ours_s']:.1f}x", flush=True)
