"""What the default link gains in accuracy over fitting each task alone.

`python benchmarks/sharing.py [hbtl|default] [scenario ...]`
"""

import sys
import warnings

import numpy as np
import pandas as pd
from common import DATA

import crowdbayes as cb
from crowdbayes.datasets import simulated
from crowdbayes.evaluation import pairwise
from crowdbayes.evaluation.composite_experiments import leaning_wrong

BACKBONES = {"hbtl": (cb.GLAD, cb.HBTL), "default": (cb.LabelModel, cb.PreferenceModel)}


def with_labels(models, labels, duels):
    together = cb.fit({"labels": models[0](labels.votes), "duels": models[1](duels.votes)})["duels"]
    return [
        pairwise.order_accuracy(fit.scores, duels.truth) for fit in (cb.fit(models[1](duels.votes)), together)
    ]


def lean_wrong(models, random):
    return with_labels(models, *leaning_wrong(50, 12, 250, 20, random))


def unrelated(models, random):
    ability = simulated.abilities(50, 2, correlation=0, seed=random)
    labels = simulated.labels(ability[0], 20, votes_per_task=50, seed=random)
    return with_labels(models, labels, simulated.preferences(ability[1], 12, 250, seed=random))


def tables(name):
    return [cb.Preferences(pd.read_csv(path)) for path in sorted((DATA / "composite" / name).glob("*.csv"))]


def against_full_vote(models, whole, samples, scored):
    together = cb.fit({str(k): models[1](sample) for k, sample in enumerate(samples)})
    accuracy = [
        [
            pairwise.preference_accuracy(fit.mode("score"), pairwise.majority(whole[k]))
            for fit in (cb.fit(models[1](samples[k])), together[str(k)])
        ]
        for k in scored
    ]
    return np.mean(accuracy, axis=0)


def cheat_lopsided(models, random):
    whole = tables("cheat_halves")[:: random.choice([1, -1])]
    samples = [
        votes.take(random.random(len(votes)) < share) for votes, share in zip(whole, (0.3, 0.04), strict=True)
    ]
    return against_full_vote(models, whole, samples, [1])


def real(name):
    def trial(models, random):
        whole = tables(name)
        samples = [pairwise.some_pairs(votes, 0.1, random) for votes in whole]
        return against_full_vote(models, whole, samples, range(len(whole)))

    return trial


def snow2008(models, random):
    """All 11 tasks with half their votes. Labels are scored by accuracy, and ratings by their order."""
    tasks, truths = {}, {}
    for path in sorted((DATA / "composite" / "snow2008").glob("*.truth.csv")):
        name = path.name.partition(".")[0]
        frame = pd.read_csv(path.with_name(f"{name}.csv")).sample(frac=0.5, random_state=random)
        tasks[name] = models[0](frame) if name in ("rte", "temp", "wsd") else cb.RatingModel(frame)
        truths[name] = pd.read_csv(path, index_col="task").label

    def accuracy(fit, truth):
        if fit.table.kind == "labels":
            return np.mean(fit.labels == truth[fit.labels.index])
        return pairwise.order_accuracy(fit.values, truth)

    together = cb.fit(tasks)
    return np.mean(
        [[accuracy(fit, truths[k]) for fit in (cb.fit(tasks[k]), together[k])] for k in tasks], axis=0
    )


#: Each scenario's trial, its number of trials, and the gain to reach.
SCENARIOS = {
    "lean_wrong": (lean_wrong, 20, 0.20),
    "cheat_lopsided": (cheat_lopsided, 40, -0.005),
    "unrelated": (unrelated, 40, -0.005),
    "cheat_halves": (real("cheat_halves"), 10, -0.005),
    "llmfao_by_prompt": (real("llmfao_by_prompt"), 4, -0.005),
    "melody": (real("melody"), 24, -0.005),
    "ukpconvarg1": (real("ukpconvarg1"), 2, -0.005),
    "snow2008": (snow2008, 2, -0.005),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", cb.ConvergenceWarning)
    print("| Models | Scenario | Trials | Alone | Linked | Gain ± s.e. | Target |")
    for backbone in [name for name in sys.argv if name in BACKBONES] or BACKBONES:
        for name in [name for name in sys.argv if name in SCENARIOS] or SCENARIOS:
            trial, count, target = SCENARIOS[name]
            runs = [trial(BACKBONES[backbone], np.random.default_rng([seed, 77])) for seed in range(count)]
            alone, linked = np.transpose(runs)
            gain = f"{np.mean(linked - alone):+.4f} ± {np.std(linked - alone, ddof=1) / count**0.5:.4f}"
            cells = [
                backbone,
                name,
                count,
                f"{alone.mean():.3f}",
                f"{linked.mean():.3f}",
                gain,
                f"{target:+}",
            ]
            print("| " + " | ".join(map(str, cells)) + " |", flush=True)
