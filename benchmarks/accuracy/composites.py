"""What the default link gains in accuracy over fitting each task alone."""

import warnings

import numpy as np

import crowdbayes as cb
from benchmarks import real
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
    return list(map(cb.Preferences, real.composite(name).values()))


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


def on_real(name):
    def trial(models, random):
        whole = tables(name)
        samples = [pairwise.some_pairs(votes, 0.1, random) for votes in whole]
        return against_full_vote(models, whole, samples, range(len(whole)))

    return trial


def snow2008(models, random):
    """All 11 tasks with half their votes. Labels are scored by accuracy, and ratings by their order."""
    tasks, truths = {}, {}
    for name in sorted([*real.RATINGS, "rte", "temp", "wsd"]):
        frame, truths[name] = real.snow(name)
        frame = frame.sample(frac=0.5, random_state=random)
        tasks[name] = cb.RatingModel(frame) if name in real.RATINGS else models[0](frame)

    def accuracy(fit, truth):
        if fit.table.kind == "labels":
            return np.mean(fit.labels == truth[fit.labels.index])
        return pairwise.order_accuracy(fit.values, truth)

    together = cb.fit(tasks)
    return np.mean(
        [[accuracy(fit, truths[k]) for fit in (cb.fit(tasks[k]), together[k])] for k in tasks], axis=0
    )


#: Each scenario's trial, and its number of trials.
SCENARIOS = {
    "lean_wrong": (lean_wrong, 20),
    "cheat_lopsided": (cheat_lopsided, 40),
    "unrelated": (unrelated, 40),
    "cheat_halves": (on_real("cheat_halves"), 10),
    "llmfao_by_prompt": (on_real("llmfao_by_prompt"), 4),
    "melody": (on_real("melody"), 24),
    "ukpconvarg1": (on_real("ukpconvarg1"), 2),
    "snow2008": (snow2008, 2),
}


def sharing(models=tuple(BACKBONES), scenarios=tuple(SCENARIOS)):
    """Accuracy alone and linked. The crowds of lean_wrong and unrelated are simulated."""
    warnings.simplefilter("ignore", cb.ConvergenceWarning)
    for backbone in models:
        for name in scenarios:
            trial, count = SCENARIOS[name]
            runs = [trial(BACKBONES[backbone], np.random.default_rng([seed, 77])) for seed in range(count)]
            alone, linked = np.transpose(runs)
            gain = f"{np.mean(linked - alone):+.4f} ± {np.std(linked - alone, ddof=1) / count**0.5:.4f}"
            means = {"alone": alone.mean(), "linked": linked.mean()}
            yield {"models": backbone, "scenario": name, "trials": count, **means, "gain ± s.e.": gain}


SECTIONS = [sharing]
