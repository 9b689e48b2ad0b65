"""The composite tasks paper's experiments: one trial of each, and the tables of many."""

import warnings
from collections.abc import Container, Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import wilcoxon

from crowdbayes.core.composite import Composite
from crowdbayes.core.isolation import isolated
from crowdbayes.core.task import TaskModel
from crowdbayes.datasets import simulated
from crowdbayes.errors import ConvergenceWarning
from crowdbayes.evaluation import pairwise
from crowdbayes.inference.engines import MAP
from crowdbayes.inference.fitting import fit
from crowdbayes.models.labels.glad import GLAD
from crowdbayes.models.paper import paper_preset
from crowdbayes.models.preferences.crowd_bt import CrowdBT
from crowdbayes.models.preferences.hbtl import HBTL
from crowdbayes.models.preferences.votes import Preferences
from crowdbayes.models.similarities.kernels import GaussianSimilarity, StudentTSimilarity

SHARE = 0.1
CONSTRAINTS = ("euclidean", "kl", "l1", "rank")
#: The paper's loss has no finite minimum on most samples, so its descent is cut off.
PAPER_ENGINE = MAP(tolerance=1e-4, max_steps=20)
BACKBONES: dict[str, tuple[type[TaskModel], ...]] = {
    "preferences": (HBTL, CrowdBT),
    "similarities": (StudentTSimilarity, GaussianSimilarity),
}
#: The paper's Table 4: workers, items, and each task's kind and votes.
TABLE_4: dict[str, tuple[Any, ...]] = {
    "A": (189, 40, (simulated.preferences, 7438), (simulated.similarities, 7438)),
    "B": (189, 40, (simulated.preferences, 7424), (simulated.similarities, 7465)),
    "C": (99, 26, (simulated.preferences, 3222), (simulated.preferences, 3225)),
    "D": (94, 26, (simulated.similarities, 3217), (simulated.similarities, 3219)),
}
#: The paper's Table 7: preference votes on 8 items, from 113 workers who also label 5.
TABLE_7 = {"MO": 381, "CI": 390, "CL2": 436, "CL3": 327, "BL": 371}

Row = dict[str, Any]


def run_trials(
    count: int,
    real: Mapping[str, list[Preferences]],
    seed: int = 0,
    jobs: int | None = None,
    sets: Container[str] = (*TABLE_4, *TABLE_7),
) -> Iterator[list[Row]]:
    """Each trial's rows in turn, on the `real` sets' tasks and on the simulated `sets`.

    `jobs=None` follows `joblib.parallel_config`, such as a Dask backend. Neither changes the rows.
    """
    yield from Parallel(jobs, return_as="generator")(
        delayed(_trial)(k, real, seed, sets) for k in range(count)
    )


def _trial(number: int, real: Mapping[str, list[Preferences]], seed: int, sets: Container[str]) -> list[Row]:
    """Every method's accuracy on every data set, for one random sample."""
    random = np.random.default_rng([seed, number, 1])
    rows: list[Row] = []
    # On a worker with several threads, another trial's fit would set the precision of this one's priors.
    with isolated(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for place, (name, (workers, items, *tasks)) in enumerate(TABLE_4.items()):
            if name not in sets:
                continue
            crowd = np.random.default_rng([seed, place, 2])  # one crowd for all trials, as in the paper
            ability = simulated.abilities(workers, 2, seed=crowd)
            tables = [
                make(ability[k], items, votes, seed=crowd).votes for k, (make, votes) in enumerate(tasks)
            ]
            pairs = list(product(*(BACKBONES[table.kind] for table in tables)))
            rows += [
                {"table": f"table{5 + row['task']}", "set": name} | row
                for row in _sampled(tables, pairs, random)
            ]
        for name, votes in TABLE_7.items():
            if name in sets:
                rows += [{"table": "table8", "set": name} | row for row in _case_3(votes, random)]
        for name, tables in real.items():
            two = [tables[k] for k in random.choice(len(tables), 2, replace=False)]
            rows += [
                row | {"table": "real", "set": name, "task": 0}
                for row in _sampled(two, [(HBTL, HBTL)], random)
            ]
    return [{"trial": number} | row for row in rows]


def leaning_wrong(
    n_workers: int, n_items: int, n_votes: int, n_tasks: int, random: np.random.Generator
) -> tuple[simulated.Simulated, simulated.Simulated]:
    """Labels and preferences from a simulated crowd in which 55% label poorly and lean to the wrong order."""
    able = pd.Series(random.permutation(n_workers) >= 0.55 * n_workers, simulated.abilities(n_workers).index)
    labels = simulated.labels(
        able.map({True: 2.0, False: 0.3}), n_tasks, votes_per_task=n_workers, seed=random
    )
    return labels, simulated.preferences(able.map({True: 1.2, False: -1.0}), n_items, n_votes, seed=random)


def tabulate(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Mean ± standard deviation. A star marks a gain over the task alone: Wilcoxon signed-rank, p < 0.05."""
    tables = {}
    for name, table in rows.groupby("table"):
        lines = {}
        for key, group in table.groupby(["set", "model", "partner"], sort=False):
            trials = group.pivot_table("accuracy", "trial", "method", sort=False)
            lines[key] = {
                method: _cell(trials[method], trials["alone" if method in ("alone", "learned") else "single"])
                for method in ("single", *CONSTRAINTS, "alone", "learned")
                if method in trials
            }
        tables[str(name)] = pd.DataFrame.from_dict(lines, orient="index").rename_axis(
            ["set", "model", "partner"]
        )
    return tables


def _cell(accuracy: pd.Series, baseline: pd.Series) -> str:
    gain = (accuracy - baseline).dropna()
    better = gain.any() and wilcoxon(gain, alternative="greater").pvalue < 0.05
    return f"{accuracy.mean():.4f} ± {accuracy.std(ddof=0):.4f}{'*' if better else ''}"


def _sampled(
    tables: list[Any], backbones: list[tuple[type[TaskModel], ...]], random: np.random.Generator
) -> Iterator[Row]:
    verdicts = [pairwise.majority(table) for table in tables]
    samples = [pairwise.some_pairs(table, SHARE, random) for table in tables]
    singles: dict[tuple[int, type[TaskModel]], Any] = {}
    for pair in backbones:
        models = [model(sample) for model, sample in zip(pair, samples, strict=True)]
        for method, fits in _methods(models, singles, ours=pair == backbones[0]):
            for task, result in enumerate(fits):
                if tables[task].kind == "preferences":
                    accuracy = pairwise.preference_accuracy(result.mode("score"), verdicts[task])
                else:
                    accuracy = pairwise.similarity_accuracy(result.mode("embedding"), verdicts[task])
                yield _row(models, task, method, accuracy)


def _case_3(n_votes: int, random: np.random.Generator) -> Iterator[Row]:
    """A new crowd each trial, with all its votes: a tenth of 28 pairs cannot order 8 items."""
    labels, preferences = leaning_wrong(113, 8, n_votes, 5, random)
    models: list[TaskModel] = [GLAD(labels.votes), HBTL(preferences.votes)]
    for method, (classes, order) in _methods(models, {}, ours=True):
        scores = pd.Series(order.mode("score"), order.table.items)
        yield _row(models, 0, method, np.mean(classes.labels == labels.truth))
        yield _row(models, 1, method, pairwise.order_accuracy(scores, preferences.truth))


def _methods(
    models: list[TaskModel], singles: dict[tuple[int, type[TaskModel]], Any], ours: bool
) -> Iterator[tuple[str, list[Any]]]:
    """The paper's baseline and constraints; then the same backbones under our priors, alone and linked."""
    tasks = {str(task): model for task, model in enumerate(models)}
    for task, model in enumerate(models):
        if (task, type(model)) not in singles:
            singles[task, type(model)] = fit(paper_preset({"": model}, "none"), PAPER_ENGINE)
    yield "single", [singles[task, type(model)] for task, model in enumerate(models)]
    for link in CONSTRAINTS:
        yield link, list(fit(paper_preset(tasks, link), PAPER_ENGINE).values())
    if ours:
        yield "alone", [fit(model, MAP(tolerance=0.03)) for model in models]
        yield "learned", list(fit(Composite(tasks), MAP(tolerance=0.03)).values())


def _row(models: list[TaskModel], task: int, method: str, accuracy: float) -> Row:
    model, partner = (type(models[k]).__name__ for k in (task, 1 - task))
    return {"task": task, "model": model, "partner": partner, "method": method, "accuracy": accuracy}
