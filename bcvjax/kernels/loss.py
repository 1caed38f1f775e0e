"""Block means and held-out losses, from sums over blocks and not over pairs."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float

from bcvjax.kernels.arrays import TINY, full_precision
from bcvjax.kernels.sparse import product, sum_over_edges
from bcvjax.kernels.split import Entries, pair_product


class Totals(NamedTuple):
    """The edges and the observed pairs that each row, or row group, has with each column group."""

    edges: Float[Array, "rows k2"]
    pairs: Float[Array, "rows k2"]


def row_totals(entries: Entries, columns: Float[Array, "columns k2"]) -> Totals:
    """Each row's totals, given the columns' memberships."""
    return Totals(product(entries.values, columns), pair_product(entries, columns))


@full_precision
def block_totals(totals: Totals, rows: Float[Array, "rows k1"]) -> Totals:
    """Each block's totals, given the rows' memberships."""
    return Totals(rows.T @ totals.edges, rows.T @ totals.pairs)


def block_means(training: Totals) -> Float[Array, "k1 k2"]:
    """Share of training pairs that are edges, in each block."""
    # Padded and empty blocks have no pairs; they predict nothing, so 0 is safe.
    return training.edges / jnp.maximum(training.pairs, 1)


def squared_loss_terms(means: Float[Array, "k1 k2"], held_out: Totals) -> Float[Array, " 2"]:
    """The mean squared error on binary entries as two terms: of predicting 0, and the change.

    Candidates differ only in the second, often by less than the float32 rounding of the sum.
    """
    change = (means * (held_out.pairs * means - 2 * held_out.edges)).sum()
    return jnp.stack([held_out.edges.sum(), change]) / jnp.maximum(held_out.pairs.sum(), 1)


def squared_loss(means: Float[Array, "k1 k2"], held_out: Totals) -> Float[Array, ""]:
    """The mean of (entry - block mean)² over the held-out binary entries."""
    return squared_loss_terms(means, held_out).sum()


def poisson_loss(
    held_out: Entries, left: Float[Array, "rows k"], right: Float[Array, "columns k"]
) -> Float[Array, " rows"]:
    """Each row's sum of half Poisson deviances, for the expected entries `left @ right.T`."""
    on_edges = sum_over_edges(
        held_out.values, left, right, lambda y, mean: y * (jnp.log(y / (mean + TINY) + TINY) - 1)
    )
    return on_edges + (left * pair_product(held_out, right)).sum(1)
