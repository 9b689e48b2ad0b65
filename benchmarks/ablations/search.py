"""The search for the mode."""

import numpy as np
import pandas as pd

import crowdbayes as cb
from benchmarks import real
from benchmarks.ablations import labels, preferences
from benchmarks.ablations.ablation import Ablation, edited, replaced, simulated
from benchmarks.scoring import concordance, log_loss
from crowdbayes.datasets import simulated as simulate
from crowdbayes.evaluation.composite_experiments import leaning_wrong


def order(joint, truth):
    return {"pairs right": concordance(joint["duels"].scores, truth)}


def mean_ability(fit, _):
    return {"mean ability (truly 1)": fit.mode("ability").mean()}


def renaming(fit, columns):
    """How far the answers move when the ids in these columns are sorted the other way."""
    table = fit.table
    frame = table.frame.assign(**{name: -pd.factorize(table.frame[name], sort=True)[0] for name in columns})
    moved = cb.fit(cb.Labels(frame)).probabilities.to_numpy()[::-1] - fit.probabilities.to_numpy()
    return {"largest change on renaming": np.abs(moved).max()}


def held_out(joint, tests):
    losses = [
        log_loss(joint[name].win_probability(test.left, test.right, test.worker), test.label == test.left)
        for name, test in tests.items()
    ]
    return {"held-out log loss": np.mean(losses)}


def real_composites():
    """3 composites"""
    for name in ("cheat_halves", "llmfao_by_prompt", "melody"):
        parts = {task: real.held_out(frame) for task, frame in real.composite(name).items()}
        yield {k: cb.Preferences(x[0]) for k, x in parts.items()}, {k: x[1] for k, x in parts.items()}


def small_real_sets():
    """4 label sets"""
    return ((cb.Labels(real.labels(name)[0]), ["task", "worker"]) for name in ("bird", "cf", "ms", "rte"))


@simulated(5)
def passers_by(crowds):
    """600 workers of 3 votes"""
    quality = crowds.random.normal(size=20)
    return cb.Preferences(crowds.duels(quality, *crowds.random.integers(20, size=(2, 1800)), 600)), quality


@simulated(5)
def few_judges(crowds):
    """4 workers, 300 items"""
    return cb.HBTL(simulate.preferences(pd.Series(np.ones(4)), 300, 6000, seed=crowds.random).votes), None


@simulated(3)
def large_crowd(crowds):
    """300 workers of 100 votes, one-coin"""
    return cb.OneCoin(crowds.labels(6000, workers=300, accuracy=(0.4, 0.9))[0]), None


@simulated(3)
def plain_crowd(crowds):
    """60 workers of 12 votes"""
    return cb.Labels(crowds.labels(150, workers=60)[0]), ["task", "worker"]


@simulated(6)
def most_lean_wrong(crowds):
    """55% rank backwards, and label poorly"""
    classes, duels = leaning_wrong(40, 12, 250, 15, crowds.random)
    return {"labels": cb.GLAD(classes.votes), "duels": cb.HBTL(duels.votes)}, duels.truth


@simulated(3)
def opposed_abilities(crowds):
    """good labellers are poor rankers"""
    ability = simulate.abilities(150, spread=0.9, seed=crowds.random)[0]
    classes = simulate.labels(2 - ability, 100, votes_per_task=60, seed=crowds.random)
    duels = simulate.preferences(ability, 20, 4000, seed=crowds.random)
    return {"labels": cb.GLAD(classes.votes), "duels": cb.HBTL(duels.votes)}, duels.truth


JOINT = real_composites, held_out
SEARCH = "inference.optimize"

# One line for each, however long.
# ruff: noqa: E501
SECTIONS = [
    Ablation("averaging", replaced(f"{SEARCH}.mode.averaged_sites", lambda _: ()), passers_by, preferences.ranking, preferences.SETS),
    Ablation("abilities_held_at_first", edited(f"{SEARCH}.mode.find_mode", "hyper | _sliding(density)", "hyper"), few_judges, mean_ability, preferences.SETS),
    Ablation("scale_symmetry", replaced(f"{SEARCH}.curvature.ridge_of", lambda *_: None), large_crowd, mean_ability, labels.SETS),
    Ablation("mirror_restarts", replaced(f"{SEARCH}.restarts.MOST_SEARCHES", 0), most_lean_wrong, order, JOINT),
    Ablation("no_upside_down_mirror", replaced(f"{SEARCH}.restarts.MOST_INVERTED", np.inf), opposed_abilities, order, JOINT),
    Ablation("name_free_order", edited("tables.places.places", "own.astype(np.float32)", "(0 * own)"), plain_crowd, renaming, (small_real_sets, renaming)),
]  # fmt: skip
