"""Splits of a matrix's entries into a training part and a held-out part.

Node i belongs to class i mod G, and a G x G table says which pairs of classes are held out. Up to
G nodes a side that is a split of single entries; past it, nothing grows with rows x columns.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from bcvjax.kernels.arrays import RandomKey, Scalar, full_precision
from bcvjax.kernels.sparse import (
    Matrix,
    lookup,
    map_entries,
    node_masks,
    product,
    separate_missing,
    transpose,
)

CLASSES = 1024


class Entries(NamedTuple):
    """The pairs that `table` includes: their values, and which of them were not observed."""

    values: Matrix
    table: Float[Array, "row_classes column_classes"]
    missing: Matrix | None

    def transposed(self) -> "Entries":
        missing = None if self.missing is None else transpose(self.missing)
        return Entries(transpose(self.values), self.table.T, missing)


@partial(jax.jit, static_argnames=("folds", "classes"))
def partition(
    key: RandomKey, adjacency: Matrix, folds: int = 10, classes: int = CLASSES
) -> Bool[Array, "folds row_classes column_classes"]:
    """Held-out tables of `folds` equal parts. Every pair is held out exactly once."""
    position, _ = _shuffled_cells(key, adjacency, classes)
    return position % folds == jnp.arange(folds)[:, None, None]


@partial(jax.jit, static_argnames=("splits", "classes"))
def independent_splits(
    key: RandomKey, adjacency: Matrix, splits: int, train_share: Scalar, classes: int = CLASSES
) -> Bool[Array, "splits row_classes column_classes"]:
    """Held-out tables of independent splits, each training on `train_share` of the pairs."""

    def held_out(split: Int[Array, ""]) -> Bool[Array, "row_classes column_classes"]:
        position, cells = _shuffled_cells(jax.random.fold_in(key, split), adjacency, classes)
        return position < jnp.clip(jnp.round((1 - train_share) * cells), 1, cells - 1)

    return jax.lax.map(held_out, jnp.arange(splits))


def _shuffled_cells(
    key: RandomKey, adjacency: Matrix, classes: int
) -> tuple[Int[Array, "row_classes column_classes"], Int[Array, ""]]:
    """A random one-to-one numbering of the table's cells, and their count.

    Sorting a million cells would cost more than a small fit, so this is a Feistel shuffle.
    """
    row_mask, column_mask = (mask[:classes] for mask in node_masks(adjacency))
    rows, columns = row_mask.sum(), column_mask.sum()
    draws = jax.random.uniform(key, (max(row_mask.size, column_mask.size), 5), jnp.float32).T

    def shift(position: Array, by: Array, stream: int, size: Array) -> Array:
        moved = position + lookup((draws[stream] * size).astype(int), by)
        return jnp.where(moved >= size, moved - size, moved).clip(0, size - 1)

    row = jnp.argsort(jnp.where(row_mask, draws[0, : row_mask.size], 2))[:, None]
    column = jnp.argsort(jnp.where(column_mask, draws[1, : column_mask.size], 2))[None, :]
    column = shift(column, row, 2, columns)
    row = shift(row, column, 3, rows)
    column = shift(column, row, 4, columns)
    return row * columns + column, rows * columns


def take(adjacency: Matrix, table: Bool[Array, "row_classes column_classes"]) -> Entries:
    """The entries that a table includes. `take(adjacency, ~held_out)` is the training part."""

    def included(value: Array, row: Array, column: Array) -> Array:
        row_classes, column_classes = table.shape
        cell = row % row_classes * column_classes + column % column_classes
        return value * lookup(table.ravel(), cell)

    values, missing = separate_missing(adjacency)
    return Entries(
        map_entries(values, included),
        table.astype(jnp.float32),
        None if missing is None else map_entries(missing, included),
    )


@full_precision
def pair_product(entries: Entries, x: Float[Array, "columns k"]) -> Float[Array, "rows k"]:
    """`M @ x`, where M is 1 on the observed pairs among `entries`. Padding in x must be 0."""
    rows, columns = entries.values.shape
    row_classes, column_classes = entries.table.shape
    if columns > column_classes:
        by_class = jax.ops.segment_sum(x, jnp.arange(columns) % column_classes, column_classes)
    else:
        by_class = x
    totals = lookup(entries.table @ by_class, jnp.arange(rows) % row_classes)
    if entries.missing is not None:
        totals -= product(entries.missing, x)
    return totals * node_masks(entries.values)[0][:, None]
