"""Every notebook runs from the top in an empty folder, and is committed with its pictures."""

import os
import re
from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]


def outputs(notebook):
    return [output for cell in code_cells(notebook) for output in cell.outputs]


def pictures(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs(notebook))


def test_the_notebooks_are_numbered_from_one():
    assert [path.name.partition("-")[0] for path in NOTEBOOKS] == list("123456")


@each_notebook
def test_the_committed_copy_is_a_clean_run_with_pictures(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    counts = [cell.execution_count for cell in code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1))
    assert pictures(notebook)
    for output in outputs(notebook):
        assert output.output_type != "error"
        text = output.get("text", "") + output.get("data", {}).get("text/plain", "")
        assert not re.search(r"/(tmp|home|root|Users)/|site-packages|\.py:\d+: \w*Warning", text)


@pytest.fixture(scope="module")
def kernel():
    """One for all the notebooks, since the imports take as long as most of them do."""
    manager = AsyncKernelManager(kernel_name="python3")
    # With no backend named, it draws inline, as it does for a reader.
    run_sync(manager.start_kernel)(env={name: x for name, x in os.environ.items() if name != "MPLBACKEND"})
    yield manager
    run_sync(manager.shutdown_kernel)()


@each_notebook
def test_it_runs(path, kernel, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    committed = pictures(notebook)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(f"%reset -f\n%cd -q {tmp_path}"))
    client = NotebookClient(notebook, kernel, timeout=600)
    client.execute()
    client.kc.stop_channels()
    assert pictures(notebook) == committed
