"""The default planner on simulated keys, against the bound and against every other planner."""

import numpy as np
import pandas as pd
from scipy.stats import entropy

import crowdbayes as cb
from crowdbayes.evaluation.bio_hmc_experiments import SIZES, network
from crowdbayes.evaluation.compare_planners import every_planner
from crowdbayes.evaluation.planner_summary import summarise

CASES = {
    "noise 0.2, given": {"noise": 0.2, "trials": 200},
    "noise 0.2, not given": {"noise": 0.2, "noise_known": False, "trials": 100},
    "noise 0.5, not given": {"noise": 0.5, "noise_known": False, "trials": 50, "budget": 300},
}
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


def random_keys():
    """Ten simulated 45 x 60 keys of 5 to 7 questions a candidate, stopping at 0.98."""
    keys = [cb.datasets.random_key(45, 60, (5, 7), seed) for seed in range(10)]
    runs = [
        cb.compare_planners(net, {case: cb.planners.InformationGain()}, seed=seed, per_trial=True, **options)
        for case, options in CASES.items()
        for seed, net in enumerate(keys)
    ]
    table = summarise(pd.concat(runs, ignore_index=True))
    fano = (np.log(45) - entropy([0.02, 0.98]) - 0.02 * np.log(44)) / (np.log(2) - entropy([0.2, 0.8]))
    yield table.filter(regex="^(accuracy|confidence$|undecided|responses)")
    yield {"Fano bound on the responses at noise 0.2": fano}


def stopped(runs: pd.DataFrame, thresholds: np.ndarray, column: str | None = None) -> np.ndarray:
    """Trials x thresholds: the responses used on first reaching each, or a path's value there."""
    paths = [np.maximum.accumulate(path) for path in runs["confidence_path"]]
    stops = np.array([np.minimum(path.searchsorted(thresholds), len(path) - 1) for path in paths])
    return stops if column is None else np.array([p[s] for p, s in zip(runs[column], stops, strict=True)])


def rivals(sizes=tuple(SIZES)):
    """Algorithm 1 beside the default; then each rival's responses beyond the default's, with 95% intervals.

    The crowds are simulated at noise 0.2, given. Under the exact posterior, stated confidence is expected
    accuracy, and is far less noisy than the share right. So each rival stops at 0.98 or by its own rule, and
    the default is then stopped, on the same crowds, at the threshold that gives it the same mean confidence.
    Algorithm 1's confidence means nothing of the kind: it has at most 30 workers and is compared by the share
    right, with the default stopping at 0.98 and at 0.999.
    """
    extra, paper = {}, {}
    for size in sizes:
        net, others = network(size), every_planner()
        crowds = cb.datasets.simulated_crowds(net, MOST_TRIALS)

        def run(planner, trials, net=net, crowds=crowds, **options):
            return cb.compare_planners(
                net, {"": {"planner": planner, "noise": 0.2}}, crowds[:trials], per_trial=True, **options
            )

        default = run(others.pop("Information gain"), MOST_TRIALS, confidence=0.999)
        for name, planner in others.items():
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
    yield pd.DataFrame(paper).T.rename_axis("size")
    yield pd.DataFrame(extra).rename_axis("planner")


SECTIONS = [random_keys, rivals]
