"""A worker with no id is nobody in another task, or in a later batch."""

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.inference.posterior_as_prior import carried

DUELS = pd.DataFrame({"left": "x", "right": "y", "label": ["x", "x", "y"]})
WORKERS = {
    "pooled": ([None, None, None], {"anonymous": True}),
    "one each": (["anonymous-fox", None, 7], {7: False, "anonymous-fox": False, "anonymous--1": True}),
    "a clash": (["ann", "anonymous-1", None], {"ann": False, "anonymous-1": True, "anonymous--1": True}),
    "numbered": ([7, 8, 8], {7: False, 8: False}),
}


@pytest.fixture(params=WORKERS.values(), ids=WORKERS)
def case(request):
    workers, anonymous = request.param
    return cb.Preferences(DUELS.assign(worker=workers)), anonymous


def test_a_table_says_who_is_anonymous_even_after_a_round_trip(case):
    table, anonymous = case
    for again in (table, cb.Preferences(table.frame), cb.Preferences.from_parts(**table.parts())):
        assert dict(zip(again.workers, again.anonymous, strict=True)) == anonymous


def test_two_tasks_share_only_named_workers(case):
    table, anonymous = case
    worker_index = cb.Composite({"a": cb.HBTL(table), "b": cb.HBTL(table)}).worker_index
    tasks_of_worker = np.bincount(worker_index.worker_of)[worker_index.worker_of[worker_index.spans["a"]]]
    assert tasks_of_worker.tolist() == [1 if anonymous[worker] else 2 for worker in table.workers]


def test_only_named_workers_bring_their_record_to_a_new_batch(case, tmp_path):
    table, anonymous = case
    cb.fit(cb.HBTL(table)).save(tmp_path / "fit.npz")
    fit = cb.load(tmp_path / "fit.npz")
    recalled = carried(fit, table, {}).priors["ability"].loc.numpy()
    own = np.where(
        [anonymous[worker] for worker in table.workers], fit.mode("ability").mean(), fit.mode("ability")
    )
    np.testing.assert_allclose(recalled, own)
