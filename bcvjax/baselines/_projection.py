"""Projection onto each side, then Newman's modularity. A large projection is never built."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float

from bcvjax.baselines._modules import Labels, Modules, by_size, indicators, louvain, sorted_by_name
from bcvjax.inputs import as_network
from bcvjax.limits import check_memory
from bcvjax.options import whole_number

SMALL_PROJECTION = 100_000
"""A projection is built if it has at most this many entries, or this many for each edge:"""
ENTRIES_PER_EDGE = 10
_FIRST_GROUPS = 16
_CHUNKS = 8
_MOST_SWEEPS = 40
_TOLERANCE = 1e-6
_GAIN_OF_A_ROUND = 1e-4


def projection(data: Any, seed: int = 0) -> Modules:
    """Cluster each side by the modularity of B Bᵀ less its diagonal: the shared neighbours.

    A node that shares no neighbour is a module of its own, as in the usual modularity libraries.
    """
    network = as_network(data)
    matrix, row_places, column_places = sorted_by_name(network)
    rng = np.random.default_rng(whole_number(seed, "seed", 0))
    (rows, row_q), (columns, column_q) = (
        _cluster(side, rng) for side in (matrix, matrix.T.tocsr())
    )
    return Modules(network, rows[row_places], columns[column_places], (row_q, column_q))


def _cluster(matrix: sp.csr_array, rng: np.random.Generator) -> tuple[Labels, float]:
    labels, sharing = np.arange(matrix.shape[0]), matrix.count_nonzero(0)
    linked = np.flatnonzero(matrix @ (sharing > 1))
    if not linked.size:
        return labels, 0.0
    graph = _Projected(matrix[linked])
    entries = min(float(linked.size) ** 2, np.square(sharing, dtype=float).sum())
    if entries <= max(SMALL_PROJECTION, ENTRIES_PER_EDGE * matrix.nnz):
        found = louvain(graph.between(np.arange(linked.size)), rng)
    else:
        found = _search(graph, rng)
    labels[linked] = matrix.shape[0] + found
    return by_size(labels), graph.quality(found)


class _Projected:
    """The graph B Bᵀ less its diagonal, known only through B."""

    def __init__(self, matrix: sp.csr_array) -> None:
        self.matrix = matrix
        self.loops = matrix.power(2).sum(1)
        self.degrees = matrix @ matrix.sum(0) - self.loops
        self.total = self.degrees.sum()

    def between(self, labels: Labels) -> sp.csr_array:
        """The weight between each pair of groups."""
        sums = indicators(labels, labels.max() + 1).T @ self.matrix
        table = sums @ sums.T - sp.diags_array(np.bincount(labels, self.loops))
        return sp.csr_array(table).maximum(0)

    def quality(self, labels: Labels) -> float:
        sums = indicators(labels, labels.max() + 1).T @ self.matrix
        return self.quality_from(sums.data, np.bincount(labels, self.degrees))

    def quality_from(
        self, sums: Float[np.ndarray, "..."], volumes: Float[np.ndarray, " k"]
    ) -> float:
        inside = np.square(sums).sum() - self.loops.sum()
        return float(inside / self.total - np.square(volumes / self.total).sum())


def _search(graph: _Projected, rng: np.random.Generator) -> Labels:
    """From random groups: move nodes, merge groups, and halve each at random while Q rises."""
    nodes = graph.matrix.shape[0]
    chunks = [
        (part, graph.matrix[part]) for part in np.array_split(rng.permutation(nodes), _CHUNKS)
    ]
    best, best_quality, stalls = np.zeros(nodes, int), 0.0, 0
    start = rng.integers(_FIRST_GROUPS, size=nodes)
    # Halving parts two joined modules about half of the time, so many modules get more tries.
    while stalls < max(np.log2(best.max() + 1) - 1, 1):
        groups = start.max() + 1
        check_memory(24.0 * groups * sum(graph.matrix.shape), f"clustering into {groups:,} modules")
        labels = _move_nodes(graph, chunks, start)
        while (merged := by_size(louvain(graph.between(labels), rng))).max() < labels.max():
            labels = _move_nodes(graph, chunks, merged[labels])
        quality = graph.quality(labels)
        stalls = 0 if quality > best_quality + _GAIN_OF_A_ROUND else stalls + 1
        if quality > best_quality:
            best, best_quality = labels, quality
        start = 2 * best + rng.integers(2, size=nodes)
    return best


def _move_nodes(
    graph: _Projected, chunks: list[tuple[Labels, sp.csr_array]], labels: Labels
) -> Labels:
    """Louvain's first phase, with the nodes of a chunk moving at once."""
    labels = by_size(labels)
    members = np.eye(labels.max() + 1)
    sums = graph.matrix.T @ members[labels]
    volumes, quality = np.bincount(labels, graph.degrees), -np.inf
    for _ in range(_MOST_SWEEPS):
        for nodes, edges in chunks:
            own, degrees = labels[nodes], graph.degrees[nodes]
            gains = edges @ sums - np.outer(degrees, volumes / graph.total)
            gains[np.arange(len(nodes)), own] += degrees**2 / graph.total - graph.loops[nodes]
            labels[nodes] = gains.argmax(1)
            moved = np.flatnonzero(labels[nodes] != own)
            change = members[labels[nodes[moved]]] - members[own[moved]]
            sums += edges[moved].T @ change
            volumes += degrees[moved] @ change
        previous, quality = quality, graph.quality_from(sums, volumes)
        if quality < previous + _TOLERANCE:
            break
        alive, labels = np.unique(labels, return_inverse=True)
        sums, volumes, members = sums.take(alive, 1), volumes[alive], np.eye(len(alive))
    return by_size(labels)
