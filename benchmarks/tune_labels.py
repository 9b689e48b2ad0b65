"""Choose the default label model's hedge on a grid, and score it on each real set with that set left out."""

import itertools
from dataclasses import asdict

import label_sets
import pandas as pd
from scipy.special import softmax

import crowdbayes as cb
from crowdbayes.models.labels.dependence import Hedge, vote_weight

GRID = [
    Hedge(*values) for values in itertools.product((0, 1, 2, 3, 4), (0, 0.1, 0.15, 0.2), (0, 0.2, 0.4, 0.6))
]


def scores_by_hedge(name: str) -> pd.DataFrame:
    votes, truth = label_sets.real(name)
    fit = cb.fit(cb.Labels(votes))
    weight = vote_weight(fit.mode("strength"), fit.mode("bias") if "bias" in fit.sites else None)
    crowd = float(fit.mode("dependence")), len(fit.table) / fit.table.n_tasks
    rows = []
    for hedge in GRID:
        logits = hedge.at(*crowd)(fit.logits(), fit.table, weight[fit.table.worker] * fit.model.voice)
        stated = pd.DataFrame(softmax(logits, axis=1), fit.table.tasks, fit.table.classes)
        rows.append(label_sets.scores(stated, truth))
    return pd.DataFrame(rows).eval("gap = abs(confidence - accuracy)")[["accuracy", "brier", "gap"]]


if __name__ == "__main__":
    scores = pd.concat({name: scores_by_hedge(name) for name in label_sets.NAMES})
    loss = scores["brier"].unstack()
    chosen = {name: loss.drop(name).mean().idxmin() for name in label_sets.NAMES}
    held_out = scores.loc[list(chosen.items())].droplevel(1)
    print(held_out.join(pd.DataFrame([asdict(GRID[k]) for k in chosen.values()], list(chosen))).round(3))
    print("\nLeft out in turn:", held_out.mean().round(4).to_dict())
    print("Lowest Brier score on all sets:", GRID[loss.mean().idxmin()])
    print(f"Shipped {Hedge()}:", scores.xs(GRID.index(Hedge()), level=1).mean().round(4).to_dict())
