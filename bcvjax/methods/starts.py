"""Where EM starts: from the spectrum, or from another fit by splitting or merging groups."""

from functools import partial

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int

from bcvjax.kernels.arrays import TINY, Count, RandomKey, full_precision
from bcvjax.kernels.kmeans import cluster, draw
from bcvjax.kernels.loss import Totals
from bcvjax.kernels.sparse import node_masks, product
from bcvjax.kernels.split import pair_product
from bcvjax.kernels.svd import operator_svd
from bcvjax.methods.blockmodel import (
    Problem,
    Side,
    State,
    block_rates,
    block_sums,
    posterior,
    totals_against,
)

SVD_TOLERANCE = 0.02
POWER_STEPS = 10
VARIANTS = 4
SPLIT_SHARPNESS = 2.0


def _rough_activity(problem: Problem) -> Float[Array, " rows"]:
    """Each row's degree over its expectation, shrunk halfway to 1."""
    row_mask, pairs = node_masks(problem.entries.values)[0], problem.pairs[0]
    typical = problem.degrees[0].sum() / row_mask.sum() + TINY
    return row_mask * (problem.degrees[0] + typical) / (problem.density * pairs + typical)


@partial(jax.jit, static_argnames="width")
@full_precision
def spectral_embedding(
    key: RandomKey, problem: Problem, width: int
) -> tuple[Float[Array, "rows width"], Float[Array, "columns width"]]:
    """Scaled singular vectors of what degrees leave unexplained, regularised by the mean degree."""
    sides = problem, problem.transposed()
    masks = node_masks(problem.entries.values)
    scales, activities = [], []
    for side, mask in zip(sides, masks, strict=True):
        degrees = side.degrees[0]
        mean = degrees.sum() / mask.sum() + TINY
        scales.append(jax.lax.rsqrt(degrees / mean + 1)[:, None] * mask[:, None] / jnp.sqrt(mean))
        activities.append(degrees[:, None] / mean)

    def times(axis: int, x: Float[Array, "columns k"]) -> Float[Array, "rows k"]:
        entries, x = sides[axis].entries, x * scales[1 - axis]
        expected = (
            problem.density * activities[axis] * pair_product(entries, activities[1 - axis] * x)
        )
        return scales[axis] * (product(entries.values, x) - expected)

    svd = operator_svd(key, partial(times, 0), partial(times, 1), masks[1], width, SVD_TOLERANCE)
    return svd.left * svd.values, svd.right * svd.values


@jax.jit
@full_precision
def spectral_start(
    key: RandomKey,
    problem: Problem,
    embedding: tuple[Float[Array, "rows width"], Float[Array, "columns width"]],
    rank: Count,
    k: Int[Array, " 2"],
    shape: Float[ArrayLike, ""],
) -> State:
    """k-means on the directions of each side's first `rank` coordinates."""
    sides = problem, problem.transposed()
    return State(*(_spectral_side(key, sides[a], embedding[a], rank, k[a], shape) for a in (0, 1)))


def _spectral_side(
    key: RandomKey,
    problem: Problem,
    vectors: Float[Array, "rows width"],
    rank: Count,
    k: Count,
    shape: Float[ArrayLike, ""],
) -> Side:
    width = vectors.shape[1]
    points = vectors * (jnp.arange(width) < rank)
    points /= jnp.linalg.norm(points, axis=1, keepdims=True) + 1e-12
    degrees, is_node = problem.degrees[0], node_masks(problem.entries.values)[0]
    weights = degrees / (degrees + degrees.sum() / is_node.sum() + TINY)
    labels = cluster(draw(key, weights, width, 3), points, weights, k, 1e-3).labels
    membership = 0.99 * jax.nn.one_hot(labels, width) + 0.01 * (jnp.arange(width) < k) / k
    membership = (membership * is_node[:, None]).astype(jnp.float32)
    theta = jnp.where(problem.model.is_bernoulli | (shape > 1e5), 1, _rough_activity(problem))
    return Side(membership, membership * theta[:, None], shape, k)


@jax.jit
@full_precision
def resize(problem: Problem, state: State, k: Count) -> tuple[Side, ...]:
    """Starts with `k` row groups, likeliest first. `k` is at most twice the current count."""
    rows = state.rows
    totals = totals_against(problem.entries, state.columns)
    blocks = block_sums(totals, rows)
    sides = jax.lax.cond(
        k > rows.k,
        lambda: _splits(problem, state, totals, block_rates(blocks, problem.density), k),
        lambda: _merges(rows, blocks, k),
    )
    return tuple(Side(*(part[variant] for part in sides)) for variant in range(VARIANTS))


def _splits(
    problem: Problem, state: State, totals: Totals, rates: Float[Array, "width width"], k: Count
) -> Side:
    """Four stacked starts: the best groups to split by pattern, by degree, and two runners-up."""
    rows, degrees, model = state.rows, problem.degrees[0], problem.model
    width = len(rates)
    sizes = rows.membership.sum(0) + 1e-6
    expected = jnp.maximum(totals.pairs @ rates.T, 0)
    theta = (rows.shape + degrees[:, None]) / (rows.shape + expected)
    mean_pairs = rows.membership.T @ totals.pairs / sizes[:, None]
    variances = mean_pairs * rates * jnp.where(model.is_bernoulli, 1 - rates + 1e-6, 1)
    whitening = jnp.where(variances > 1e-9, jax.lax.rsqrt(variances + TINY), 0)

    def project(directions: Float[Array, "width width"]) -> Float[Array, "rows width"]:
        weights = directions * whitening
        return (totals.edges @ weights.T - theta * (totals.pairs @ (weights * rates).T)) / theta

    def power_step(_: Int[Array, ""], directions: Array) -> Array:
        scores = rows.membership * project(directions)
        image = whitening * (scores.T @ totals.edges - rates * ((theta * scores).T @ totals.pairs))
        return image / (jnp.linalg.norm(image, axis=1, keepdims=True) + TINY)

    generic = jnp.cos(jnp.arange(width**2, dtype=jnp.float32) ** 1.5).reshape(width, width)
    directions = jax.lax.fori_loop(0, POWER_STEPS, power_step, generic)
    by_pattern = project(directions) * jnp.sqrt(theta)
    by_degree = 2 * (jnp.sqrt(degrees[:, None] + 0.25) - jnp.sqrt(expected))
    # Soft column memberships average some noise away, so pure noise has variance under 1.
    soft = state.columns.membership
    noise = jnp.square(directions) @ (jnp.square(soft).sum(0) / (soft.sum(0) + TINY))

    def split(scores: Array, noise: Array, skip: Array, shape: Array) -> Side:
        scores -= (rows.membership * scores).sum(0) / sizes
        spread = (rows.membership * jnp.square(scores)).sum(0) / sizes + 1e-9
        excess = spread / (noise + 1e-9)
        gains = sizes * jnp.sign(excess - 1) * (excess - 1 - jnp.log(excess))
        slots = jnp.arange(width)
        gains = jnp.where(slots < rows.k, gains, -jnp.inf)
        ahead = (gains > gains[:, None]) | ((gains == gains[:, None]) & (slots < slots[:, None]))
        place = (ahead.sum(1) - skip * (k - rows.k)) % rows.k
        chosen = (slots < rows.k) & (place < k - rows.k)
        leaving = chosen * jax.nn.sigmoid(SPLIT_SHARPNESS * scores / jnp.sqrt(spread))
        moves = (rows.k + place[:, None] == slots) - jnp.eye(width, dtype=jnp.float32)
        membership, activity = (x + (x * leaving) @ moves for x in rows[:2])
        return Side(membership, activity, shape, k)

    ones = jnp.ones_like(noise)
    return jax.lax.map(
        lambda variant: split(
            jnp.where(variant == 1, by_degree, by_pattern),
            jnp.where(variant == 1, ones, noise),
            jnp.maximum(variant - 1, 0),
            rows.shape
            * jnp.where((variant == 1) & model.learns_shape & (rows.shape < 300), 3, 1),
        ),
        jnp.arange(VARIANTS),
    )


def _merges(rows: Side, blocks: Totals, k: Count) -> Side:
    """Four stacked starts: the cheapest merges with and without regard to degree, and runners-up."""
    width = len(blocks.edges)
    slots = jnp.arange(width)
    roots = jnp.sqrt(rows.membership)
    # Merging groups that share nodes saves the entropy of telling them apart.
    overlap = roots.T @ roots

    def merge(variant: Int[Array, ""]) -> Side:
        def merge_one(count: Int[Array, ""], mapping: Array) -> Array:
            alive = rows.k - count
            edges, pairs = mapping.T @ blocks.edges, mapping.T @ blocks.pairs
            sizes = rows.membership.sum(0) @ mapping
            per_degree = edges.sum(1, keepdims=True) * pairs / (pairs.sum(1, keepdims=True) + TINY)
            pairs = jnp.where(variant % 2 == 1, per_degree, pairs)
            cost = _pooling_loss(edges, pairs)
            entropy = _xlogx(sizes + sizes[:, None]) - _xlogx(sizes) - _xlogx(sizes)[:, None]
            cost = cost - entropy + 1.2 * mapping.T @ overlap @ mapping
            cost = jnp.where((slots[:, None] < slots) & (slots < alive), cost, jnp.inf).ravel()
            is_runner_up = (variant >= 2) & (alive == k + 1) & (alive > 2)
            cost = cost.at[cost.argmin()].add(jnp.where(is_runner_up, jnp.inf, 0))
            kept, gone = jnp.divmod(cost.argmin(), width)
            target = jnp.where(slots == gone, kept, slots - (slots > gone))
            return mapping @ jax.nn.one_hot(target, width, dtype=jnp.float32)

        mapping = jax.lax.fori_loop(0, rows.k - k, merge_one, jnp.eye(width, dtype=jnp.float32))
        return Side(rows.membership @ mapping, rows.activity @ mapping, rows.shape, k)

    return jax.lax.map(merge, jnp.arange(VARIANTS))


def _xlogx(x: Array) -> Array:
    return x * jnp.log(x + TINY)


def _pooling_loss(edges: Float[Array, "k l"], pairs: Float[Array, "k l"]) -> Float[Array, "k k"]:
    """The Poisson log-likelihood lost by giving two groups the same rates."""
    pooled = (edges + edges[:, None]) / (pairs + pairs[:, None] + 1e-12)
    own = edges / (pairs + 1e-12)
    loss = (edges * jnp.log((own + 1e-12) / (pooled + 1e-12))).sum(-1)
    return loss + loss.T
