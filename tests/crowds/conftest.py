"""Simulated crowds, made without the package. `CROWDBAYES_SEED` draws other ones."""

import os
import runpy
from pathlib import Path

import pytest

Crowds = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "crowds.py"))["Crowds"]


@pytest.fixture
def crowds():
    return Crowds(int(os.environ.get("CROWDBAYES_SEED", "0")))
