"""The default planner on simulated 45 x 60 keys of 5 to 7 questions a candidate, stopping at 0.98."""

import numpy as np
import pandas as pd
from scipy.stats import entropy

import crowdbayes as cb
from crowdbayes.evaluation.planner_summary import summarise

KEYS = [cb.datasets.random_key(45, 60, (5, 7), seed) for seed in range(10)]
CASES = {
    "noise 0.2, given": {"noise": 0.2, "trials": 200},
    "noise 0.2, not given": {"noise": 0.2, "noise_known": False, "trials": 100},
    "noise 0.5, not given": {"noise": 0.5, "noise_known": False, "trials": 50, "budget": 300},
}

runs = [
    cb.compare_planners(net, {case: cb.planners.InformationGain()}, seed=seed, per_trial=True, **options)
    for case, options in CASES.items()
    for seed, net in enumerate(KEYS)
]
table = summarise(pd.concat(runs, ignore_index=True))
fano = (np.log(45) - entropy([0.02, 0.98]) - 0.02 * np.log(44)) / (np.log(2) - entropy([0.2, 0.8]))
print(f"Fano bound at noise 0.2: {fano:.1f} responses")
print(table.filter(regex="^(accuracy|confidence$|undecided|responses)").round(3).T.sort_index().to_string())
