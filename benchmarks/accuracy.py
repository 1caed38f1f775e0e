"""How often the default method finds the planted K, and how well it predicts.

    python benchmarks/accuracy.py [PART ...]

The parts are listed at the end. The method was tuned on seeds below 1000, and this uses later ones.
`shapes` and `real` need graph-tool (see rivals.py). `cells` reads the reproduction in paper/.
"""

import sys
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from networks import SHAPES, SHARED, cell, hide, real
from rivals import graph_tool_labels
from scipy.stats import fisher_exact
from sklearn.metrics import log_loss, roc_auc_score

import bcvjax as bcv
from bcvjax import simulate
from bcvjax.metrics import adjusted_rand_index
from bcvjax.simulate import BlockModel

FIRST_SEED = 1000
CELL = ["setting", "proportions", "r", "n"]


def seeds(count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + count)


def tally(found: Iterable[tuple[int, ...]], truth: tuple[int, int]) -> str:
    counts = Counter(found)
    wrong = ", ".join(f"{k} x{n}" for k, n in counts.most_common() if k != truth)
    return f"{counts[truth]}/{counts.total()}" + (f" (else {wrong})" if wrong else "")


def recovery(model: BlockModel, count: int) -> str:
    return tally((bcv.select(simulate.sparse(model, s).network).k for s in seeds(count)), model.k)


def published_cells() -> None:
    """The paper's method on five cells with middling rates, 50 networks each."""
    rates = simulate.published_rates().query("method == 'paper'").set_index(CELL)
    for key in [
        ("table1-3x3", "unbalanced", 0.05, 400),
        ("table1-3x4", "balanced", 0.05, 200),
        ("table1-3x4", "unbalanced", 0.1, 300),
        ("table2-3x3", "unbalanced", 0.1, 200),
        ("table2-3x6", "balanced", 0.1, 300),
    ]:
        draws = (cell(seed, *key) for seed in seeds(50))
        hits = np.sum([np.equal(bcv.select(n, method="paper").k, k) for n, k in draws], axis=0)
        theirs = np.rint(100 * rates.loc[[key], ["k1_rate", "k2_rate"]].to_numpy(float)[0])
        tables = ([[a, 50 - a], [b, 100 - b]] for a, b in zip(hits, theirs, strict=True))
        print(
            key, hits / 50, theirs / 100, f"p = {min(fisher_exact(t).pvalue for t in tables):.2f}"
        )


def cells() -> None:
    ours, published = (
        rates[rates.method == method].set_index(CELL)
        for rates, method in (
            (bcv.sweep.reproduced_rates(), "refined"),
            (simulate.published_rates(), "paper"),
        )
    )
    mean, theirs = ((rates.k1_rate + rates.k2_rate) / 2 for rates in (ours, published))
    easy = theirs.index[theirs >= 0.9].intersection(mean.index)
    print(f"{len(mean)} cells, {ours.replicates.min()} to {ours.replicates.max()} networks each")
    print(f"mean recovery {mean.mean():.3f}; published {theirs.mean():.3f}")
    print(f"in the {len(easy)} cells where the paper reaches 0.9: {mean[easy].mean():.3f}")


def degrees() -> None:
    for name in ("table1-3x3", "table1-3x4", "table2-3x6"):
        for proportions in ("balanced", "unbalanced"):
            draws = [
                cell(seed, name, proportions, 0.1, 300, degree_sigma=0.7)
                for seed in range(1100, 1110)
            ]
            found = (bcv.select(network).k for network, _ in draws)
            print(f"{name}, {proportions}, log-normal degrees: {tally(found, draws[0][1])}")


def hubs() -> None:
    """Degrees so unequal, or blocks so dense, that many pairs of hubs are sure to be joined."""
    for *key, sigma in [
        ("table1-3x4", "balanced", 0.1, 200, 1.0),
        ("table1-3x4", "balanced", 0.4, 100, 0.7),
        ("table1-3x3", "unbalanced", 0.1, 300, 1.0),
        ("table1-3x3", "balanced", 0.1, 200, 1.3),
        ("table2-3x6", "balanced", 0.2, 200, 1.0),
        ("table1-3x3", "balanced", 0.2, 400, 1.0),
    ]:
        draws = [cell(seed, *key, degree_sigma=sigma) for seed in seeds(10)]
        print(f"{key}, σ {sigma}: {tally((bcv.select(n).k for n, _ in draws), draws[0][1])}")
    print(f"no structure, σ 1: {recovery(BlockModel([[0.1]], (600, 800), degree_sigma=1), 10)}")


def null() -> None:
    for sigma in (0, 0.7):
        for rate, shape in ((0.03, (300, 400)), (0.1, (300, 400)), (0.03, (900, 900))):
            model = BlockModel([[rate]], shape, degree_sigma=sigma)
            print(f"no structure, σ {sigma}, rate {rate}, {shape}: {recovery(model, 20)}")
    for rate in (0.01, 0.015, 0.03):
        model = BlockModel(rate * np.outer([1, 2.5], [1, 2.5]), (300, 400))
        print(f"two modes, lower row degree {700 * rate:.0f}: {recovery(model, 20)}")


def shapes() -> None:
    for name, model in SHAPES.items():
        labels = (graph_tool_labels(simulate.sparse(model, seed).network) for seed in seeds(3))
        theirs = tally((tuple(len(set(side)) for side in found) for found in labels), model.k)
        print(f"| {name} | {recovery(model, 10)} | {theirs} |")


def _rival_predictions(network: bcv.Network, pairs: Any) -> list[np.ndarray]:
    """From graph-tool's labels and the observed entries: the plain model, and the corrected one."""
    values, observed = network.to_scipy().toarray(), ~network.missing.toarray()
    z, w = (pd.get_dummies(np.array(side)).to_numpy(float) for side in graph_tool_labels(network))
    density = values.sum() / observed.sum()
    plain = z @ ((z.T @ values @ w + 0.5) / (z.T @ observed @ w + 0.5 / density)) @ w.T
    theta, phi = ((values.sum(a) + 1) / ((plain * observed).sum(a) + 1) for a in (1, 0))
    return [plain[pairs], (plain * np.outer(theta, phi))[pairs]]


def _scores(truth: np.ndarray, predicted: np.ndarray) -> tuple[float, float]:
    return log_loss(truth, predicted.clip(1e-9, 0.99)), roc_auc_score(truth, predicted)


def real_networks(
    names: Iterable[str] = ("senate107", "malaria", "host_virus", "classic3"),
) -> None:
    for name in names:
        whole = real(name)
        network, pairs, truth = hide(whole, FIRST_SEED)
        ours = _scores(truth, bcv.select(network, seed=FIRST_SEED).predict(*pairs))
        losses, aucs = zip(
            *(_scores(truth, p) for p in _rival_predictions(network, pairs)), strict=True
        )
        ks = np.array([bcv.select(whole, seed=seed).k for seed in seeds(5)])
        spread = np.abs(ks / np.median(ks, axis=0) - 1).max()
        print(
            f"| {name} | {ours[0]:.4f} | {min(losses):.4f} | {ours[1]:.3f} | {max(aucs):.3f} "
            f"| {ks.tolist()} | {spread:.0%} |"
        )


def known() -> None:
    women = bcv.datasets.southern_women()
    for method in ("refined", "paper"):
        print(method, Counter(bcv.select(women, method=method, seed=seed).k for seed in seeds(20)))
    for name, column, k in (("classic3", "class", 3), ("senate107", "party", 2)):
        network = bcv.read(next((SHARED / "data" / name).glob("edges.csv*")))
        classes = pd.read_csv(SHARED / "data" / name / "rows.csv", index_col=0)[column]
        found = (
            bcv.fit(network, k=(k, k), seed=FIRST_SEED),
            bcv.select(network, k=(k, None), seed=FIRST_SEED),
        )
        for result in found:
            agreement = adjusted_rand_index(result.row_labels, classes[result.row_names])
            print(f"{name} at {result.k}: adjusted Rand index {agreement:.2f}")


PARTS = {
    "published": published_cells,
    "cells": cells,
    "degrees": degrees,
    "hubs": hubs,
    "null": null,
    "shapes": shapes,
    "real": real_networks,
    "known": known,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        print(f"## {part}")
        PARTS[part]()
