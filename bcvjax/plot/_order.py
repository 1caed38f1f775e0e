"""The order in which groups are drawn, so that partners face each other."""

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Int, Real

from bcvjax.results import Fit


def crosstab(
    left: Int[np.ndarray, " items"],
    right: Int[np.ndarray, " items"],
    shape: tuple[int, int],
    weights: Float[np.ndarray, " items"] | None = None,
) -> Float[np.ndarray, "left right"]:
    weights = np.ones(len(left)) if weights is None else weights
    return sp.coo_array((weights, (left, right)), shape).toarray()


def block_weights(result: Fit) -> Float[np.ndarray, "k1 k2"]:
    edges = result.network.matrix.tocoo()
    rows, columns = result.row_labels[edges.row], result.column_labels[edges.col]
    return crosstab(rows, columns, result.k, edges.data)


def facing(
    flows: Float[np.ndarray, "left right"], heights: Real[np.ndarray, " left"]
) -> Int[np.ndarray, " right"]:
    """The right-hand groups in order of the mean height that they draw from."""
    totals = flows.sum(axis=0)
    return np.argsort(heights @ flows / np.where(totals > 0, totals, 1), kind="stable")


def group_orders(result: Fit) -> tuple[Int[np.ndarray, " k1"], Int[np.ndarray, " k2"]]:
    """Row groups by number, and each column group near the rows that favour it most."""
    weights, rows = block_weights(result), np.arange(result.k[0])
    totals = weights.sum(axis=1, keepdims=True)
    return rows, facing((weights / np.where(totals > 0, totals, 1)) ** 3, rows)
