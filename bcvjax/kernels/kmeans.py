"""Weighted k-means with k masked, so that one compiled program serves every k up to `max_k`."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from bcvjax.kernels.arrays import TINY, Count, RandomKey, Scalar, full_precision
from bcvjax.kernels.sparse import lookup

SAMPLE_PER_CLUSTER = 64
SEEDING_TRIALS = 4
MAX_ITERATIONS = 100


class Clustering(NamedTuple):
    """Labels in 0..k-1, centres (meaningless past k) and the weighted sum of squares."""

    labels: Int[Array, " points"]
    centres: Float[Array, "max_k dimensions"]
    inertia: Float[Array, ""]


class Draws(NamedTuple):
    """All the randomness of k-means. One draw can serve many k and many embeddings."""

    sample: Int[Array, " sample"]
    sample_weights: Float[Array, " sample"]
    uniforms: Float[Array, "restarts max_k trials"]


@partial(jax.jit, static_argnames=("max_k", "restarts"))
def kmeans(
    key: RandomKey,
    points: Float[Array, "points dimensions"],
    k: Count,
    max_k: int,
    weights: Float[Array, " points"] | None = None,
    restarts: int = 10,
    tolerance: Scalar = 1e-6,
) -> Clustering:
    """Cluster into at most `k` groups; `k` may be traced. Points of weight 0 do not count."""
    weights = jnp.ones(len(points), points.dtype) if weights is None else weights
    return cluster(draw(key, weights, max_k, restarts), points, weights, k, tolerance)


def draw(
    key: RandomKey,
    weights: Float[Array, " points"],
    max_k: int,
    restarts: int,
    sampled: bool = True,
) -> Draws:
    """Draw the seeding's random numbers and the evenly spread sample that restarts run on."""
    size = min(SAMPLE_PER_CLUSTER * max(max_k, 8), len(weights)) if sampled else len(weights)
    seeding = restarts * max_k * SEEDING_TRIALS
    uniforms = jax.random.uniform(key, (seeding + size,), jnp.float32)
    counted = jnp.cumsum(weights > 0)
    slots, available = jnp.arange(size), counted[-1]
    spread = ((slots + uniforms[seeding:]) * (available / size)).astype(slots.dtype)
    ranks = jnp.where(available > size, jnp.minimum(spread, available - 1), slots)
    sample = jnp.minimum(jnp.searchsorted(counted, ranks + 1), len(weights) - 1)
    return Draws(
        sample,
        jnp.where(ranks < available, weights[sample], 0),
        uniforms[:seeding].reshape(restarts, max_k, SEEDING_TRIALS),
    )


@full_precision
def cluster(
    draws: Draws,
    points: Float[Array, "points dimensions"],
    weights: Float[Array, " points"],
    k: Count,
    tolerance: Scalar,
) -> Clustering:
    """Restart from greedy k-means++ on the sample, then run the best restart on every point.

    Iteration stops once the centres' squared movement is under `tolerance` times the variance.
    """
    sample, sample_weights = lookup(points, draws.sample), draws.sample_weights
    shares = sample_weights / (sample_weights.sum() + TINY)
    # Distances come from inner products, which lose precision far from the origin.
    mean = shares @ sample
    sample -= mean
    settled = tolerance * (shares @ jnp.square(sample)).sum()

    seeds = jax.vmap(lambda uniforms: _seed(uniforms, sample, sample_weights, k))(draws.uniforms)
    restarts = jax.lax.map(lambda seed: _lloyd(sample, sample_weights, seed, k, settled), seeds)
    best = _lloyd(points - mean, weights, restarts.centres[restarts.inertia.argmin()], k, settled)
    return best._replace(centres=best.centres + mean)


def _seed(
    uniforms: Float[Array, "max_k trials"],
    points: Float[Array, "points dimensions"],
    weights: Float[Array, " points"],
    k: Count,
) -> Float[Array, "max_k dimensions"]:
    norms, coordinates = jnp.square(points).sum(1), points.T

    def add_centre(index: Count, state: tuple[Array, Array]) -> tuple[Array, Array]:
        centres, nearest = state
        cumulative = jnp.cumsum(weights * jnp.where(index == 0, 1, nearest))
        trials = (cumulative < uniforms[index][:, None] * cumulative[-1]).sum(1)
        tried = lookup(points, trials)
        distances = norms + lookup(norms, trials)[:, None] - 2 * tried @ coordinates
        distances = jnp.clip(distances, 0, nearest)
        best = jnp.where(index == 0, 0, (distances @ weights).argmin())
        return centres.at[index].set(tried[best]), distances[best]

    centres = jnp.zeros((len(uniforms), points.shape[1]), points.dtype)
    return jax.lax.fori_loop(0, k, add_centre, (centres, jnp.full_like(norms, jnp.inf)))[0]


def _lloyd(
    points: Float[Array, "points dimensions"],
    weights: Float[Array, " points"],
    centres: Float[Array, "max_k dimensions"],
    k: Count,
    settled: Scalar,
) -> Clustering:
    max_k = len(centres)
    coordinates, weighted = points.T, points * weights[:, None]

    def step(state: tuple[Array, Array, Array, Array]) -> tuple[Array, Array, Array, Array]:
        _, centres, _, iteration = state
        offsets = jnp.where(jnp.arange(max_k) < k, jnp.square(centres).sum(1), jnp.inf)
        labels = _first_minimum(offsets[:, None] - (2 * centres) @ coordinates)
        add_up = partial(
            jax.ops.segment_sum, segment_ids=labels, num_segments=max_k, mode="promise_in_bounds"
        )
        sizes = add_up(weights)[:, None]
        moved = jnp.where(sizes > 0, add_up(weighted) / (sizes + TINY), centres)
        return labels, moved, jnp.square(moved - centres).sum(), iteration + 1

    labels, centres, _, _ = jax.lax.while_loop(
        lambda state: (state[2] > settled) & (state[3] < MAX_ITERATIONS),
        step,
        (
            jnp.zeros(len(points), jnp.uint32),
            centres,
            jnp.array(jnp.inf, points.dtype),
            jnp.int32(0),
        ),
    )
    inertia = (weights @ jnp.square(points - lookup(centres, labels))).sum()
    return Clustering(labels.astype(jnp.int32), centres, inertia)


def _first_minimum(distances: Float[Array, "max_k points"]) -> Array:
    # Unrolled, this vectorises over the points; argmin on a CPU does not.
    least, labels = distances[0], jnp.zeros(distances.shape[1], jnp.uint32)
    for index in range(1, len(distances)):
        labels = jnp.where(distances[index] < least, index, labels)
        least = jnp.minimum(least, distances[index])
    return labels
