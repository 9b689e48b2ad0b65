"""The default planner against every other, on each simulated size at noise 0.2, given.

Under the exact posterior, stated confidence is expected accuracy, and is far less noisy than the share right.
So each rival stops at 0.98 or by its own rule, and the default is then stopped, on the same crowds, at the
threshold that gives it the same mean confidence. Algorithm 1's confidence means nothing of the kind: it is
compared by the share right, with the default stopping at 0.98 and at 0.999.
"""

import numpy as np
import pandas as pd

import crowdbayes as cb
from crowdbayes.datasets.crowds import simulated_crowds
from crowdbayes.evaluation.bio_hmc_experiments import SIZES, network
from crowdbayes.evaluation.compare_planners import every_planner

TRIALS = {
    "BiO-HMC": 30,
    "MC-VOI": 60,
    "PMC-Cnts": 60,
    "Value ranker": 60,
    "Greedy": 60,
    "Natural": 60,
    "Random": 60,
}
MOST_TRIALS, THRESHOLDS = 150, 1 - np.geomspace(0.5, 0.001, 200)


def stopped(runs: pd.DataFrame, thresholds: np.ndarray, column: str | None = None) -> np.ndarray:
    """Trials x thresholds: the responses used on first reaching each, or a path's value there."""
    paths = [np.maximum.accumulate(path) for path in runs["confidence_path"]]
    stops = np.array([np.minimum(path.searchsorted(thresholds), len(path) - 1) for path in paths])
    return stops if column is None else np.array([p[s] for p, s in zip(runs[column], stops, strict=True)])


extra, paper = {}, {}
for size in SIZES:
    net, rivals = network(size), every_planner()
    crowds = simulated_crowds(net, MOST_TRIALS)

    def run(planner, trials, net=net, crowds=crowds, **options):
        return cb.compare_planners(
            net, {"": {"planner": planner, "noise": 0.2}}, crowds[:trials], per_trial=True, **options
        )

    default = run(rivals.pop("Information gain"), MOST_TRIALS, confidence=0.999)
    for name, planner in rivals.items():
        rival = run(planner, TRIALS.get(name, MOST_TRIALS))
        ours = default[: len(rival)]
        if name == "BiO-HMC":
            levels = np.array([0.98, 0.999])
            used, right = (
                stopped(default, levels).mean(axis=0),
                stopped(ours, levels, "right_path").mean(axis=0),
            )
            paper[size] = rival[["responses", "right", "undecided"]].mean().to_dict()
            paper[size] |= {
                "at 0.98": used[0],
                "right at 0.98": right[0],
                "at 0.999": used[1],
                "right at 0.999": right[1],
            }
            continue
        level = np.abs(
            stopped(ours, THRESHOLDS, "confidence_path").mean(axis=0) - rival["confidence"].mean()
        ).argmin()
        more = rival["responses"] - stopped(ours, THRESHOLDS)[:, level]
        extra.setdefault(size, {})[name] = f"{more.mean():+.1f} ± {1.96 * more.sem():.1f}"
print("Algorithm 1 (at most 30 workers), then the default's responses and share right")
print(pd.DataFrame(paper).round(3).to_string())
print("\nResponses beyond the default's at equal expected accuracy, with 95% intervals")
print(pd.DataFrame(extra).to_string())
