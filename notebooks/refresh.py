"""Run notebooks in place, keeping only what shows without a kernel.

python notebooks/refresh.py [NOTEBOOK ...]
"""

import sys
from pathlib import Path

import nbclient
import nbformat

# Without its kernel a widget shows an error. Without this entry, it shows its picture.
WIDGET = "application/vnd.jupyter.widget-view+json"


def refresh(path):
    notebook = nbformat.read(path, as_version=4)
    plain = {"store_widget_state": False, "record_timing": False, "coalesce_streams": True}
    nbclient.execute(notebook, cwd=path.parent, **plain)
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        for output in list(cell.outputs):
            output.get("data", {}).pop(WIDGET, None)
            if output.get("name") == "stderr":
                # Progress bars, and warnings with local paths, are not worth keeping.
                print(output.text, file=sys.stderr)
                cell.outputs.remove(output)
    nbformat.write(notebook, path)
    print(f"{path.name}: {path.stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    for name in sys.argv[1:] or sorted(Path(__file__).parent.glob("*.ipynb")):
        refresh(Path(name))
