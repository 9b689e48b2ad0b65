import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdbayes.tables.files import read_frame
from crowdbayes.tables.writing import replacing, write_csv

ids = st.text("=+-@'\",;|\t\n 1aé", min_size=1, max_size=6).map(lambda text: text.strip() or "a")


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(ids, min_size=1, max_size=6), ids)
def test_no_cell_is_a_formula_and_ids_read_back(tmp_path_factory, tasks, name):
    path = tmp_path_factory.getbasetemp() / "out.csv"
    write_csv(pd.DataFrame({"n": 1, f"{name}x": tasks}, pd.Index(tasks, name="task")), path)
    back = read_frame(path)
    assert (back["task"].tolist(), back[f"{name}x"].tolist()) == (tasks, tasks)
    with path.open(encoding="utf-8", newline="") as file:
        for cell in (cell for row in csv.reader(file) for cell in row if cell[0] in "=+-@"):
            assert np.isfinite(float(cell))


def test_values_keep_their_types_and_precision(tmp_path):
    frame = pd.DataFrame(
        {"score": [-0.1 - 0.2, np.nan], "rank": [1, -2], "tied": [True, False], "flag": ["=1", None]}
    )
    write_csv(frame, tmp_path / "out.csv")
    back = pd.read_csv(tmp_path / "out.csv")
    assert float(read_frame(tmp_path / "out.csv").score.iloc[0]) == -0.1 - 0.2
    pd.testing.assert_frame_equal(back, frame.assign(flag=["'=1", None]))


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
