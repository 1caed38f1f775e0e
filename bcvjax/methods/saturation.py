"""Binary entries between hubs: a Poisson mean m can pass 1, and a probability cannot.

An edge has probability p(m) = m / (1 + m⁴)^¼, so one that is seen stands for m / p(m) counts.
EM on those counts fits by Σ_edges (log m + lift(m)) - Σ_pairs m, a proper score for p that needs no
pass over the pairs.
"""

from typing import TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from bcvjax.kernels.arrays import TINY, ArrayLike, full_precision
from bcvjax.kernels.loss import poisson_loss
from bcvjax.kernels.sparse import map_fitted, row_sums, sum_over_edges, transpose
from bcvjax.kernels.split import Entries
from bcvjax.methods.blockmodel import Problem, State, held_out_loss, in_parts

Means = TypeVar("Means", bound=Float[ArrayLike, "..."])


def counts_per_edge(means: Means) -> Means:
    """m / p(m): near 1 for a small mean, and near m for a large one."""
    # Two square roots are five times as fast as one fourth root.
    return ((1 + means**4) ** 0.5) ** 0.5


def mean_of(probabilities: Means) -> Means:
    """The inverse of p."""
    return probabilities / (1 - probabilities**4).clip(1e-4) ** 0.25


def lift(means: Means) -> Means:
    """The integral of 1 / p(m) - 1 / m from 0."""
    u, xp = counts_per_edge(means), means.__array_namespace__()
    return u - 1 - xp.atan((u - 1) / (u + 1)) / 2 - xp.log((1 + u) ** 2 * (1 + u**2) / 8) / 4


@jax.jit
@full_precision
def impute(
    observed: Problem, state: State, rates: Float[Array, "width width"]
) -> tuple[Problem, Float[Array, ""]]:
    """The counts that a fit puts behind the edges, and what turns a bound on them into one on p."""
    left, right = state.rows.activity @ rates, state.columns.activity

    def correction(_: Array, means: Array) -> Array:
        in_bound = jnp.log(means / observed.density + TINY) + 1
        return lift(means) - (counts_per_edge(means) - 1) * in_bound

    counts = _imputed(observed.entries, left, right)
    degrees = row_sums(counts.values), row_sums(transpose(counts.values))
    corrections = sum_over_edges(observed.entries.values, left, right, correction)
    return observed._replace(entries=counts, degrees=degrees), corrections.sum()


@jax.jit
@full_precision
def saturated_loss(
    held_out: Entries, state: State, rates: Float[Array, "width width"]
) -> Float[Array, "3 parts"]:
    """`held_out_loss` under p. The degrees' shares compare imputed counts with the means."""
    left, right = state.rows.activity @ rates, state.columns.activity
    lifts = sum_over_edges(held_out.values, left, right, lambda _, means: lift(means))
    whole = in_parts(poisson_loss(held_out, left, right) - lifts)
    return held_out_loss(_imputed(held_out, left, right), state, rates).at[0].set(whole)


def _imputed(
    entries: Entries, left: Float[Array, "rows k"], right: Float[Array, "columns k"]
) -> Entries:
    counts = map_fitted(entries.values, left, right, lambda y, means: y * counts_per_edge(means))
    return entries._replace(values=counts)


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
