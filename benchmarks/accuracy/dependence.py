"""The constants of the label model's allowance for dependence, chosen on a grid."""

import itertools
from dataclasses import asdict

import pandas as pd
from scipy.special import softmax

import crowdbayes as cb
from benchmarks import real
from benchmarks.scoring import label_scores
from crowdbayes.models.labels.dependence import Hedge, vote_weight

GRID = [
    Hedge(*values) for values in itertools.product((0, 1, 2, 3, 4), (0, 0.1, 0.15, 0.2), (0, 0.2, 0.4, 0.6))
]


def scores_by_hedge(name: str) -> pd.DataFrame:
    votes, truth = real.labels(name)
    fit = cb.fit(cb.Labels(votes))
    weight = vote_weight(fit.mode("strength"), fit.mode("bias") if "bias" in fit.sites else None)
    crowd = float(fit.mode("dependence")), len(fit.table) / fit.table.n_tasks
    rows = []
    for hedge in GRID:
        logits = hedge.at(*crowd)(fit.logits(), fit.table, weight[fit.table.worker] * fit.model.voice)
        stated = pd.DataFrame(softmax(logits, axis=1), fit.table.tasks, fit.table.classes)
        rows.append(label_scores(stated, truth))
    return pd.DataFrame(rows)[["accuracy", "brier", "gap"]]


def left_out():
    """Each real set, under the constants with the lowest Brier score on the other sets."""
    scores = pd.concat({name: scores_by_hedge(name) for name in real.names()})
    loss = scores["brier"].unstack()
    chosen = {name: loss.drop(name).mean().idxmin() for name in loss.index}
    held_out = scores.loc[list(chosen.items())].droplevel(1)
    yield held_out.join(pd.DataFrame([asdict(GRID[k]) for k in chosen.values()], list(chosen))).rename_axis(
        "set"
    )
    yield {"constants": "left out in turn", **held_out.mean()}
    for how, k in {"best on all sets": loss.mean().idxmin(), "shipped": GRID.index(Hedge())}.items():
        yield {"constants": f"{how}: {asdict(GRID[k])}", **scores.xs(k, level=1).mean()}


SECTIONS = [left_out]
