"""Every notebook runs, in order and in one folder, as a reader would run them."""

import os
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("notebooks")


def kinds_shown(notebook):
    return [
        sorted(kind for output in cell.get("outputs", []) for kind in output.get("data", {})) for cell in notebook.cells
    ]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_what_is_stored_in_it(path, folder):
    """`make notebooks` sets ADSME_REFRESH, which stores the new outputs."""
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, timeout=900, record_timing=False, resources={"metadata": {"path": folder}}).execute()
    if os.environ.get("ADSME_REFRESH"):
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        nbformat.write(notebook, path)
    assert kinds_shown(notebook) == kinds_shown(nbformat.read(path, 4))
