import csv
import io
import json
import os
from pathlib import Path

import pytest

# Tests run side by side, so each keeps to one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

pytest_plugins = ["tests.networks"]


@pytest.fixture(scope="session")
def data():
    """The folder of real crowd data, which is not part of the repository."""
    beside_checkout = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("CROWDBAYES_DATA", beside_checkout))
    if not folder.is_dir():
        pytest.skip("the real crowd data is absent: set CROWDBAYES_DATA to its folder")
    return folder


@pytest.fixture
def on_dask():
    """Calls a function with joblib set to a local Dask cluster, and checks that work went there."""
    import joblib  # only now, since it loads NumPy, which must see the settings above

    distributed = pytest.importorskip("distributed")

    def run(work):
        with (
            distributed.Client(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None),
            distributed.get_task_stream() as stream,
            joblib.parallel_config("dask"),
        ):
            result = work()
        assert stream.data
        return result

    return run


@pytest.fixture
def save(tmp_path):
    """Write text, bytes, rows of CSV or (for a .json name) anything, and give the path."""

    def write(content, name="votes.csv"):
        if name.endswith(".json") and not isinstance(content, str | bytes):
            content = json.dumps(content)
        elif isinstance(content, list):
            text = io.StringIO()
            csv.writer(text, delimiter="\t" if name.endswith(".tsv") else ",").writerows(content)
            content = text.getvalue()
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
