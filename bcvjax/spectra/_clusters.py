"""Spectral clustering by weighted k-means on the representatives."""

from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jaxtyping import Float, Int

from bcvjax.kernels.arrays import padded_groups
from bcvjax.kernels.kmeans import kmeans
from bcvjax.kernels.sparse import padded_nodes
from bcvjax.spectra._input import Kind, Part, SetAside, group_counts, read_part
from bcvjax.spectra._normalised import representatives


@dataclass(frozen=True, eq=False)
class Clusters:
    """Labels in the input's order. Group 0 is the largest, and −1 marks what was set aside.

    In a directed graph the rows are the out-groups and the columns the in-groups. In an
    undirected graph the two are the same. `variances` are the two weighted k-variances.
    """

    row_labels: Int[np.ndarray, " rows"]
    column_labels: Int[np.ndarray, " columns"]
    variances: tuple[float, float]
    set_aside: SetAside

    @property
    def k(self) -> tuple[int, int]:
        """The groups found: fewer than were asked for if representatives coincide."""
        return int(self.row_labels.max()) + 1, int(self.column_labels.max()) + 1

    def __repr__(self) -> str:
        rows, columns = (
            np.bincount(labels[labels >= 0]).tolist()
            for labels in (self.row_labels, self.column_labels)
        )
        return (
            f"Row groups of {rows} and column groups of {columns}, with weighted k-variances "
            f"{self.variances[0]:.3g} and {self.variances[1]:.3g}.\n{self.set_aside}"
        )


def spectral_clusters(
    data: Any, k: int | tuple[int, int], *, kind: Kind = "table", seed: int = 0
) -> Clusters:
    """Cluster the largest part of a table, an undirected graph or a directed graph.

    Weighted k-means runs on min(k) − 1 representatives, those of the largest absolute values, so
    it finds groups that avoid each other as well as groups that keep together.
    """
    part = read_part(data, kind)
    return cluster_part(part, group_counts(k, part.matrix.shape, kind == "undirected"), seed)


def cluster_part(part: Part, k: tuple[int, int], seed: int) -> Clusters:
    # With one group on a side there would be no representative left to split the other on.
    found = representatives(part, max(min(k) - 1, 1))
    row_volumes, column_volumes = part.volumes
    rows = cluster_points(found.left, k[0], row_volumes, seed)
    is_graph = part.kind == "undirected"
    columns = rows if is_graph else cluster_points(found.right, k[1], column_volumes, seed)
    row_labels, column_labels = (np.full(size, -1) for size in part.network.shape)
    row_labels[part.rows], column_labels[part.columns] = rows[0], columns[0]
    variances = (rows[1], columns[1]) if max(k) > 1 else (0.0, 0.0)
    return Clusters(row_labels, column_labels, variances, part.set_aside)


def cluster_points(
    points: Float[np.ndarray, "nodes dimensions"],
    k: int,
    weights: Float[np.ndarray, " nodes"],
    seed: int,
) -> tuple[Int[np.ndarray, " nodes"], float]:
    """Labels, numbered by falling group size, and their weighted k-variance."""
    nodes, dimensions = points.shape
    extra_nodes, extra_dimensions = padded_nodes(nodes) - nodes, -dimensions % 8
    padded = np.pad(points, ((0, extra_nodes), (0, extra_dimensions))).astype(np.float32)
    mass = np.pad(weights, (0, extra_nodes)).astype(np.float32)
    found = jax.device_get(kmeans(jax.random.key(seed), padded, k, padded_groups(k), mass))
    labels = found.labels[:nodes]
    by_size = np.argsort(-np.bincount(labels), kind="stable")
    return np.argsort(by_size)[labels], float(found.inertia)
