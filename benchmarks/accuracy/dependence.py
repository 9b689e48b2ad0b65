"""The constants of the label model's allowance for dependence, chosen on a grid."""

import itertools

import pandas as pd

import crowdbayes as cb
from benchmarks import real
from benchmarks.scoring import label_scores
from crowdbayes.core.results.joint import JointFit
from crowdbayes.models.labels.dependence import Dependence

NAMES = ["tally", "overlap", "lure"]
GRID = list(itertools.product((0, 1, 2, 3, 4), (0, 0.1, 0.15, 0.2), (0, 0.2, 0.4, 0.6)))


def scores_on_the_grid(name: str) -> pd.DataFrame:
    votes, truth = real.labels(name)
    fit = cb.fit(cb.Labels(votes))
    fits = (JointFit(fit.composite, fit.posterior, {"": [Dependence(*point)]})[""] for point in GRID)
    rows = [label_scores(each.probabilities, truth) for each in fits]
    return pd.DataFrame(rows)[["accuracy", "brier", "gap"]]


def left_out():
    """Each real set, under the constants with the lowest Brier score on the other sets."""
    scores = pd.concat({name: scores_on_the_grid(name) for name in real.names()})
    loss = scores["brier"].unstack()
    chosen = {name: loss.drop(name).mean().idxmin() for name in loss.index}
    held_out = scores.loc[list(chosen.items())].droplevel(1)
    yield held_out.join(pd.DataFrame([GRID[k] for k in chosen.values()], list(chosen), NAMES)).rename_axis(
        "set"
    )
    yield {"constants": "left out in turn", **held_out.mean()}
    shipped = tuple(getattr(Dependence(), name) for name in NAMES)
    for how, k in {"best on all sets": loss.mean().idxmin(), "shipped": GRID.index(shipped)}.items():
        yield {"constants": f"{how}: {GRID[k]}", **scores.xs(k, level=1).mean()}


SECTIONS = [left_out]
