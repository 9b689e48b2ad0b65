"""Simulated crowds with a known truth, for demonstrations, tests and experiments.

They are written in NumPy, apart from the Pyro programs, so that they can check those.

    ability = simulated.abilities(40, tasks=2)
    votes, truth = simulated.labels(ability[0], n_tasks=200)
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crowdbayes.models.labels.votes import Labels
from crowdbayes.models.preferences.votes import Preferences
from crowdbayes.models.similarities.votes import Similarities

Seed = int | np.random.Generator


class Simulated(NamedTuple):
    votes: Any
    truth: pd.Series


def abilities(
    n_workers: int, tasks: int = 1, *, spread: float = 0.7, correlation: float = 0.8, seed: Seed = 0
) -> pd.DataFrame:
    """Workers x tasks, normal about 1, which is a typical worker; 0 guesses."""
    random = np.random.default_rng(seed)
    general, own = random.normal(size=(n_workers, 1)), random.normal(size=(n_workers, tasks))
    ability = 1 + spread * (correlation**0.5 * general + (1 - correlation) ** 0.5 * own)
    return pd.DataFrame(ability, _ids("worker", n_workers))


def labels(
    ability: pd.Series,
    n_tasks: int,
    *,
    n_classes: int = 3,
    votes_per_task: int = 5,
    easiness: float = 1.5,
    seed: Seed = 0,
) -> Simulated:
    """Votes as GLAD describes them, and each task's true class."""
    random = np.random.default_rng(seed)
    truth = random.integers(n_classes, size=n_tasks)
    task = np.repeat(np.arange(n_tasks), votes_per_task)
    worker = _distinct(random, len(ability), n_tasks, votes_per_task).ravel()
    strength = ability.to_numpy()[worker] * easiness * random.lognormal(0, 0.4, n_tasks)[task]
    right = _coin(random, strength - np.log(n_classes - 1))
    label = (truth[task] + ~right * random.integers(1, n_classes, len(task))) % n_classes
    tasks, classes = _ids("task", n_tasks), _ids("class", n_classes)
    frame = pd.DataFrame({"task": tasks[task], "worker": ability.index[worker], "label": classes[label]})
    return Simulated(Labels(frame), pd.Series(classes[truth], tasks, name="label"))


def preferences(
    ability: pd.Series, n_items: int, n_votes: int, *, spread: float = 1.0, seed: Seed = 0
) -> Simulated:
    """Votes as HBTL describes them, and each item's true score."""
    random = np.random.default_rng(seed)
    score = random.normal(0, spread, n_items)
    worker, (left, right) = random.integers(len(ability), size=n_votes), _pairs(random, n_items, n_votes)
    left_won = _coin(random, ability.to_numpy()[worker] * (score[left] - score[right]))
    items = _ids("item", n_items)
    columns = {"left": items[left], "right": items[right], "label": items[np.where(left_won, left, right)]}
    frame = pd.DataFrame({"worker": ability.index[worker], **columns})
    return Simulated(Preferences(frame), pd.Series(score, items, name="score"))


def similarities(
    ability: pd.Series,
    n_items: int,
    n_votes: int,
    *,
    n_clusters: int = 4,
    clarity: float = 1.5,
    seed: Seed = 0,
) -> Simulated:
    """Votes on whether two items share a cluster, and each item's true cluster."""
    random = np.random.default_rng(seed)
    cluster = random.permutation(n_items) % n_clusters
    worker, (left, right) = random.integers(len(ability), size=n_votes), _pairs(random, n_items, n_votes)
    together = np.where(cluster[left] == cluster[right], 1, -1)
    similar = _coin(random, ability.to_numpy()[worker] * clarity * together)
    items = _ids("item", n_items)
    columns = {"left": items[left], "right": items[right], "label": similar.astype(int)}
    frame = pd.DataFrame({"worker": ability.index[worker], **columns})
    return Simulated(Similarities(frame), pd.Series(cluster, items, name="cluster"))


def _ids(noun: str, count: int) -> pd.Index:
    """Padded, so that their sorted order is their numeric order."""
    numbers = pd.RangeIndex(count).astype(str).str.zfill(len(str(count - 1)))
    return (noun[0] + numbers).rename(noun)


def _coin(random: np.random.Generator, logit: np.ndarray) -> np.ndarray:
    return np.asarray(random.logistic(size=len(logit)) < logit)


def _pairs(random: np.random.Generator, n_items: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    left = random.integers(n_items, size=count)
    return left, (left + random.integers(1, n_items, count)) % n_items


def _distinct(random: np.random.Generator, population: int, rows: int, each: int) -> np.ndarray:
    """Rows of `each` different members of the population: sorted draws, spread apart and rotated."""
    drawn = np.sort(random.integers(population - each + 1, size=(rows, each)), axis=1) + np.arange(each)
    return np.asarray((drawn + random.integers(population, size=(rows, 1))) % population)
