"""Barber's bimodularity (2007): modules that hold nodes of both sides."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bcvjax.baselines._modules import Labels, Modules, by_size, indicators, louvain, sorted_by_name
from bcvjax.errors import InputError
from bcvjax.inputs import as_network
from bcvjax.options import whole_number

MOST_RESTARTS = 30
EDGES_PER_CALL = 30_000
_MOST_ROUNDS = 30
_TOLERANCE = 1e-5


def bimodularity(data: Any, seed: int = 0, restarts: int | None = None) -> Modules:
    """Maximise Barber's Q: the Louvain method, then Barber's BRIM steps with ever fewer modules.

    The best of `restarts` runs is kept: by default 30 on a small network, falling to 1 from 30,000
    edges on. A node with no edge joins the largest module.
    """
    network = as_network(data)
    matrix, row_places, column_places = sorted_by_name(network)
    if restarts is None:
        restarts = min(MOST_RESTARTS, -(-EDGES_PER_CALL // matrix.nnz))
    rng = np.random.default_rng(whole_number(seed, "seed", 0))
    linked = matrix.sum(1) > 0, matrix.sum(0) > 0
    core = matrix[linked[0]][:, linked[1]]
    runs = (_maximise(core, rng) for _ in range(whole_number(restarts, "restarts", 1)))
    quality, found = max(runs, key=lambda run: run[0])
    labels = np.zeros(sum(matrix.shape), int)
    labels[np.concatenate(linked)] = by_size(found)
    rows, columns = np.split(labels, [matrix.shape[0]])
    return Modules(network, rows[row_places], columns[column_places], quality)


def barber_modularity(data: Any, row_labels: Any, column_labels: Any) -> float:
    """Barber's Q. A row and a column are in one module when their labels are equal."""
    matrix = as_network(data).matrix
    if (len(row_labels), len(column_labels)) != matrix.shape:
        raise InputError(
            f"There are {len(row_labels):,} and {len(column_labels):,} labels for a network of "
            f"shape {matrix.shape}. Give one for each row and one for each column."
        )
    labels = pd.factorize(pd.Series([*row_labels, *column_labels]), use_na_sentinel=False)[0]
    rows, columns = (
        indicators(side, labels.max() + 1) for side in np.split(labels, [len(row_labels)])
    )
    shares = rows.T @ matrix @ columns / matrix.sum()
    return float(shares.trace() - shares.sum(1) @ shares.sum(0))


def _maximise(matrix: sp.csr_array, rng: np.random.Generator) -> tuple[float, Labels]:
    """Louvain leaves small modules that no single move empties, so the smallest is scattered."""
    quality, labels = _brim(matrix, louvain(matrix, rng, bipartite=True))
    while (smallest := labels.max()) > 1:
        scattered = np.where(labels == smallest, rng.integers(smallest, size=len(labels)), labels)
        if (fewer := _brim(matrix, scattered))[0] <= quality:
            break
        quality, labels = fewer
    return quality, labels


def _brim(matrix: sp.csr_array, labels: Labels) -> tuple[float, Labels]:
    """Label each side in turn from the other, until Q stops rising."""
    columns, quality = labels[matrix.shape[0] :], -np.inf
    for _ in range(_MOST_ROUNDS):
        rows, _ = _best_modules(matrix, columns)
        previous, (columns, quality) = quality, _best_modules(matrix.T, rows)
        if quality < previous + _TOLERANCE:
            break
    return quality, by_size(np.r_[rows, columns])


def _best_modules(matrix: sp.sparray, column_labels: Labels) -> tuple[Labels, float]:
    """Each row's best module given the columns' modules, and the Q that results."""
    links = sp.csr_array(matrix @ indicators(column_labels, column_labels.max() + 1))
    shares, starts = links.sum(0) / links.sum(), links.indptr[:-1]
    rows = np.repeat(np.arange(links.shape[0]), np.diff(links.indptr))
    # A row's gains add up to 0, so its best module is among those that it links to.
    gains = links.data - links.sum(1)[rows] * shares[links.indices]
    best = np.flatnonzero(gains == np.maximum.reduceat(gains, starts)[rows])
    best = best[np.searchsorted(best, starts)]
    return links.indices[best], float(gains[best].sum() / links.sum())
