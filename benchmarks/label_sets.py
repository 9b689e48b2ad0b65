"""The real and simulated label sets that the benchmarks share, and their scores."""

from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA

import crowdbayes as cb

FOLDER = DATA / "categorical"
NAMES = sorted(path.parent.name for path in FOLDER.glob("*/labels.csv"))


def real(name: str, folder: Path = FOLDER) -> tuple[pd.DataFrame, pd.Series]:
    """A set's votes, and the truth of the voted tasks that have one."""
    votes = pd.read_csv(folder / name / "labels.csv")
    truth = pd.read_csv(folder / name / "truth.csv", index_col="task").iloc[:, 0]
    return votes, truth[truth.index.isin(votes["task"])]


def simulated(
    tasks: int, workers: int, classes: int, each: int, accuracy=(0.6, 0.9), confused=False, seed=0
) -> tuple[pd.DataFrame, pd.Series]:
    """Workers who err independently: evenly, or `confused` by a random matrix each."""
    random = np.random.default_rng(seed)
    truth, right = random.integers(classes, size=tasks), random.uniform(*accuracy, workers)
    task = np.repeat(np.arange(tasks), each)
    steps = random.integers(1, max(workers // each, 2), (tasks, each))
    worker = ((random.integers(workers, size=(tasks, 1)) + steps.cumsum(1)) % workers).ravel()
    if confused:
        miss = (1 - right)[:, None, None] / (classes - 1)
        matrix = random.gamma(6 * np.where(np.eye(classes), right[:, None, None], miss)).cumsum(2)
        rows = (matrix / matrix[:, :, -1:])[worker, truth[task]]
        label = (rows < random.random((len(task), 1))).sum(1)
    else:
        slip = (random.random(len(task)) > right[worker]) * random.integers(1, classes, len(task))
        label = (truth[task] + slip) % classes
    return pd.DataFrame({"task": task, "worker": worker, "label": label}), pd.Series(truth)


def independent_crowds() -> dict[str, tuple[pd.DataFrame, pd.Series]]:
    sizes = [(1000, 30, 2, 3, (0.55, 0.9)), (500, 30, 2, 7, (0.5, 0.85)), (1500, 40, 4, 5, (0.3, 0.85))]
    sizes.append((300, 27, 3, 9, (0.35, 0.7)))
    return {
        f"{'confused' if confused else 'even'} {size[2]} classes, {size[3]} votes": simulated(*size, confused)
        for confused in (False, True)
        for size in sizes
    }


def scores(probabilities: pd.DataFrame, truth: pd.Series) -> dict[str, float]:
    """Accuracy (a tie earns its share), mean confidence and Brier score."""
    stated = probabilities.loc[truth.index].to_numpy()
    actual = truth.to_numpy()[:, None] == probabilities.columns.to_numpy()
    leaders = stated >= stated.max(1, keepdims=True) - 1e-9
    return {
        "accuracy": ((leaders & actual).sum(1) / leaders.sum(1)).mean(),
        "confidence": stated.max(1).mean(),
        "brier": (((stated - actual) ** 2).sum(1) + ~actual.any(1)).mean(),
    }


def accuracy(fit, truth: pd.Series) -> float:
    return float((fit.labels[truth.index] == truth).mean())


def replay(votes: pd.DataFrame, planner, seed: int, budget: float = 1.0):
    """Reveal two votes a task, then those that the planner asks for, until it stops or the budget is spent.

    Returns the last fit and the share of the votes that it saw.
    """
    votes = votes.sample(frac=1, random_state=seed)
    turn, most = votes.groupby("task").cumcount().to_numpy(), votes["task"].value_counts()
    shown, allowed = most.clip(upper=2), int(budget * len(votes))
    step = min(len(most) // 2, (allowed - shown.sum()) // 8 + 1)
    while True:
        fit = cb.fit(cb.Labels(votes[turn < shown[votes["task"]].to_numpy()]))
        batch = planner.next(fit, min(step, allowed - shown.sum()), exclude=most.index[shown == most])
        if len(batch) <= len(most) // 100:
            return fit, shown.sum() / len(votes)
        shown[batch.index] += 1


def evenly(votes: pd.DataFrame, share: float, seed: int) -> pd.DataFrame:
    """This share of the votes, spread evenly over the tasks, in the order that `replay` reveals them."""
    votes = votes.sample(frac=1, random_state=seed)
    return votes.iloc[
        np.argsort(votes.groupby("task").cumcount().to_numpy(), kind="stable")[: int(share * len(votes))]
    ]
