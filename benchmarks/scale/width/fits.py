"""Every task model, link and engine, from a table of simulated votes to all its results."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import crowdbayes as cb
from benchmarks.simulated import independent_labels, ratings, responses
from crowdbayes.datasets import simulated

MODELS = {
    "labels": [cb.LabelModel, cb.GLAD, cb.MACE, cb.DawidSkene, cb.OneCoin, cb.MajorityVote],
    "preferences": [cb.PreferenceModel, cb.HBTL, cb.CrowdBT, cb.BradleyTerry],
    "similarities": [cb.SimilarityModel, cb.GaussianSimilarity, cb.StudentTSimilarity],
    "ratings": [cb.RatingModel],
    "responses": [cb.ResponseModel],
}
LINKS = ["learned", "euclidean", "kl", "l1", "rank", "identical", "none"]


def votes(kind: str, count: int, ability: pd.Series):
    if kind == "labels":
        return simulated.labels(ability, count // 7, n_classes=6, votes_per_task=7, seed=count).votes
    if kind == "preferences":
        return simulated.preferences(ability, count // 60 + 5, count, seed=count).votes
    if kind == "similarities":
        return simulated.similarities(ability, count // 60 + 5, count, n_clusters=6, seed=count).votes
    if kind == "ratings":
        return cb.Ratings(ratings(ability, count, stars=True))
    return cb.Responses(responses(ability, count))


def solve(model: Callable, *arguments, method="map") -> None:
    fit = cb.fit(model(*arguments), method)
    for task in fit.values() if model is cb.Composite else [fit]:
        task.tables()
    assert fit.diagnostics.converged and len(fit.workers)


def crowd(workers: int, tasks: int = 1) -> pd.DataFrame:
    return simulated.abilities(workers, tasks, spread=0.5, seed=workers)


def models() -> Iterator[tuple[str, Callable]]:
    for kind, family in MODELS.items():
        for count, workers in ((2_000, 40), (200_000, 1500)):
            table = votes(kind, count, crowd(workers)[0])
            for model in family:
                yield f"{model.__name__}, {count:,} votes", partial(solve, model, table)
        table = votes(kind, 100_000, crowd(1500)[0])
        alone = type(table)(table.frame.assign(worker=np.arange(len(table))))
        yield f"{family[0].__name__}, 100,000 workers of one vote", partial(solve, family[0], alone)
    for classes in (30, 1000):
        table = cb.Labels(independent_labels(20_000, 300, classes, 5)[0])
        for model in MODELS["labels"]:
            yield f"{model.__name__}, {classes:,} classes, 100,000 votes", partial(solve, model, table)


def composites() -> Iterator[tuple[str, Callable]]:
    for workers in (40, 10_000):
        ability = crowd(workers, 2)
        tasks = {
            kind: votes(kind, 15 * workers, ability[k]) for k, kind in enumerate(["labels", "preferences"])
        }
        for link in LINKS:
            yield f"The {link} link, {workers:,} workers", partial(solve, cb.Composite, tasks, link)
    ability = crowd(50, 100)
    tasks = {str(k): votes(list(MODELS)[k % 2], 200, ability[k]) for k in ability}
    yield "100 tasks of 200 votes", partial(solve, cb.Composite, tasks)


def engines() -> Iterator[tuple[str, Callable]]:
    usual = {"Laplace": "laplace", "SVI": "svi"}
    sizes = [
        (500, 15, {"NUTS": "nuts"}),
        (2_000, 40, usual),
        (200_000, 1500, usual | {"minibatch SVI": cb.engines.SVI(batch_size=20_000)}),
    ]
    for kind, (count, workers, methods) in product(["labels", "preferences"], sizes):
        model, table = MODELS[kind][0], votes(kind, count, crowd(workers)[0])
        for name, method in methods.items():
            yield f"{model.__name__} by {name}, {count:,} votes", partial(solve, model, table, method=method)


def save_and_score(table) -> None:
    with tempfile.TemporaryDirectory() as folder:
        cb.fit(table).save(path := Path(folder) / "fit.npz")
        cb.load(path).score(table.frame[:1000]).tables()


def storage() -> Iterator[tuple[str, Callable]]:
    for kind in ("labels", "preferences", "similarities", "ratings"):
        for count, workers in ((2_000, 40), (200_000, 1500)):
            table = votes(kind, count, crowd(workers)[0])
            yield f"Fit, save, load and score, {count:,} {kind}", partial(save_and_score, table)


def cases() -> Iterator[tuple[str, Callable]]:
    for section in (models, composites, engines, storage):
        yield from section()
