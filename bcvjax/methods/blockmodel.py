"""Variational EM for the block model of the refined method, on one fold's training entries.

Y_ij ~ Poisson(θ_i φ_j B[z_i, w_j]) with Gamma(a, a) activities, or Y_ij ~ Bernoulli(B[z_i, w_j]).
Each formula is written for the rows; the columns use it on the transposed problem.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from bcvjax.kernels.arrays import TINY, ArrayLike, Count, Flag, Scalar, full_precision
from bcvjax.kernels.loss import Totals, poisson_loss
from bcvjax.kernels.sparse import node_masks, product, row_sums
from bcvjax.kernels.split import Entries, pair_product
from bcvjax.methods.degrees import log_normaliser, next_shape

LOSS_PARTS = 32
PRIOR_EDGES = 0.5


class Model(NamedTuple):
    """The likelihood, and whether each side's shape a is learned or stays as it starts."""

    is_bernoulli: Bool[ArrayLike, ""]
    learns_shape: Bool[ArrayLike, ""]


class Problem(NamedTuple):
    """Training entries, each node's sum and count of them, their mean, and the model to fit."""

    entries: Entries
    degrees: tuple[Float[Array, " rows"], Float[Array, " columns"]]
    pairs: tuple[Float[Array, " rows"], Float[Array, " columns"]]
    density: Float[Array, ""]
    model: Model

    def transposed(self) -> "Problem":
        return self._replace(
            entries=self.entries.transposed(), degrees=self.degrees[::-1], pairs=self.pairs[::-1]
        )

    def margins(self, axis: int) -> tuple[Float[np.ndarray, " n"], Float[np.ndarray, " n"]]:
        """One side's degrees and pairs, on the host and in float64."""
        return np.asarray(self.degrees[axis], float), np.asarray(self.pairs[axis], float)


class Side(NamedTuple):
    """Soft memberships Z, and T = Z·E[θ | group]. Both are 0 on padding and past k."""

    membership: Float[ArrayLike, "nodes width"]
    activity: Float[ArrayLike, "nodes width"]
    shape: Float[ArrayLike, ""]
    k: Int[ArrayLike, ""]


class State(NamedTuple):
    """Both sides of a fit."""

    rows: Side
    columns: Side

    def transposed(self) -> "State":
        return State(self.columns, self.rows)


class Refined(NamedTuple):
    """A fit, its block matrix, and its lower bound on the log-likelihood up to a constant."""

    state: State
    rates: Float[Array, "width width"]
    bound: Float[Array, ""]
    degree_bounds: Float[Array, " 2"]
    sweeps: Int[Array, ""]
    converged: Bool[Array, ""]


class Posterior(NamedTuple):
    """For each node and group: the log joint, E[θ | group] and terms that others reuse."""

    log_joint: Float[Array, "nodes k"]
    theta: Float[Array, "nodes k"]
    edge_terms: Float[Array, "nodes k"]
    expected: Float[Array, "nodes k"]
    log_growth: Float[Array, "nodes k"]


def totals_against(entries: Entries, columns: Side) -> Totals:
    """S = Y W and E = M U: each row's edges and exposure in each column group."""
    return Totals(
        product(entries.values, columns.membership), pair_product(entries, columns.activity)
    )


def block_sums(totals: Totals, rows: Side) -> Totals:
    """O = Zᵀ S and X = Tᵀ E."""
    return Totals(rows.membership.T @ totals.edges, rows.activity.T @ totals.pairs)


def block_rates(blocks: Totals, density: Scalar) -> Float[Array, "k1 k2"]:
    """B, shrunk towards the density by half an edge."""
    return (blocks.edges + PRIOR_EDGES) / (blocks.pairs + PRIOR_EDGES / density)


def log_shares(side: Side) -> Float[Array, " width"]:
    """log π, with minus infinity past k."""
    sizes = side.membership.sum(0)
    return jnp.where(jnp.arange(sizes.size) < side.k, jnp.log(sizes / sizes.sum() + TINY), -jnp.inf)


@full_precision
def posterior(
    totals: Totals,
    degrees: Float[Array, " nodes"],
    rates: Float[Array, "k1 k2"],
    log_prior: Float[Array, " k1"],
    shape: Scalar,
    is_bernoulli: Flag,
    density: Scalar,
) -> Posterior:
    """Each row's evidence for each group, given the columns."""
    absent = jnp.where(is_bernoulli, -jnp.log1p(-jnp.minimum(rates, 1 - 1e-6)), rates)
    # Rates relative to the density keep the terms small, where float32 is precise.
    present = jnp.log(rates / density) + jnp.where(is_bernoulli, absent, 0)
    edge_terms = totals.edges @ present.T
    expected = jnp.maximum(totals.pairs @ absent.T, 0)
    log_growth = jnp.log1p(expected / shape)
    count = shape + degrees[:, None]
    log_joint = log_prior + edge_terms - count * log_growth
    return Posterior(log_joint, count / (shape + expected), edge_terms, expected, log_growth)


def _row_step(
    problem: Problem, state: State
) -> tuple[Side, Float[Array, " 2"], Float[Array, "k1 k2"]]:
    """Update B, then the rows. Also returns the bound without, and the part owed to, one side."""
    rows, degrees, model = state.rows, problem.degrees[0], problem.model
    totals = totals_against(problem.entries, state.columns)
    mean_theta = (rows.activity.sum(0) + 1e-3) / (rows.membership.sum(0) + 1e-3)
    rates = block_rates(block_sums(totals, rows), problem.density) * mean_theta[:, None]
    found = posterior(
        totals, degrees, rates, log_shares(rows), rows.shape, model.is_bernoulli, problem.density
    )
    is_node = node_masks(problem.entries.values)[0]
    peak = found.log_joint.max(1)
    odds = jnp.exp(found.log_joint - peak[:, None])
    total = odds.sum(1)
    membership = odds * (is_node / total)[:, None]
    activity = membership * found.theta

    evidence = is_node * (peak + jnp.log(total) + log_normaliser(rows.shape, degrees) + degrees)
    interaction = (membership * found.edge_terms - activity * found.expected).sum(1) + degrees
    learned = next_shape(rows.shape, degrees, membership, found.expected, found.log_growth)
    shape = jnp.where(model.learns_shape, learned, rows.shape)
    terms = jnp.stack([evidence.sum(), (evidence - interaction).sum()])
    return Side(membership, activity, shape, rows.k), terms, rates


def _degree_bound(problem: Problem, state: State, rates: Float[Array, "k1 k2"]) -> Float[Array, ""]:
    """The log-likelihood of the rows' degrees alone, up to a constant."""
    rows, degrees = state.rows, problem.degrees[0][:, None]
    expected = jnp.maximum(pair_product(problem.entries, state.columns.activity) @ rates.T, 1e-12)
    log_joint = (
        log_shares(rows)
        + degrees * (jnp.log(expected / jnp.maximum(degrees, 1e-12)) + 1)
        - (rows.shape + degrees) * jnp.log1p(expected / rows.shape)
    )
    evidence = jax.nn.logsumexp(log_joint, 1) + log_normaliser(rows.shape, degrees[:, 0])
    return (node_masks(problem.entries.values)[0] * evidence).sum()


@jax.jit
@full_precision
def refine(problem: Problem, state: State, max_sweeps: Count, tolerance: Scalar) -> Refined:
    """Sweep until the bound gains less than `tolerance` nats."""
    flipped = problem.transposed()

    def sweep(carry: tuple) -> tuple:
        state, _, bound, _, count = carry
        rows, row_terms, _ = _row_step(problem, state)
        columns, column_terms, rates = _row_step(flipped, State(state.columns, rows))
        improved = column_terms[0] + row_terms[1]
        return State(rows, columns), rates.T, improved, improved - bound, count + 1

    width = state.rows.membership.shape[1]
    infinity = jnp.float32(jnp.inf)
    state, rates, bound, gain, sweeps = jax.lax.while_loop(
        lambda carry: (carry[4] < max_sweeps) & ((carry[3] > tolerance) | (carry[4] < 3)),
        sweep,
        (state, jnp.zeros((width, width), jnp.float32), -infinity, infinity, jnp.int32(0)),
    )
    degree_bounds = jnp.stack(
        [_degree_bound(problem, state, rates), _degree_bound(flipped, state.transposed(), rates.T)]
    )
    return Refined(state, rates, bound, degree_bounds, sweeps, gain <= tolerance)


def in_parts(losses: Float[Array, " nodes"]) -> Float[Array, " parts"]:
    """Sums over interleaved sets of nodes, whose spread gives a standard error."""
    return jnp.pad(losses, (0, -losses.size % LOSS_PARTS)).reshape(-1, LOSS_PARTS).sum(0)


@jax.jit
@full_precision
def held_out_loss(held_out: Entries, state: State, rates: Float[Array, "width width"]) -> Array:
    """Half the Poisson deviance of the held-out entries, in parts."""
    left, right = state.rows.activity @ rates, state.columns.activity

    def degree_loss(entries: Entries, left: Array, right: Array) -> Float[Array, " nodes"]:
        observed, expected = row_sums(entries.values), (left * pair_product(entries, right)).sum(1)
        return jax.scipy.special.xlogy(observed, observed / (expected + TINY)) - observed + expected

    return jnp.stack(
        [
            in_parts(poisson_loss(held_out, left, right)),
            in_parts(degree_loss(held_out, left, right)),
            in_parts(degree_loss(held_out.transposed(), right, left)),
        ]
    )
