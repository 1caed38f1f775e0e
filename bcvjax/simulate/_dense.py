"""The pure JAX simulator."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from bcvjax.kernels.arrays import RandomKey
from bcvjax.limits import check_memory
from bcvjax.simulate._model import BlockModel


class DenseDraw(NamedTuple):
    """A dense matrix, NaN where unobserved, and its planted labels."""

    adjacency: Float[Array, "rows columns"]
    row_labels: Int[Array, " rows"]
    column_labels: Int[Array, " columns"]


def dense(key: RandomKey, model: BlockModel) -> DenseDraw:
    """Draw a dense matrix. `jax.vmap(lambda key: dense(key, model))` draws many."""
    check_memory(16.0 * model.shape[0] * model.shape[1], f"a dense matrix of shape {model.shape}")
    row_key, column_key, entry_key, noise_key, missing_key = jax.random.split(key, 5)

    def side(key: RandomKey, axis: int) -> tuple[Int[Array, " nodes"], Float[Array, " nodes"]]:
        label_key, degree_key = jax.random.split(key)
        nodes, sigma = model.shape[axis], model.degree_sigma
        labels = jax.random.choice(label_key, model.k[axis], (nodes,), p=model.proportions[axis])
        return labels, jnp.exp(sigma * jax.random.normal(degree_key, (nodes,)) - sigma**2 / 2)

    (rows, theta), (columns, phi) = side(row_key, 0), side(column_key, 1)
    means = jnp.asarray(model.block_matrix)[rows][:, columns] * jnp.outer(theta, phi)
    if model.family == "negative-binomial":
        spread = model.overdispersion
        means *= spread * jax.random.gamma(noise_key, 1 / spread, model.shape)
    if model.family == "bernoulli":
        values = jax.random.bernoulli(entry_key, means, mode="high")
    else:
        values = jax.random.poisson(entry_key, means)
    adjacency = values.astype(jnp.float32)
    if model.missing:
        unobserved = jax.random.bernoulli(missing_key, model.missing, model.shape)
        adjacency = jnp.where(unobserved, jnp.nan, adjacency)
    return DenseDraw(adjacency, rows, columns)
