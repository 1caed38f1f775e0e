"""The two baselines in ../shared/baseline."""

import hashlib
import json
import os
import runpy
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import scipy.sparse as sp
from networks import SHARED

import bcvjax as bcv

_GRAPH_TOOL = """
import json, runpy, sys, time
import scipy.sparse as sp
select = runpy.run_path(sys.argv[1])["select"]
matrix = sp.load_npz(sys.argv[2])
start = time.perf_counter()
labels = select(matrix)
print(json.dumps({"seconds": time.perf_counter() - start, "labels": [x.tolist() for x in labels]}))
"""
_CACHE = Path(__file__).parent / ".cache"


def graph_tool(network: bcv.Network) -> dict[str, Any]:
    """Run graph-tool with the interpreter in GRAPH_TOOL_PYTHON: its labels, K and seconds."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "network.npz"
        sp.save_npz(path, network.to_scipy())
        script = SHARED / "baseline" / "graph_tool_sbm.py"
        command = [os.environ["GRAPH_TOOL_PYTHON"], "-c", _GRAPH_TOOL, str(script), str(path)]
        found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return found | {"k": tuple(len(set(side)) for side in found["labels"])}


def graph_tool_labels(network: bcv.Network) -> list[list[int]]:
    """graph-tool's labels, kept on disk: they take minutes and do not depend on bcvjax."""
    matrix = network.to_scipy()
    digest = hashlib.sha256(repr(matrix.shape).encode())
    for part in (matrix.indptr, matrix.indices):
        digest.update(part.astype("int64").tobytes())
    path = _CACHE / f"{digest.hexdigest()}.json"
    if not path.exists():
        _CACHE.mkdir(exist_ok=True)
        path.write_text(json.dumps(graph_tool(network)["labels"]))
    return json.loads(path.read_text())


def scipy_algorithm1() -> Any:
    """The `select` of Algorithm 1 written with SciPy and scikit-learn."""
    return runpy.run_path(str(SHARED / "baseline" / "algorithm1_scipy.py"))["select"]
