"""Times every finished feature, as ratios to a rival in the same run on the same cores.

    python benchmarks/speed.py [PART ...]

With no part it runs them all, in about 30 minutes on two cores. The `rival` parts need graph-tool
(see rivals.py). Figures go to benchmarks/results.json, and the chart to docs/images/speed.png.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd
import scipy.sparse as sp
from chart import draw_chart
from networks import cell, hide_sparsely, real
from rivals import graph_tool, scipy_algorithm1
from sklearn.metrics import log_loss, roc_auc_score
from timing import first_and_later, timed

import bcvjax as bcv
from bcvjax import simulate
from bcvjax.simulate import BlockModel
from bcvjax.sklearn import BipartiteCV

HERE = Path(__file__).parent
SEED = 2000
Lines = list[dict[str, Any]]


def simulated(*arguments: Any) -> tuple[str, bcv.Network]:
    return "{} {} r={} n={}".format(*arguments), cell(SEED, *arguments)[0]


def command_seconds(network: bcv.Network) -> dict[str, float]:
    """The whole command in a new process: with an empty compilation cache, and then again."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "edges.csv"
        rows, columns = network.matrix.nonzero()
        pd.DataFrame({"row": rows, "column": columns}).to_csv(path, index=False)
        command = [sys.executable, "-m", "bcvjax", "select", str(path), "--json"]
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(Path(folder) / "cache")}

        def run() -> None:
            subprocess.run(command, env=environment, capture_output=True, check=True)

        return {"command_cold": timed(run)[1], "command_again": timed(run)[1]}


def in_new_process(network: bcv.Network, method: str, calls: int = 2) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "network.npz"
        sp.save_npz(path, network.matrix, compressed=False)
        command = [sys.executable, str(HERE / "one_process.py"), str(path), method, str(calls)]
        output = subprocess.run(command, capture_output=True, check=True).stdout
    return {"method": method, "edges": network.n_edges} | json.loads(output)


def rival() -> Lines:
    """The default method against graph-tool, on the paper's networks."""
    return _beside_graph_tool(
        simulated("table2-3x6", "balanced", 0.2, 200),
        simulated("table1-3x4", "unbalanced", 0.1, 500),
        simulated("table1-10x14", "unbalanced", 0.1, 220),
    )


def rival_real() -> Lines:
    return _beside_graph_tool(*((name, real(name)) for name in ("senate107", "classic3")))


def _beside_graph_tool(*networks: tuple[str, bcv.Network]) -> Lines:
    lines = []
    for name, network in networks:
        result, ours = first_and_later(lambda network=network: bcv.select(network, seed=SEED))
        ours |= command_seconds(network) if network.n_edges >= 200_000 else {}
        theirs = graph_tool(network)
        line = {"network": name, "edges": network.n_edges, "k": result.k, "rival_k": theirs["k"]}
        lines.append(line | ours | {"rival": theirs["seconds"]})
    return lines


def paper() -> Lines:
    """The paper's method against SciPy and scikit-learn, with three restarts on both sides."""
    networks = [
        simulated("table1-3x3", "balanced", 0.1, 200),
        simulated("table2-3x6", "balanced", 0.2, 400),
        ("senate107", real("senate107")),
    ]
    lines = []
    for name, network in networks:
        result, ours = first_and_later(lambda n=network: bcv.select(n, method="paper", seed=SEED))
        (k, _), seconds = timed(lambda n=network: scipy_algorithm1()(n.to_scipy(), SEED, n_init=3))
        line = {"network": name, "edges": network.n_edges, "k": result.k, "rival_k": k}
        lines.append(line | ours | {"rival": seconds})
    return lines


def first_call() -> Lines:
    networks = [
        ("Southern Women", bcv.datasets.southern_women()),
        simulated("table1-3x4", "balanced", 0.1, 200),
    ]
    return [
        {"network": name} | in_new_process(network, method)
        for name, network in networks
        for method in ("refined", "paper")
    ]


def interfaces() -> Lines:
    """One network through each interface."""
    arguments = "table1-3x4", "balanced", 0.1, 200
    network = cell(SEED, *arguments)[0]
    adjacency, keys = network.to_jax(), jax.random.split(jax.random.key(SEED), 4)
    batched = jax.jit(jax.vmap(lambda key, a: bcv.fold_losses(key, a, (4, 5)), (0, None)))
    result = bcv.select(network)
    jobs = {
        "select": lambda: bcv.select(network),
        "select, another network of the cell": lambda: bcv.select(cell(SEED + 1, *arguments)[0]),
        "select, dense input": lambda: bcv.select(network.matrix.toarray()),
        "BipartiteCV.fit": lambda: BipartiteCV().fit(network.matrix),
        "fit": lambda: bcv.fit(network, (3, 4)),
        "predict, every pair": lambda: result.predict(*np.indices(network.shape, sparse=True)),
        "fold_losses": lambda: bcv.fold_losses(keys[0], adjacency, (4, 5)).block_until_ready(),
        "fold_losses, vmap over 4 keys": lambda: batched(keys, adjacency).block_until_ready(),
    }
    lines: Lines = [{"job": name} | first_and_later(job)[1] for name, job in jobs.items()]
    first, later = command_seconds(network).values()
    return [*lines, {"job": "bcvjax select", "first": first, "later": later}]


def _planted(nodes: int, degree: int, k: int = 5) -> bcv.Network:
    pattern = 1 + 5 * np.eye(k)
    model = BlockModel(pattern / pattern.mean() * degree / nodes, (nodes, nodes))
    return simulate.sparse(model, SEED).network


def scale() -> Lines:
    """A million edges and ten million, in units of SciPy's product with 32 columns."""
    lines = []
    for nodes in (20_000, 200_000):
        network = _planted(nodes, 50)
        block = np.random.default_rng(0).random((nodes, 32))
        product = min(timed(lambda n=network, x=block: n.matrix @ x)[1] for _ in range(5))
        lines.append({"nodes": nodes, "product": product} | in_new_process(network, "refined"))
    return [*lines, {"nodes": 100_000} | in_new_process(_planted(100_000, 20, 3), "paper", 1)]


def shapes() -> Lines:
    """Shapes that could hide a cliff."""
    hub = _planted(20_000, 50).matrix.tolil()
    hub[0] = 1
    pattern = 1 + 8 * np.eye(2)
    networks = {
        "one row joined to every column": bcv.Network(hub),
        "100 x 1,000,000": simulate.sparse(BlockModel(pattern / 200, (100, 10**6)), SEED).network,
        "dense 3,000 x 3,000": simulate.sparse(
            BlockModel(0.6 + pattern / 30, (3000, 3000)), SEED
        ).network,
    }
    return [{"network": name} | in_new_process(n, "refined", 1) for name, n in networks.items()]


def walmart() -> Lines:
    """Time and memory, and prediction of a hidden tenth against degrees alone."""
    network, pairs, truth, weights = hide_sparsely(real("walmart"), SEED)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SAVE_RESULT"] = str(Path(folder) / "result.bcv")
        line = in_new_process(network, "refined", 1)
        result = bcv.load(os.environ.pop("SAVE_RESULT"))
    for name, fit in (("groups", result), ("degrees", result.at((1, 1)))):
        predicted = (fit.predict(*pairs) / 0.9).clip(1e-12, 0.99)
        line[f"log_loss_{name}"] = log_loss(truth, predicted, sample_weight=weights)
        line[f"auc_{name}"] = roc_auc_score(truth, predicted)
    return [line]


PARTS = {
    part.__name__: part
    for part in (rival, rival_real, paper, first_call, interfaces, scale, shapes, walmart)
}
SCRIPTS = ("reading", "sweep", "theory")


def main() -> None:
    path = HERE / "results.json"
    results = json.loads(path.read_text()) if path.exists() else {}
    for name in sys.argv[1:] or [*PARTS, *SCRIPTS]:
        print(f"## {name}", flush=True)
        if name in SCRIPTS:
            subprocess.run([sys.executable, str(HERE / f"{name}.py")], check=True)
            continue
        results[name] = PARTS[name]()
        print(
            pd.DataFrame(results[name]).to_string(index=False, float_format="{:.4g}".format),
            flush=True,
        )
        path.write_text(json.dumps(results, indent=1) + "\n")
    if {"rival", "rival_real", "paper"} <= set(results):
        draw_chart(
            results | {"rival": results["rival"] + results["rival_real"]},
            HERE.parent / "docs" / "images" / "speed.png",
        )


if __name__ == "__main__":
    main()
