"""The ways taken with millions of ids, against Python's own, at sizes that a test can afford."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crowdbayes as cb
from crowdbayes.tables import many_ids
from crowdbayes.tables.files import limits

WORDS = st.builds(
    str.__add__, st.sampled_from(["", "é", "image_0000000"]), st.text("\0ab\x7féè鳥", max_size=10)
)


@given(st.lists(st.lists(st.none() | WORDS, max_size=20), max_size=3), WORDS, st.booleans())
def test_each_cell_gets_its_own_id_even_when_hashes_clash(chunks, last, clash):
    column = pa.chunked_array([["cut off"], *chunks, [last, last]], pa.large_string())[1:]
    hashes = many_ids._hashes
    with patch.object(many_ids, "_hashes", lambda blocks: hashes(blocks) >> 63 * clash << 63 * clash):
        codes, ids = many_ids.encode_many(column)
    ids = ids.to_pylist()
    assert len(set(ids)) == len(ids) == len(set(codes) - {-1})
    assert [[*ids, None][code] for code in codes] == column.to_pylist()


@given(st.lists(WORDS, min_size=1, unique=True), st.sampled_from(["", "https://example.org/"]))
def test_ids_sort_as_python_sorts_them(words, start):
    ids = [start + word for word in words]
    with patch.object(many_ids, "MANY_IDS", 0):
        order = many_ids.sorting_order(pa.array(["cut off", *ids], pa.large_string())[1:])
    assert [ids[place] for place in order] == sorted(ids)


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
    for module, name in ((many_ids, "MANY_ROWS"), (many_ids, "MANY_IDS"), (limits, "SMALL_ROWS")):
        monkeypatch.setattr(module, name, 100)
    long = cb.read(path)
    pd.testing.assert_frame_equal(long.frame, short.frame)
    assert long.notes == short.notes
    assert long.tasks.tolist() == sorted(set(frame.task.dropna().str.strip()))
