"""Step 1 of Yang, Chen and Yang's Algorithm 1: one fold's losses for many candidates.

Candidate (a, b) clusters both sides on min(a, b) singular vectors. At a given rank, one side of
every candidate has exactly `rank` groups, so the sparse products are made once a rank.
"""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from bcvjax.errors import InputError
from bcvjax.kernels.arrays import (
    ArrayLike,
    Count,
    Flag,
    RandomKey,
    Scalar,
    full_precision,
    padded_groups,
)
from bcvjax.kernels.kmeans import Clustering, cluster, draw
from bcvjax.kernels.loss import Totals, block_means, block_totals, row_totals, squared_loss_terms
from bcvjax.kernels.sparse import Matrix, node_masks, product, row_sums
from bcvjax.kernels.split import CLASSES, Entries, pair_product, partition, take
from bcvjax.kernels.svd import SVD, operator_svd

RESTARTS = 3
SVD_TOLERANCE = 5e-3
KMEANS_TOLERANCE = 1e-3

Embedding = tuple[Float[ArrayLike, "_ _"], Float[ArrayLike, "_ _"]]


class Plan(NamedTuple):
    """Steps of candidates. A step scores (count, rank) and (rank, count) for each of its counts.

    The first count of a rank's first step is the rank itself.
    """

    ranks: Int[ArrayLike, " capacity"]
    counts: Int[ArrayLike, "capacity batch"]
    steps: Int[ArrayLike, ""]


class FoldResult(NamedTuple):
    """Loss terms of the planned candidates, and each side's clustering for the last count."""

    loss_terms: Float[Array, "k1 k2 2"]
    embedding: Embedding
    rows: Clustering
    columns: Clustering


def make_plan(candidates: Iterable[tuple[int, int]], width: int, batch: int | None = None) -> Plan:
    """Order candidates by rank, in steps of `batch` that run under one `vmap`."""
    if batch is None:
        # A vmapped k-means runs until its slowest member ends, which only an accelerator hides.
        batch = 1 if jax.default_backend() == "cpu" else 8
    wanted: dict[int, set[int]] = {}
    for candidate in candidates:
        wanted.setdefault(min(candidate), {min(candidate)}).add(max(candidate))
    steps = [
        (rank, (sorted(counts)[first:] + [max(counts)] * batch)[:batch])
        for rank, counts in sorted(wanted.items())
        for first in range(0, len(counts), batch)
    ]
    capacity = width * (width + 1) // 2
    ranks, counts = zip(*steps + steps[-1:] * (capacity - len(steps)), strict=True)
    return Plan(np.array(ranks, np.int32), np.array(counts, np.int32), np.int32(len(steps)))


def embed(key: RandomKey, training: Entries, rank: int, tolerance: Scalar = SVD_TOLERANCE) -> SVD:
    """Singular vectors of the training matrix. Unobserved pairs stand at its mean, not at 0."""
    column_mask = node_masks(training.values)[1]

    def times(entries: Entries, x: Float[Array, "columns k"]) -> Float[Array, "rows k"]:
        known = product(entries.values, x)
        return known if entries.missing is None else known + mean * product(entries.missing, x)

    pairs = pair_product(training, column_mask[:, None].astype(jnp.float32)).sum()
    mean = row_sums(training.values).sum() / jnp.maximum(pairs, 1)
    forward, backward = partial(times, training), partial(times, training.transposed())
    return operator_svd(key, forward, backward, column_mask, rank, tolerance)


def no_embedding(adjacency: Matrix, width: int) -> Embedding:
    """A placeholder that sets the width of `run_fold` before it has made the singular vectors."""
    rows, columns = adjacency.shape
    return np.zeros((rows, width), np.float32), np.zeros((columns, width), np.float32)


@partial(jax.jit, static_argnames=("restarts", "sampled"))
@full_precision
def run_fold(
    key: RandomKey,
    fold: Count,
    adjacency: Matrix,
    held_out: Bool[Array, "row_classes column_classes"],
    plan: Plan,
    embedding: Embedding,
    is_embedded: Flag,
    slack: Scalar = 1.0,
    restarts: int = RESTARTS,
    sampled: bool = True,
) -> FoldResult:
    """A whole fold: mask, SVD (unless `is_embedded`), k-means, block means and held-out loss.

    `slack` scales the tolerances of the SVD and of k-means, whose restarts see every node
    unless `sampled`.
    """
    width = np.shape(embedding[0])[1]
    keys = jax.random.split(jax.random.fold_in(key, fold), 3)
    training, test = take(adjacency, ~held_out), take(adjacency, held_out)
    parts = (training, test), (training.transposed(), test.transposed())
    weights = [mask.astype(jnp.float32) for mask in node_masks(adjacency)]
    draws = [draw(keys[side], weights[side], width, restarts, sampled) for side in (0, 1)]

    def fresh_embedding() -> Embedding:
        svd = embed(keys[2], training, width, slack * SVD_TOLERANCE)
        return svd.left, svd.right

    vectors = jax.lax.cond(is_embedded, lambda: embedding, fresh_embedding)

    def clusterings(side: int, rank: Array, counts: Array) -> Clustering:
        points = vectors[side] * (jnp.arange(width) < rank)
        one = partial(
            cluster, draws[side], points, weights[side], tolerance=slack * KMEANS_TOLERANCE
        )
        return jax.vmap(one)(counts)

    def members(side: int, labels: Array) -> Float[Array, "nodes width"]:
        return jax.nn.one_hot(labels, width, dtype=jnp.float32) * weights[side][:, None]

    def totals_against(found: list[Clustering]) -> list[list[Totals]]:
        others = [members(side, found[side].labels[0]) for side in (1, 0)]
        return [[row_totals(part, others[side]) for part in parts[side]] for side in (0, 1)]

    def loss_terms(side: int, totals: list[Totals], labels: Array) -> Float[Array, " 2"]:
        fitted, scored = (block_totals(part, members(side, labels)) for part in totals)
        return squared_loss_terms(block_means(fitted), scored)

    def step(index: Count, state: tuple) -> tuple:
        table, totals, _ = state
        rank, counts = jnp.asarray(plan.ranks)[index], jnp.asarray(plan.counts)[index]
        found = [clusterings(side, rank, counts) for side in (0, 1)]
        totals = jax.lax.cond(counts[0] == rank, lambda: totals_against(found), lambda: totals)
        by_rows, by_columns = (
            jax.vmap(partial(loss_terms, side, totals[side]))(found[side].labels) for side in (0, 1)
        )
        table = table.at[rank - 1, counts - 1].set(by_columns).at[counts - 1, rank - 1].set(by_rows)
        return table, totals, [jax.tree.map(lambda x: x[-1], side) for side in found]

    zeros = partial(jnp.zeros, dtype=jnp.float32)
    start = (
        jnp.full((width, width, 2), jnp.nan, jnp.float32),
        [[Totals(zeros(side.shape), zeros(side.shape))] * 2 for side in vectors],
        [
            Clustering(jnp.zeros(len(w), jnp.int32), zeros((width, width)), zeros(()))
            for w in weights
        ],
    )
    table, _, (rows, columns) = jax.lax.fori_loop(0, plan.steps, step, start)
    return FoldResult(table, vectors, rows, columns)


@partial(jax.jit, static_argnames=("max_k", "folds", "restarts", "classes", "batch"))
def fold_losses(
    key: RandomKey,
    adjacency: Matrix,
    max_k: int | tuple[int, int],
    folds: int = 10,
    *,
    restarts: int = RESTARTS,
    classes: int = CLASSES,
    batch: int | None = None,
) -> Float[Array, "folds k1 k2"]:
    """Held-out squared loss of every candidate up to `max_k` in every fold, before the penalty.

    `adjacency` is a dense binary array (NaN where unobserved) or `network.to_jax()`. This is pure
    and works under `jax.jit` and `jax.vmap`; every argument after `adjacency` is static.
    """
    k1, k2 = (max_k, max_k) if isinstance(max_k, int) else max_k
    if min(k1, k2) < 1 or folds < 2:
        raise InputError(f"Got max_k={max_k} and folds={folds}. Use max_k ≥ 1 and folds ≥ 2.")
    width = padded_groups(max(k1, k2))
    plan = make_plan(((a + 1, b + 1) for a, b in np.ndindex(k1, k2)), width, batch)

    def one_fold(fold: tuple[Array, Array]) -> Float[Array, "k1 k2"]:
        index, held_out = fold
        blank = no_embedding(adjacency, width)
        result = run_fold(key, index, adjacency, held_out, plan, blank, False, restarts=restarts)
        return result.loss_terms[:k1, :k2].sum(-1)

    return jax.lax.map(one_fold, (jnp.arange(folds), partition(key, adjacency, folds, classes)))
