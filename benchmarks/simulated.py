"""Simulated inputs of any size, which several benchmarks share."""

import numpy as np
import pandas as pd

import crowdbayes as cb
from crowdbayes.datasets import simulated


def independent_labels(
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


def network(k, m, links, positives, prior, leak=0.001, seed=0):
    """About `links` random links a candidate, and positive responses that no few candidates explain."""
    rng = np.random.default_rng(seed)
    link = (rng.random((k, m)) < links / m) * rng.uniform(0.1, 0.9, (k, m))
    table = pd.DataFrame(link).rename(index="c{}".format, columns="q{}".format)
    network = cb.NoisyOR.from_table(table, prior * rng.uniform(0.2, 1.8, k), leak)
    return network, dict.fromkeys(rng.permutation(network.questions[link.any(axis=0)])[:positives], True)


def labels(ability, votes, each=10, classes=3):
    return simulated.labels(ability, votes // each, n_classes=classes, votes_per_task=each).votes.frame


def preferences(ability, votes, each=100):
    return simulated.preferences(ability, votes // each, votes).votes.frame


def similarities(ability, votes, each=100, clusters=4):
    return simulated.similarities(ability, votes // each, votes, n_clusters=clusters).votes.frame


def ratings(ability, votes, each=10, stars=False):
    table = simulated.labels(ability, votes // each, votes_per_task=each).votes
    random = np.random.default_rng(0)
    value = random.normal(size=table.n_tasks)[table.task] * ability.to_numpy()[table.worker]
    value += random.normal(size=len(table))
    return table.frame.assign(label=(value + 3).round().clip(1, 5) if stars else value.round(2))


def responses(ability, votes):
    """Twenty responses a task, on a key of 12 candidates and 30 questions that the fit must learn."""
    random = np.random.default_rng(0)
    key = random.random((12, 30)) < 0.3
    task, question = np.arange(votes) // 20, random.integers(30, size=votes)
    worker = random.integers(len(ability), size=votes)
    answer = key[task % 12, question] ^ (random.logistic(size=votes) > 2.5 * ability.to_numpy()[worker])
    return pd.DataFrame(
        {"task": task, "worker": ability.index[worker], "question": question, "answer": answer}
    )


#: The kind of vote, the votes of each worker, and the simulator's options.
SHAPES = {
    "labels": (labels, 200, {}),
    "preferences": (preferences, 200, {}),
    "similarities": (similarities, 200, {}),
    "ratings": (ratings, 200, {}),
    "responses": (responses, 200, {}),
    "labels-10-classes": (labels, 5000, {"each": 5, "classes": 10}),
    "preferences-sparse": (preferences, 20, {"each": 20}),
    "similarities-9-clusters": (similarities, 1000, {"each": 500, "clusters": 9}),
    "ratings-stars": (ratings, 1000, {"each": 5, "stars": True}),
}


def frame(shape: str, votes: int) -> pd.DataFrame:
    simulate, each, options = SHAPES[shape]
    return simulate(simulated.abilities(max(votes // each, 20), spread=0.5)[0], votes, **options)
