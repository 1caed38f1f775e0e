"""The least multiway discrepancy over all partitions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from jaxtyping import Int
from scipy.special import stirling2

from bcvjax.discrepancy._block import centred_block
from bcvjax.discrepancy._measures import DISCREPANCY, Interval, measure, span
from bcvjax.discrepancy._partition import Labelled
from bcvjax.discrepancy._search import EXACT_LIMIT, maximise
from bcvjax.discrepancy._theorems import discrepancy_floor, nontrivial_value
from bcvjax.spectra._clusters import cluster_part
from bcvjax.spectra._input import Kind, Part, group_counts, read_part

Partition: TypeAlias = tuple[tuple[int, ...], ...]

_MOST_PARTITIONS = 20_000
_LONGEST_SIDE = 12


@dataclass(frozen=True, eq=False)
class Minimum:
    """md_k lies between `lower` and `upper`.

    The labels are the best partition found, with −1 for what was set aside, and `partition` is
    its own discrepancy.
    """

    lower: float
    upper: float
    row_labels: Int[np.ndarray, " rows"]
    column_labels: Int[np.ndarray, " columns"]
    partition: Interval

    @property
    def exact(self) -> bool:
        return self.lower == self.upper

    def __repr__(self) -> str:
        return (
            f"The minimum discrepancy is {span(self.lower, self.upper)}.\n"
            f"Best partition found: {self.partition}"
        )


def minimum(
    table: Any,
    k: int | tuple[int, int],
    *,
    kind: Kind = "table",
    seed: int = 0,
    most_partitions: int = _MOST_PARTITIONS,
) -> Minimum:
    """md_k: exact up to 12 nodes a side and `most_partitions` partitions, else an interval.

    The interval's upper end is proven for the spectral clusters. Its lower end holds for every
    partition, by Theorem 7, and is usually far too low.
    """
    part = read_part(table, kind)
    shape, symmetric = part.matrix.shape, kind == "undirected"
    counts = group_counts(k, shape, symmetric)
    sides = 1 if symmetric else 2
    enumerable = counts == (1, 1) or (
        max(shape) <= _LONGEST_SIDE
        and np.prod(stirling2(shape[:sides], counts[:sides])) <= most_partitions
    )
    labels = [np.full(size, -1) for size in part.network.shape]
    if counts == (1, 1):
        labels[0][part.rows] = labels[1][part.columns] = 0
    elif enumerable:
        best = _best_partition(part, counts)
        for side, kept, partition in zip(labels, (part.rows, part.columns), best, strict=True):
            for label, members in enumerate(sorted(partition, key=len, reverse=True)):
                side[kept[list(members)]] = label
    else:
        clusters = cluster_part(part, counts, seed)
        labels = [clusters.row_labels, clusters.column_labels]
        for side, count in zip(labels[:sides], counts, strict=False):
            _fill_empty_groups(side, count)
        labels[1] = labels[sides - 1]
    found = measure(Labelled(part.network, *labels), part, DISCREPANCY)
    lower = found.lower if enumerable else min(_floor(part, max(counts)), found.upper)
    return Minimum(lower, found.upper, labels[0], labels[1], found)


def _floor(part: Part, k: int) -> float:
    """Theorem 7's proof allows empty groups, so it covers K1 ≠ K2 with k the larger."""
    return discrepancy_floor(nontrivial_value(part, k), k) if k < min(part.matrix.shape) else 0.0


def _fill_empty_groups(labels: Int[np.ndarray, " nodes"], count: int) -> None:
    """The minimum is over proper partitions, and k-means may return fewer groups."""
    for label in range(labels.max() + 1, count):
        largest = np.bincount(labels[labels >= 0]).argmax()
        labels[np.flatnonzero(labels == largest)[-1]] = label


def _best_partition(part: Part, counts: tuple[int, int]) -> tuple[Partition, Partition]:
    dense, (row_volumes, column_volumes) = part.matrix.toarray(), part.volumes

    @cache
    def discrepancy(rows: tuple[int, ...], columns: tuple[int, ...]) -> float:
        entries = dense[np.ix_(rows, columns)]
        block = centred_block(entries, row_volumes[list(rows)], column_volumes[list(columns)])
        return maximise(block, DISCREPANCY, EXACT_LIMIT).lower

    by_rows, by_columns = (
        list(_partitions(*side)) for side in zip(dense.shape, counts, strict=True)
    )
    is_graph = part.kind == "undirected"
    candidates = zip(by_rows, by_columns, strict=True) if is_graph else product(by_rows, by_columns)
    least, best = np.inf, (by_rows[0], by_columns[0])
    for candidate in candidates:
        # Small blocks are cheap, and one bad block rules a partition out.
        blocks = sorted(product(*candidate), key=lambda block: len(block[0]) * len(block[1]))
        if all(discrepancy(*block) < least for block in blocks):
            least, best = max(discrepancy(*block) for block in blocks), candidate
    return best


def _partitions(nodes: int, k: int) -> Iterator[Partition]:
    """Every partition of 0..nodes−1 into k groups. The last node is alone or joins a group."""
    if nodes == k == 0:
        yield ()
    elif 0 < k <= nodes:
        for rest in _partitions(nodes - 1, k - 1):
            yield (*rest, (nodes - 1,))
        for rest in _partitions(nodes - 1, k):
            for index in range(k):
                yield (*rest[:index], (*rest[index], nodes - 1), *rest[index + 1 :])
