"""Long files are held as codes, to save memory."""

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.tables.files import limits


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_long_file_of_many_tasks_reads_as_a_short_one_does(form, tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    numbers = {
        "task": random.integers(5000, size=1000),
        "worker": np.arange(1000) % 9,
        "label": np.arange(1000) % 2,
    }
    frame = pd.DataFrame({name: name + pd.Series(column).astype(str) for name, column in numbers.items()})
    frame.loc[[3, 4], "task"] = None, f" {frame.task[5]} "
    getattr(frame, f"to_{form}")(path := tmp_path / "votes", index=False)
    short = cb.read(path)
    monkeypatch.setattr(limits, "SMALL_ROWS", 100)
    long = cb.read(path)
    pd.testing.assert_frame_equal(long.frame, short.frame)
    assert long.notes == short.notes
    assert long.tasks.tolist() == sorted(set(frame.task.dropna().str.strip()))
