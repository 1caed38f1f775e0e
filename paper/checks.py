"""Experiments on the cells that differ from the paper, each varying one thing."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import comparison
import numpy as np
import pandas as pd
import scipy.sparse as sp
import studies
from sknetwork.clustering import Louvain

import bcvjax as bcv

RATES = studies.RESULTS / "checks.csv"
# Of the 90 orders of the printed column shares, one of two that fit the published projection rates.
REARRANGED = (3, 2, 1, 3, 1, 2)


def run(replicates: int) -> None:
    """Store each variant's recovery of K1 and K2."""
    compared = comparison.beside_published(comparison.stored_rates("tables"))

    def differing(method: str) -> list[dict[str, Any]]:
        cells = compared[(compared.method == method) & ~compared.agrees]
        return cells[studies.CELL].to_dict("records")

    kmeans = {
        "restarts=1": partial(_paper, restarts=1),
        "thorough": partial(_paper, thorough=True),
        "thorough, restarts=10": partial(_paper, thorough=True, restarts=10),
    }
    optimisers = {
        "Louvain alone": _louvain,
        "restarts=5": partial(bcv.baselines.bimodularity, restarts=5),
    }
    uneven = [cell for cell in differing("paper") if cell["setting"] == "table2-3x6"]
    parts = [
        _swept(kmeans, uneven, replicates).assign(of="paper"),
        pd.DataFrame(_rearranged(differing("projection"), replicates)).assign(of="projection"),
        _swept(optimisers, differing("bimodularity"), replicates).assign(of="bimodularity"),
    ]
    pd.concat(parts).round(4).to_csv(RATES, index=False, lineterminator="\n")


def _swept(
    variants: dict[str, Callable[..., Any]], cells: list[dict[str, Any]], replicates: int
) -> pd.DataFrame:
    """The variants' rates on the networks of the tables."""
    rates = bcv.sweep.run({"methods": variants, "grid": cells, "replicates": replicates}).recovery()
    return rates[[*studies.CELL, "method", "replicates", "k1_rate", "k2_rate"]]


def _paper(network: bcv.Network, seed: int, **options: Any) -> bcv.Selection:
    return bcv.select(network, method="paper", seed=seed, **options)


def _louvain(network: bcv.Network, seed: int) -> tuple[int, ...]:
    found = Louvain(shuffle_nodes=True, random_state=seed)
    found.fit(sp.csr_matrix(network.matrix), force_bipartite=True)
    sides = (found.labels_row_, network.matrix.sum(1)), (found.labels_col_, network.matrix.sum(0))
    return tuple(len(set(labels[degrees > 0])) for labels, degrees in sides)


def _rearranged(cells: list[dict[str, Any]], replicates: int) -> Iterator[dict[str, Any]]:
    for cell in cells:
        model = replace(bcv.simulate.setting(*cell.values()), column_proportions=REARRANGED)
        networks = (bcv.simulate.sparse(model, seed).network for seed in range(replicates))
        hits = [np.equal(bcv.baselines.projection(network).k, model.k) for network in networks]
        rates = dict(zip(("k1_rate", "k2_rate"), np.mean(hits, axis=0), strict=True))
        yield cell | {"method": "shares rearranged", "replicates": replicates} | rates
