"""Where EM starts afresh: k-means on the spectrum of what degrees leave unexplained."""

from functools import partial

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from bcvjax.kernels.arrays import TINY, Count, RandomKey, Scalar, full_precision
from bcvjax.kernels.kmeans import cluster, draw
from bcvjax.kernels.sparse import node_masks, product
from bcvjax.kernels.split import pair_product
from bcvjax.kernels.svd import operator_svd
from bcvjax.methods.blockmodel import Problem, Side
from bcvjax.methods.degrees import EQUAL

# EM follows, so a start needs no precision.
SVD_TOLERANCE = 0.02
KMEANS_TOLERANCE = 1e-3
RESTARTS = 3


def _mean_degree(problem: Problem) -> Float[Array, ""]:
    return problem.degrees[0].sum() / node_masks(problem.entries.values)[0].sum() + 1e-12


@partial(jax.jit, static_argnames="width")
@full_precision
def spectral_embedding(
    key: RandomKey, problem: Problem, width: int
) -> tuple[Float[Array, "rows width"], Float[Array, "columns width"]]:
    """Singular vectors of the residuals from degrees, scaled by 1/√(d + mean d) on both sides."""
    sides = problem, problem.transposed()
    masks = node_masks(problem.entries.values)
    scales, thetas = [], []
    for side, mask in zip(sides, masks, strict=True):
        degrees = side.degrees[0]
        scales.append((mask * jax.lax.rsqrt(degrees + _mean_degree(side)))[:, None])
        thetas.append((degrees / (problem.density * side.pairs[0] + TINY))[:, None])

    def times(axis: int, x: Float[Array, "columns k"]) -> Float[Array, "rows k"]:
        entries, x = sides[axis].entries, x * scales[1 - axis]
        expected = problem.density * thetas[axis] * pair_product(entries, thetas[1 - axis] * x)
        return scales[axis] * (product(entries.values, x) - expected)

    svd = operator_svd(key, partial(times, 0), partial(times, 1), masks[1], width, SVD_TOLERANCE)
    return svd.left * svd.values, svd.right * svd.values


@jax.jit
@full_precision
def spectral_side(
    key: RandomKey,
    problem: Problem,
    vectors: Float[Array, "rows width"],
    rank: Count,
    k: Count,
    shape: Scalar,
) -> Side:
    """The rows' start: k-means on the directions of their first `rank` coordinates."""
    slots = jnp.arange(vectors.shape[1])
    points = vectors * (slots < rank)
    points /= jnp.linalg.norm(points, axis=1, keepdims=True) + 1e-12
    degrees, mean = problem.degrees[0], _mean_degree(problem)
    # A direction is as trustworthy as the edges behind it.
    weights = degrees / (degrees + mean)
    draws = draw(key, weights, slots.size, RESTARTS)
    labels = cluster(draws, points, weights, k, KMEANS_TOLERANCE).labels
    membership = 0.99 * (labels[:, None] == slots) + 0.01 * (slots < k) / k
    membership = (membership * node_masks(problem.entries.values)[0][:, None]).astype(jnp.float32)
    halfway = (degrees + mean) / (problem.density * problem.pairs[0] + mean)
    return Side(
        membership, membership * jnp.where(shape < EQUAL / 2, halfway, 1)[:, None], shape, k
    )
