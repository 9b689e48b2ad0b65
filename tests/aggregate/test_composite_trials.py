"""The composite paper's trials, wherever they run."""

import joblib
import pandas as pd
import pytest

from crowdbayes.datasets import simulated
from crowdbayes.evaluation.composite_experiments import run_trials


def two_trials(jobs=None):
    ability = simulated.abilities(8, 2)
    own = {"own": [simulated.preferences(ability[k], 12, 300, seed=k).votes for k in range(2)]}
    return pd.DataFrame([row for rows in run_trials(2, own, jobs=jobs, sets=["D", "BL"]) for row in rows])


@pytest.fixture(scope="module")
def here():
    return two_trials(jobs=1)


def test_each_trial_samples_every_set_anew(here):
    first, second = (rows for _, rows in here.groupby("trial"))
    assert set(first.set) == {"D", "BL", "own"}
    assert first.accuracy.tolist() != second.accuracy.tolist()


def test_any_worker_count_gives_the_same_trials(here):
    pd.testing.assert_frame_equal(two_trials(jobs=2), here, check_exact=True)


def test_a_dask_cluster_gives_the_same_trials(here):
    distributed = pytest.importorskip("distributed")
    cluster = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.Client(**cluster),
        distributed.get_task_stream() as stream,
        joblib.parallel_config("dask"),
    ):
        on_cluster = two_trials()
    assert stream.data
    pd.testing.assert_frame_equal(on_cluster, here, check_exact=True)
