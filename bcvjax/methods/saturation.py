"""Binary entries between hubs: a Poisson mean m can pass 1, and a probability cannot.

An edge has probability p(m) = m / (1 + m⁴)^¼, so one that is seen stands for m / p(m) counts.
EM on those counts raises Σ_edges (log m + lift(m)) - Σ_pairs m, a proper score for p that needs no
pass over the pairs.
"""

from typing import TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from bcvjax.kernels.arrays import TINY, ArrayLike, full_precision
from bcvjax.kernels.sparse import map_fitted, row_sums, sum_over_edges, transpose
from bcvjax.kernels.split import Entries
from bcvjax.methods.blockmodel import Problem, State, in_parts

Means = TypeVar("Means", bound=Float[ArrayLike, "..."])


def counts_per_edge(means: Means) -> Means:
    """m / p(m): near 1 for a small mean, and near m for a large one."""
    # Two square roots are five times as fast as one fourth root.
    return ((1 + means**4) ** 0.5) ** 0.5


def mean_of(probabilities: Means) -> Means:
    """The inverse of p."""
    return probabilities / (1 - probabilities**4).clip(1e-4) ** 0.25


def lift(means: Float[Array, "..."]) -> Float[Array, "..."]:
    """The integral of 1 / p(m) - 1 / m from 0."""
    u = counts_per_edge(means)
    return u - 1 - jnp.arctan((u - 1) / (u + 1)) / 2 - jnp.log((1 + u) ** 2 * (1 + u**2) / 8) / 4


@jax.jit
@full_precision
def impute(
    observed: Problem, state: State, rates: Float[Array, "width width"]
) -> tuple[Problem, Float[Array, ""]]:
    """The counts that a fit puts behind the edges, and what turns a bound on them into one on p."""
    edges, left, right = (
        observed.entries.values,
        state.rows.activity @ rates,
        state.columns.activity,
    )

    def correction(_: Array, means: Array) -> Array:
        in_bound = jnp.log(means / observed.density + TINY) + 1
        return lift(means) - (counts_per_edge(means) - 1) * in_bound

    counts = map_fitted(edges, left, right, lambda edge, means: edge * counts_per_edge(means))
    problem = observed._replace(
        entries=observed.entries._replace(values=counts),
        degrees=(row_sums(counts), row_sums(transpose(counts))),
    )
    return problem, sum_over_edges(edges, left, right, correction).sum()


@jax.jit
@full_precision
def held_out_lift(
    held_out: Entries, state: State, rates: Float[Array, "width width"]
) -> Float[Array, " parts"]:
    """By how much the held-out loss under p is less than the Poisson one."""
    left, right = state.rows.activity @ rates, state.columns.activity
    return in_parts(sum_over_edges(held_out.values, left, right, lambda _, means: lift(means)))


def cost_of_ignoring(state: State, rates: Float[ArrayLike, "width width"]) -> float:
    """About the nats that a fit loses by taking m for p(m): too many, once means pass 1.

    Only the spread of p(m) / m within a block costs, since the block's rate absorbs its level.
    """
    moments = []
    for side in state:
        memberships = np.asarray(side.membership, float)
        theta = np.asarray(side.activity, float).sum(1)
        moments.append(theta ** np.array([[1], [5], [9]]) @ memberships)
    first, fifth, ninth = np.einsum("pk,pl->pkl", *moments)
    return float((np.asarray(rates, float) ** 9 * (ninth - fifth**2 / (first + TINY))).sum() / 32)
