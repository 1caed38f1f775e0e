"""Distances between vertex representatives and step vectors. These trace under `jax.jit`."""

from functools import partial

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int

from bcvjax.kernels.arrays import TINY, full_precision


@jax.jit
@full_precision
def subspace_distance(
    vectors: Float[ArrayLike, "nodes r"], basis: Float[ArrayLike, "nodes k"]
) -> Float[Array, ""]:
    """Σ dist²(xᵢ, F), from the columns of `vectors` to the span of the orthonormal `basis`."""
    x, y = jnp.asarray(vectors), jnp.asarray(basis)
    return jnp.square(x - y @ (y.T @ x)).sum()


@jax.jit
@full_precision
def align(
    vectors: Float[ArrayLike, "nodes r"], basis: Float[ArrayLike, "nodes k"]
) -> Float[Array, "nodes r"]:
    """Lemma 2: the orthonormal set in the span of the orthonormal `basis` nearest to `vectors`.

    With r ≤ k, its squared distance from them is at most twice their `subspace_distance`.
    """
    x, y = jnp.asarray(vectors), jnp.asarray(basis)
    left, _, right = jnp.linalg.svd(y.T @ x, full_matrices=False)
    return y @ (left @ right)


@jax.jit
@full_precision
def k_variance(
    points: Float[ArrayLike, "nodes dimensions"],
    labels: Int[ArrayLike, " nodes"],
    weights: Float[ArrayLike, " nodes"] | None = None,
) -> Float[Array, ""]:
    """The weighted sum of squared distances from points to the centres of their groups."""
    x = jnp.asarray(points, float)
    mass = jnp.ones(len(x)) if weights is None else jnp.asarray(weights, float)
    _, groups = jnp.unique(jnp.asarray(labels), return_inverse=True, size=len(x))
    add_up = partial(jax.ops.segment_sum, segment_ids=groups, num_segments=len(x))
    centres = add_up(x * mass[:, None]) / (add_up(mass)[:, None] + TINY)
    return mass @ jnp.square(x - centres[groups]).sum(1)
