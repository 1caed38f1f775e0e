"""Sparse matrices in plain JAX, behind operations that take dense arrays too."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, cast

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, Integer, Real, UInt32

from bcvjax.kernels.arrays import Count, full_precision, round_up

# Chunks are stored in this many blocks, and a product skips the blocks that are all padding.
BLOCKS = 16
# Below this many edges compiling costs more than running, so such matrices are laid out alike.
FEW_EDGES = 5000


class Neighbours(NamedTuple):
    """Each node's neighbours, cut into chunks of equal width. Padding has weight 0."""

    other: UInt32[Array, "blocks chunks width"]
    weight: Float[Array, "blocks chunks width"]
    owner: UInt32[Array, "blocks chunks"]
    used_blocks: Int[Array, ""]
    is_node: Bool[Array, " nodes"]


class Sparse(NamedTuple):
    """A padded sparse matrix, stored by row and by column, and its unobserved pairs."""

    by_row: Neighbours
    by_column: Neighbours
    missing: "Sparse | None" = None

    @property
    def shape(self) -> tuple[int, int]:
        """The padded shape. `node_masks` tells nodes from padding."""
        return self.by_row.is_node.shape[-1], self.by_column.is_node.shape[-1]


Matrix: TypeAlias = Sparse | Real[Array, "_ _"] | Bool[Array, "_ _"]
EntryFunction: TypeAlias = Callable[
    [Float[Array, "..."], Integer[Array, "..."], Integer[Array, "..."]], Float[Array, "..."]
]
FittedFunction: TypeAlias = Callable[
    [Float[Array, "..."], Float[Array, "..."]], Float[Array, "..."]
]


def padded_nodes(count: int) -> int:
    """The length of the arrays that hold a side of `count` nodes."""
    return round_up(count, smallest=128, fine_from=256)


def padded_shape(shape: tuple[int, int]) -> tuple[int, int]:
    """Small sides of about one size are padded alike, so that one program serves both."""
    rows, columns = map(padded_nodes, shape)
    larger = max(rows, columns)
    is_alike = larger <= 1024 and (rows - 1).bit_length() == (columns - 1).bit_length()
    return (larger, larger) if is_alike else (rows, columns)


def pack(matrix: Any, missing: Any = None) -> Sparse:
    """Put a SciPy sparse matrix, and a sparse mask of its unobserved pairs, on the device."""
    rows, columns = padded_shape(matrix.shape)
    return Sparse(
        by_row=_chunk(matrix.tocsr(), rows),
        by_column=_chunk(matrix.T.tocsr(), columns),
        missing=None if missing is None or missing.nnz == 0 else pack(missing),
    )


def _chunk(matrix: Any, padded: int) -> Neighbours:
    nodes = matrix.shape[0]
    degrees = np.diff(matrix.indptr)
    mean_degree = matrix.nnz / padded
    width = 8 if matrix.nnz < FEW_EDGES or 3 <= mean_degree < 8 else 4 if mean_degree < 3 else 16
    chunks = -(-degrees // width)
    used = int(chunks.sum())
    capacity = max(1024, 1 << used.bit_length())

    first_slots = (np.cumsum(chunks) - chunks) * width
    slots = np.repeat(first_slots - matrix.indptr[:-1], degrees)
    slots += np.arange(matrix.nnz)
    index = np.zeros(capacity * width, np.uint32)
    weight = np.zeros(capacity * width, np.float32)
    index[slots], weight[slots] = matrix.indices, matrix.data
    owner = np.full(capacity, nodes - 1, np.uint32)
    owner[:used] = np.repeat(np.arange(nodes), chunks)
    arrays = (
        index.reshape(BLOCKS, -1, width),
        weight.reshape(BLOCKS, -1, width),
        owner.reshape(BLOCKS, -1),
        np.int32(-(-used * BLOCKS // capacity)),
        np.arange(padded) < nodes,
    )
    return Neighbours(*jax.device_put(arrays))


def transpose(matrix: Matrix) -> Matrix:
    """Swap rows and columns."""
    if not isinstance(matrix, Sparse):
        return matrix.T
    missing = matrix.missing and Sparse(matrix.missing.by_column, matrix.missing.by_row)
    return Sparse(matrix.by_column, matrix.by_row, missing)


def node_masks(matrix: Matrix) -> tuple[Bool[Array, " rows"], Bool[Array, " columns"]]:
    """Which rows and which columns are nodes, and not padding."""
    if isinstance(matrix, Sparse):
        return matrix.by_row.is_node, matrix.by_column.is_node
    return jnp.ones(matrix.shape[0], bool), jnp.ones(matrix.shape[1], bool)


def separate_missing(matrix: Matrix) -> tuple[Matrix, Matrix | None]:
    """The values, with 0 where unobserved, and the indicator of those pairs (NaN if dense)."""
    if isinstance(matrix, Sparse):
        return matrix._replace(missing=None), matrix.missing
    if not jnp.issubdtype(matrix.dtype, jnp.floating):
        return matrix.astype(jnp.float32), None
    unobserved = jnp.isnan(matrix)
    return jnp.where(unobserved, 0, matrix).astype(jnp.float32), unobserved.astype(jnp.float32)


def map_entries(matrix: Matrix, change: EntryFunction) -> Matrix:
    """Replace entry (i, j) by `change(value, i, j)`, which takes arrays and must keep 0 at 0."""
    if not isinstance(matrix, Sparse):
        return change(matrix, *jnp.indices(matrix.shape, sparse=True))
    rows, columns = matrix.by_row, matrix.by_column
    return Sparse(
        rows._replace(weight=change(rows.weight, rows.owner[..., None], rows.other)),
        columns._replace(weight=change(columns.weight, columns.other, columns.owner[..., None])),
    )


def sharing_layout(matrix: Matrix, source: Sparse) -> Sparse:
    """A compiled function's changed copy of `source`, with the unchanged arrays stored once."""
    by_row, by_column, _ = cast(Sparse, matrix)
    return Sparse(
        source.by_row._replace(weight=by_row.weight),
        source.by_column._replace(weight=by_column.weight),
    )


@jax.jit
@full_precision
def product(matrix: Matrix, x: Float[Array, "columns k"]) -> Float[Array, "rows k"]:
    """`matrix @ x`, in time proportional to the stored entries."""
    if not isinstance(matrix, Sparse):
        return matrix @ x

    def chunk_sums(index: Array, weight: Array, _: Array) -> Float[Array, "chunks k"]:
        # Unrolled, the gathers fuse into one pass. x[index].sum(1) is up to ten times slower.
        terms = [weight[:, j, None] * lookup(x, index[:, j]) for j in range(index.shape[1])]
        return sum(terms[1:], terms[0])

    return _sum_by_owner(matrix.by_row, chunk_sums, x.shape[1:], x.dtype)


def row_sums(matrix: Matrix) -> Float[Array, " rows"]:
    """The total of each row."""
    if not isinstance(matrix, Sparse):
        return matrix.sum(1, dtype=jnp.float32)
    return _sum_by_owner(matrix.by_row, lambda _, weight, __: weight.sum(1), (), jnp.float32)


@full_precision
def map_fitted(
    matrix: Matrix,
    left: Float[Array, "rows k"],
    right: Float[Array, "columns k"],
    change: FittedFunction,
) -> Matrix:
    """Replace entry (i, j) by `change(value, left[i] @ right[j])`, which must keep 0 at 0."""
    if not isinstance(matrix, Sparse):
        return change(matrix, left @ right.T)

    def changed(neighbours: Neighbours, own: Array, others: Array) -> Neighbours:
        def set_block(block: Count, weights: Array) -> Array:
            index, weight, owner = _block(neighbours, block)
            return weights.at[block].set(change(weight, _fitted(own, others, owner, index)))

        weights = jax.lax.fori_loop(0, neighbours.used_blocks, set_block, neighbours.weight)
        return neighbours._replace(weight=weights)

    return Sparse(changed(matrix.by_row, left, right), changed(matrix.by_column, right, left))


@full_precision
def sum_over_edges(
    matrix: Matrix,
    left: Float[Array, "rows k"],
    right: Float[Array, "columns k"],
    term: FittedFunction,
) -> Float[Array, " rows"]:
    """For each row i, the sum of `term(matrix[i, j], left[i] @ right[j])` over its edges."""

    def total(weight: Array, fitted: Array) -> Array:
        return jnp.where(weight != 0, term(weight, fitted), 0).sum(1)

    if not isinstance(matrix, Sparse):
        return total(matrix, left @ right.T)

    def chunk_sums(index: Array, weight: Array, owner: Array) -> Float[Array, " chunks"]:
        return total(weight, _fitted(left, right, owner, index))

    return _sum_by_owner(matrix.by_row, chunk_sums, (), left.dtype)


def _fitted(left: Array, right: Array, owner: Array, index: Array) -> Float[Array, "chunks width"]:
    terms = lookup(right, index) * lookup(left, owner)[:, None]
    # On a CPU this product is up to three times as fast as a sum over the last axis.
    return terms @ jnp.ones(terms.shape[-1], terms.dtype)


def _block(neighbours: Neighbours, block: Count) -> tuple[Array, ...]:
    """One block's neighbours, weights and owners."""
    return tuple(
        jax.lax.dynamic_index_in_dim(part, block, keepdims=False, allow_negative_indices=False)
        for part in neighbours[:3]
    )


def lookup(table: Array, index: Any) -> Array:
    """`table[index]` for indices known to be in range, which spares a mask per element."""
    return table.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def _sum_by_owner(
    neighbours: Neighbours,
    chunk_sums: Callable[[Array, Array, Array], Array],
    shape: tuple[int, ...],
    dtype: Any,
) -> Float[Array, "nodes ..."]:
    def add_block(block: Count, totals: Array) -> Array:
        index, weight, owner = _block(neighbours, block)
        return totals.at[owner].add(
            chunk_sums(index, weight, owner), indices_are_sorted=True, mode="promise_in_bounds"
        )

    totals = jnp.zeros(neighbours.is_node.shape + shape, dtype)
    return jax.lax.fori_loop(0, neighbours.used_blocks, add_block, totals)
