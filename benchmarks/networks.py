"""The networks that the benchmarks run on."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

import bcvjax as bcv
from bcvjax import simulate
from bcvjax.simulate import BlockModel

SHARED = Path(__file__).resolve().parents[2] / "shared"


def _assortative(k1: int, k2: int, inside: float, outside: float) -> np.ndarray:
    return outside + (inside - outside) * np.eye(k1, k2)


def _many_groups() -> np.ndarray:
    rates = _assortative(25, 30, 0.5, 0.01)
    for extra in range(5):
        rates[3 * extra : 3 * extra + 3, 25 + extra] = 0.25
    return rates


_COUNTS = np.array([[3, 1, 1, 2], [1, 3, 1, 2], [1, 1, 3, 0.5]])
_EIGHT_BY_TWO = [(a, b) for a in (0.02, 0.15, 0.4) for b in (0.02, 0.15, 0.4)][1:]

SHAPES = {
    "disassortative (3,3)": BlockModel(_assortative(3, 3, 0.02, 0.12), (300, 360)),
    "nested blocks (4,4)": BlockModel(0.02 + 0.2 * np.tri(4), (240, 280)),
    "core and periphery (2,2)": BlockModel([[0.4, 0.1], [0.1, 0.02]], (300, 400), [1, 4], [1, 4]),
    "(8,2)": BlockModel(_EIGHT_BY_TWO, (320, 200)),
    "(25,30)": BlockModel(_many_groups(), (750, 900)),
    "a group of 3% (3,3)": BlockModel(
        [[0.1, 0.02, 0.02], [0.02, 0.1, 0.02], [0.02, 0.02, 0.6]],
        (400, 500),
        [50, 47, 3],
        [50, 47, 3],
    ),
    "dense, 0.95 and 0.7 (2,2)": BlockModel(_assortative(2, 2, 0.95, 0.7), (60, 60)),
    "dense, 0.95 and 0.7 (3,3)": BlockModel(_assortative(3, 3, 0.95, 0.7), (120, 120)),
    "30% unobserved (3,4)": BlockModel(0.06 * _COUNTS, (300, 400), missing=0.3),
    "Poisson, mean 0.1 (3,4)": BlockModel(0.06 * _COUNTS, (300, 400), family="poisson"),
    "Poisson, mean 20 (3,4)": BlockModel(12 * _COUNTS, (40, 50), family="poisson"),
    "negative binomial, mean 0.2 (3,4)": BlockModel(
        0.12 * _COUNTS, (250, 300), family="negative-binomial", overdispersion=2
    ),
    "negative binomial, mean 20 (3,4)": BlockModel(
        12 * _COUNTS, (80, 100), family="negative-binomial"
    ),
}


def cell(seed: int, setting: str, proportions: str, r: float, n: int, **options: Any) -> Any:
    """A draw from one of the paper's cells, and its K. Cells do not share random numbers."""
    entropy = [seed, simulate.SETTINGS.index(setting), len(proportions), round(1000 * r), n]
    rng = np.random.default_rng(entropy)
    model = simulate.setting(setting, proportions, r, n, rng, **options)
    return simulate.sparse(model, rng).network, model.k


def real(name: str) -> bcv.Network:
    """A real network, without its weights."""
    return bcv.read(next((SHARED / "data" / name).glob("edges.csv*")), binary=True)


def hide(network: bcv.Network, seed: int, share: float = 0.1) -> tuple[bcv.Network, Any, Any]:
    """The network with a random share of its entries unobserved, those pairs, and their values."""
    rng = np.random.default_rng(seed)
    values = network.to_scipy().toarray()
    pairs = np.nonzero(rng.random(values.shape) < share)
    truth = values[pairs]
    values[pairs] = np.nan
    return bcv.Network(sp.csr_array(values)), pairs, truth


def hide_sparsely(network: bcv.Network, seed: int) -> tuple[bcv.Network, Any, Any, Any]:
    """For a network with too many pairs to list: a tenth of the edges are taken out.

    Returns the rest, those edges and a sample of non-edges, their values and their weights.
    """
    rng, entries = np.random.default_rng(seed), network.matrix.tocoo()
    gone = rng.random(entries.nnz) < 0.1
    kept = sp.coo_array(
        (entries.data[~gone], (entries.row[~gone], entries.col[~gone])), network.shape
    )
    rows, columns = (rng.integers(nodes, size=10 * gone.sum()) for nodes in network.shape)
    is_zero = network.matrix[rows, columns] == 0
    pairs = np.r_[entries.row[gone], rows[is_zero]], np.r_[entries.col[gone], columns[is_zero]]
    truth = np.arange(len(pairs[0])) < gone.sum()
    zeros = 0.1 * (network.n_observed - network.n_edges)
    return bcv.Network(kept), pairs, truth, np.where(truth, 1, zeros / is_zero.sum())
