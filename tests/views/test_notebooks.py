import json
import re
from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def cells_of(path):
    return json.loads(path.read_text(encoding="utf-8"))["cells"]


def needs_download(path):
    code = "".join(
        line for cell in cells_of(path) if cell["cell_type"] == "code" for line in cell["source"]
    )
    return bool(re.search(r"datasets\.(?!southern_women)\w+\(", code))


@each_notebook
def test_a_notebook_is_stored_small_and_with_its_figures(path):
    outputs = [output for cell in cells_of(path) for output in cell.get("outputs", [])]
    assert path.stat().st_size < 1_000_000
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert all(output["output_type"] != "error" for output in outputs)
    assert "vnd.jupyter.widget" not in path.read_text(encoding="utf-8"), "use notebooks/refresh.py"
    if needs_download(path):
        assert "download" in "".join(cells_of(path)[0]["source"])


@pytest.mark.slow
@each_notebook
def test_a_notebook_runs(path, request, tmp_path, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    if needs_download(path):
        monkeypatch.setenv("BCVJAX_DATA", str(request.getfixturevalue("shared") / "data"))
    notebook = nbformat.read(path, as_version=4)
    executed = nbclient.execute(notebook, cwd=tmp_path, timeout=600)
    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    # A widget shows its errors, and does not raise them.
    assert 'role=\\"alert\\"' not in json.dumps(executed.metadata.get("widgets", {}))
