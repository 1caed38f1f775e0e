"""Where EM starts from another fit: by splitting groups or merging them."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from bcvjax.kernels.arrays import TINY, Count, full_precision
from bcvjax.kernels.loss import Totals
from bcvjax.kernels.sparse import Matrix, product, transpose
from bcvjax.methods.blockmodel import Problem, Side, State, block_rates, block_sums, totals_against

VARIANTS = 4
BLOCK_VARIANTS = 2
POWER_STEPS = 10
# EM undoes a timid split even where the groups are real.
SPLIT_SHARPNESS = 5.0
# The entropy of a node shared p : 1 - p between two groups is about this times √(p(1 - p)).
ENTROPY_PER_OVERLAP = 1.2


@jax.jit
@full_precision
def resize(problem: Problem, state: State, k: Count) -> tuple[Side, ...]:
    """Starts with `k` row groups, likeliest first. `k` is at most twice the current count."""
    totals = totals_against(problem.entries, state.columns)
    blocks = block_sums(totals, state.rows)
    sides = jax.lax.cond(
        k > state.rows.k,
        lambda: _splits(problem, state, totals, block_rates(blocks, problem.density), k),
        lambda: _merges(state.rows, blocks, k),
    )
    return tuple(Side(*(part[variant] for part in sides)) for variant in range(VARIANTS))


@jax.jit
@full_precision
def split_block(problem: Problem, state: State) -> tuple[State, ...]:
    """Starts with one more group on each side, for two pairs that differ only through each other.

    Each row group is paired with the column group where its edges most exceed the density, and
    power iteration on all those blocks at once finds the ones with a direction above their noise.
    """
    rows, columns = state
    slots = jnp.arange(rows.membership.shape[1])
    blocks = block_sums(totals_against(problem.entries, columns), rows)
    excess = blocks.edges - problem.density * blocks.pairs
    partners = jnp.where(slots < columns.k, excess, -jnp.inf).argmax(1)
    paired = columns._replace(
        membership=columns.membership[:, partners], activity=columns.activity[:, partners]
    )

    def through(matrix: Matrix, scores: Array, source: Side, target: Side) -> tuple[Array, Array]:
        sums = target.membership * product(matrix, source.membership * scores)
        scores = sums / (target.activity + 1e-12) - sums.sum(0) / (target.activity.sum(0) + TINY)
        size = jnp.sqrt((target.activity * jnp.square(scores)).sum(0)) + 1e-12
        return scores / size, size

    def power_step(_: Count, carry: tuple[Array, Array, Array]) -> tuple[Array, ...]:
        left, _ = through(problem.entries.values, carry[1], paired, rows)
        return left, *through(transpose(problem.entries.values), left, rows, paired)

    start = 0 * rows.activity, _generic(paired.activity.shape), jnp.zeros(slots.size, jnp.float32)
    left, right, values = jax.lax.fori_loop(0, POWER_STEPS, power_step, start)
    rates = block_rates(blocks, problem.density)[slots, partners]
    noise = jnp.sqrt(rates) * sum(
        jnp.linalg.norm(side.membership, axis=0) for side in (rows, paired)
    )
    places = _places(values / (noise + 1e-12), rows.k)

    def start_from(variant: Count) -> State:
        is_chosen = places == variant % rows.k
        group = is_chosen.argmax()
        by_partner = jnp.broadcast_to(right[:, group, None], right.shape)
        return State(
            _divide(rows, left, is_chosen, 0 * slots),
            _divide(columns, by_partner, slots == partners[group], 0 * slots),
        )

    starts = jax.lax.map(start_from, jnp.arange(BLOCK_VARIANTS))
    return tuple(
        State(*(Side(*(x[v] for x in side)) for side in starts)) for v in range(BLOCK_VARIANTS)
    )


def _generic(shape: tuple[int, ...]) -> Float[Array, "..."]:
    """Values unrelated to any data, as power iteration needs to start from."""
    rows, columns = jnp.indices(shape, jnp.float32, sparse=True)
    return jnp.cos(rows**1.5 + (columns + 1) ** 2.3)


def _places(gains: Float[Array, " width"], k: Count) -> Int[Array, " width"]:
    """Each group's place from the greatest gain down. Padding comes last."""
    slots = jnp.arange(gains.size)
    gains = jnp.where(slots < k, gains, -jnp.inf)
    return ((gains > gains[:, None]) | ((gains == gains[:, None]) & (slots < slots[:, None]))).sum(
        1
    )


def _centred(side: Side, scores: Float[Array, "nodes width"]) -> tuple[Array, Array]:
    """Scores less their mean in each group, and their variance there."""
    sizes = side.membership.sum(0) + 1e-6
    scores -= (side.membership * scores).sum(0) / sizes
    return scores, (side.membership * jnp.square(scores)).sum(0) / sizes + 1e-12


def _divide(
    side: Side,
    scores: Float[Array, "nodes width"],
    is_chosen: Bool[Array, " width"],
    offsets: Int[Array, " width"],
) -> Side:
    """Move each chosen group's high-scoring nodes, softly, to the new group k + its offset."""
    slots = jnp.arange(is_chosen.size)
    scores, variances = _centred(side, scores)
    leaving = is_chosen * jax.nn.sigmoid(SPLIT_SHARPNESS * scores * jax.lax.rsqrt(variances))
    moves = (side.k + offsets[:, None] == slots) - jnp.eye(slots.size, dtype=jnp.float32)
    membership, activity = (x + (x * leaving) @ moves for x in side[:2])
    return Side(membership, activity, side.shape, side.k + is_chosen.sum(dtype=jnp.int32))


def _splits(
    problem: Problem, state: State, totals: Totals, rates: Float[Array, "width width"], k: Count
) -> Side:
    """Stacked starts: the best groups to split by pattern, the best by degree, and runners-up.

    A group's pattern is the main direction of its Pearson residuals in S.
    """
    rows, degrees, model = state.rows, problem.degrees[0], problem.model
    sizes = rows.membership.sum(0) + 1e-6
    expected = jnp.maximum(totals.pairs @ rates.T, 0)
    theta = (rows.shape + degrees[:, None]) / (rows.shape + expected)
    mean_pairs = rows.membership.T @ totals.pairs / sizes[:, None]
    variances = mean_pairs * rates * jnp.where(model.is_bernoulli, 1 - rates + 1e-6, 1)
    whitening = jnp.where(variances > 1e-9, jax.lax.rsqrt(variances + TINY), 0)

    def power_step(_: Count, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        weights = carry[0] * whitening
        scores = (totals.edges @ weights.T) / theta - totals.pairs @ (weights * rates).T
        shares = rows.membership * scores
        image = whitening * (shares.T @ totals.edges - rates * ((theta * shares).T @ totals.pairs))
        return image / (jnp.linalg.norm(image, axis=1, keepdims=True) + TINY), scores

    directions, scores = jax.lax.fori_loop(
        0, POWER_STEPS, power_step, (_generic(rates.shape), theta)
    )
    by_pattern = scores * jnp.sqrt(theta)
    by_degree = 2 * (jnp.sqrt(degrees[:, None] + 0.25) - jnp.sqrt(expected))
    # Soft column memberships average some noise away, so pure noise has variance under 1.
    soft = state.columns.membership
    noise = jnp.square(directions) @ (jnp.square(soft).sum(0) / (soft.sum(0) + TINY)) + 1e-9

    def split(variant: Count) -> Side:
        is_degree, count = variant == 1, k - rows.k
        scores = jnp.where(is_degree, by_degree, by_pattern)
        excess = _centred(rows, scores)[1] / jnp.where(is_degree, 1, noise)
        gains = sizes * jnp.sign(excess - 1) * (excess - 1 - jnp.log(excess))
        places = (_places(gains, rows.k) - jnp.maximum(variant - 1, 0) * count) % rows.k
        side = _divide(rows, scores, (jnp.arange(places.size) < rows.k) & (places < count), places)
        # Groups by degree take over part of the spread of θ.
        is_narrowed = is_degree & model.learns_shape & (rows.shape < 300)
        return side._replace(shape=jnp.where(is_narrowed, 3 * rows.shape, rows.shape))

    return jax.lax.map(split, jnp.arange(VARIANTS))


def _merges(rows: Side, blocks: Totals, k: Count) -> Side:
    """Stacked starts: the cheapest merges with and without regard to degree, and runners-up."""
    width = len(blocks.edges)
    slots = jnp.arange(width)
    roots = jnp.sqrt(rows.membership)
    overlap, all_sizes = roots.T @ roots, rows.membership.sum(0)

    def merge(variant: Count) -> Side:
        def merge_one(count: Count, mapping: Array) -> Array:
            alive = rows.k - count
            edges, pairs, sizes = (
                mapping.T @ blocks.edges,
                mapping.T @ blocks.pairs,
                all_sizes @ mapping,
            )
            per_degree = pairs * (edges.sum(1) / (pairs.sum(1) + TINY))[:, None]
            cost = _pooling_loss(edges, jnp.where(variant % 2 == 1, per_degree, pairs))
            # Labels get cheaper to state, but less so where the two groups shared their nodes.
            saved = sizes * jnp.log((sizes + 1e-12) / (sizes + sizes[:, None] + 1e-12))
            cost += saved + saved.T + ENTROPY_PER_OVERLAP * mapping.T @ overlap @ mapping
            cost = jnp.where((slots[:, None] < slots) & (slots < alive), cost, jnp.inf).ravel()
            is_runner_up = (variant >= 2) & (alive == k + 1) & (alive > 2)
            cost = cost.at[cost.argmin()].add(jnp.where(is_runner_up, jnp.inf, 0))
            kept, gone = jnp.divmod(cost.argmin(), width)
            target = jnp.where(slots == gone, kept, slots - (slots > gone))
            return mapping @ jax.nn.one_hot(target, width, dtype=jnp.float32)

        mapping = jax.lax.fori_loop(0, rows.k - k, merge_one, jnp.eye(width, dtype=jnp.float32))
        return Side(rows.membership @ mapping, rows.activity @ mapping, rows.shape, k)

    return jax.lax.map(merge, jnp.arange(VARIANTS))


def _pooling_loss(edges: Float[Array, "k l"], pairs: Float[Array, "k l"]) -> Float[Array, "k k"]:
    """The Poisson log-likelihood lost by giving two groups the same rates."""
    pooled = (edges + edges[:, None]) / (pairs + pairs[:, None] + 1e-12)
    own = edges / (pairs + 1e-12)
    loss = (edges * jnp.log((own + 1e-12) / (pooled + 1e-12))).sum(-1)
    return loss + loss.T
