import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def crowd():
    """Makes simulated votes and their truth, from one accuracy for each worker."""

    def make(accuracy, tasks=200, classes=2, each=None, shares=None, seed=0):
        random = np.random.default_rng(seed)
        accuracy, truth = np.asarray(accuracy), random.choice(classes, tasks, p=shares)
        worker = random.random((tasks, len(accuracy))).argsort(1)[:, :each]
        task, worker = np.repeat(np.arange(tasks), worker.shape[1]), worker.ravel()
        slip = (random.random(len(task)) > accuracy[worker]) * random.integers(1, classes, len(task))
        votes = pd.DataFrame({"task": task, "worker": worker, "label": (truth[task] + slip) % classes})
        return votes, pd.Series(truth)

    return make


@pytest.fixture(params=["MajorityVote", "OneCoin", "GLAD", "MACE", "DawidSkene", "LabelModel"])
def model(request):
    import crowdbayes as cb

    return getattr(cb, request.param)
