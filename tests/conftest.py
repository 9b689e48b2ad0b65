import os
from pathlib import Path

import pytest

# Tests run side by side, so each keeps to one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture(scope="session")
def data():
    """The folder of real crowd data, which is not part of the repository."""
    beside_checkout = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("CROWDBAYES_DATA", beside_checkout))
    if not folder.is_dir():
        pytest.skip("the real crowd data is absent: set CROWDBAYES_DATA to its folder")
    return folder
