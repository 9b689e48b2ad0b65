"""Summaries of `compare_planners(..., per_trial=True)`."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from scipy.stats import binomtest


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """Each planner's means, then their 95% intervals: Wilson's for shares, Student's for the rest."""
    rows = {}
    for planner, own in runs.groupby("planner", sort=False):
        found = {
            "accuracy": _share(own["right"]),
            "decided_accuracy": _share(own["right"][~own["undecided"]]),
            "confidence": _mean(own["confidence"], most=1),
            "undecided": _share(own["undecided"]),
            **{column: _mean(own[column]) for column in ("responses", "cost", "workers", "seconds")},
        }
        rows[planner] = {column: mean for column, (mean, _, _) in found.items()}
        for column, (_, low, high) in found.items():
            rows[planner] |= {f"{column}_low": low, f"{column}_high": high}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("planner")


def curves(runs: pd.DataFrame) -> pd.DataFrame:
    """Each planner's `accuracy` and `confidence` when an inquiry may use at most so many `responses`."""
    longest, frames = int(runs["responses"].max()), []
    for planner, own in runs.groupby("planner", sort=False):
        means = {
            name: sum(
                np.pad(path, (0, longest + 1 - len(path)), mode="edge") / len(own) for path in own[column]
            )
            for name, column in (("accuracy", "right_path"), ("confidence", "confidence_path"))
        }
        frames.append(pd.DataFrame({"planner": planner, "responses": np.arange(longest + 1), **means}))
    return pd.concat(frames, ignore_index=True)


def _share(hits: pd.Series) -> tuple[float, float, float]:
    if hits.empty:
        return np.nan, 0.0, 1.0
    low, high = binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    return float(hits.mean()), low, high


def _mean(values: pd.Series, most: float = np.inf) -> tuple[float, float, float]:
    mean = float(values.mean())
    half = stdtrit(len(values) - 1, 0.975) * values.sem() if len(values) > 1 else np.inf
    return mean, max(mean - half, 0), min(mean + half, most)
