"""What the two baselines share: their input, the Louvain method and their result."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from jaxtyping import Int, Shaped

from bcvjax.errors import require
from bcvjax.network import Network, name_order

Labels = Int[np.ndarray, " nodes"]


@dataclass(frozen=True, eq=False, repr=False)
class Modules:
    """Labels in the input's order; module 0 is the largest.

    `modularity` is Barber's Q, or for a projection Newman's Q of the rows and of the columns.
    """

    network: Network
    row_labels: Int[np.ndarray, " rows"]
    column_labels: Int[np.ndarray, " columns"]
    modularity: float | tuple[float, float]

    @property
    def k(self) -> tuple[int, int]:
        """The number of modules that have a node on each side."""
        return len(np.unique(self.row_labels)), len(np.unique(self.column_labels))

    @property
    def row_names(self) -> Shaped[np.ndarray, " rows"]:
        return self.network.row_names

    @property
    def column_names(self) -> Shaped[np.ndarray, " columns"]:
        return self.network.column_names

    def __repr__(self) -> str:
        return f"Modules: k = {self.k}, modularity {np.round(self.modularity, 4).tolist()}"


def sorted_by_name(network: Network) -> tuple[sp.csr_array, Labels, Labels]:
    """Weights up to 1 in an order that ignores the input's, and each node's place in it."""
    rows, columns = name_order(network.row_names), name_order(network.column_names)
    matrix = network.matrix[rows][:, columns].sorted_indices() / network.matrix.data.max()
    return matrix, np.argsort(rows), np.argsort(columns)


def louvain(matrix: Any, rng: np.random.Generator, bipartite: bool = False) -> Labels:
    """scikit-network's Louvain method. If `bipartite`, rows' labels come before columns'."""
    clustering = require("sknetwork.clustering", "baselines")
    # Its own shuffle copies a bipartite graph twice over, so the nodes are shuffled here.
    rows = rng.permutation(matrix.shape[0])
    columns = rng.permutation(matrix.shape[1]) if bipartite else rows
    shuffled = sp.csr_array(matrix, dtype=float)[rows][:, columns]
    shuffled = sp.csr_matrix((shuffled.data, shuffled.indices, shuffled.indptr), shuffled.shape)
    method = clustering.Louvain(
        modularity="dugue" if bipartite else "newman",
        tol_optimization=1e-4,
        tol_aggregation=1e-6,
        return_probs=False,
        return_aggregate=False,
    ).fit(shuffled, force_bipartite=bipartite)
    if not bipartite:
        return method.labels_[np.argsort(rows)]
    return np.r_[method.labels_row_[np.argsort(rows)], method.labels_col_[np.argsort(columns)]]


def indicators(labels: Labels, count: int) -> sp.csr_array:
    return sp.csr_array(
        (np.ones(len(labels)), labels, np.arange(len(labels) + 1)), (len(labels), count)
    )


def by_size(labels: Labels) -> Labels:
    """The same partition, numbered without gaps from the largest part down."""
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[codes]
