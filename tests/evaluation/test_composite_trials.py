"""The composite paper's trials, wherever they run."""

import pandas as pd
import pytest

from crowdbayes.datasets import simulated
from crowdbayes.evaluation.composite_experiments import CONSTRAINTS, run_trials


def two_trials(jobs=None):
    ability = simulated.abilities(8, 2)
    own = {"own": [simulated.preferences(ability[k], 12, 300, seed=k).votes for k in range(2)]}
    return pd.DataFrame([row for rows in run_trials(2, own, jobs=jobs, sets=[]) for row in rows])


@pytest.fixture(scope="module")
def here():
    return two_trials(jobs=1)


def test_a_set_of_the_papers_is_tried_with_every_method():
    rows = pd.DataFrame(*run_trials(1, {}, jobs=1, sets=["D"]))
    accuracy = rows.groupby("method").accuracy.mean()
    assert set(rows.set) == {"D"}
    assert set(accuracy.index) == {"single", *CONSTRAINTS, "alone", "learned"}
    assert accuracy.min() > 0.5


def test_each_trial_samples_anew(here):
    first, second = (rows for _, rows in here.groupby("trial"))
    assert first.accuracy.tolist() != second.accuracy.tolist()


def test_any_worker_count_gives_the_same_trials(here):
    pd.testing.assert_frame_equal(two_trials(jobs=2), here, check_exact=True)


def test_a_dask_cluster_gives_the_same_trials(here, on_dask):
    pd.testing.assert_frame_equal(on_dask(two_trials), here, check_exact=True)
