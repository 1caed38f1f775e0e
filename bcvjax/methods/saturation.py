"""Binary entries between hubs: a Poisson mean m can pass 1, and a probability cannot.

An edge has probability p(m) = m / (1 + m⁴)^¼, so one that is seen stands for m / p(m) counts.
EM on those counts fits by Σ_edges (log m + lift) - Σ_pairs m, a proper score for p that needs no
pass over the pairs.
"""

from collections.abc import Callable
from typing import TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from bcvjax.kernels.arrays import TINY, ArrayLike, full_precision
from bcvjax.kernels.loss import poisson_loss
from bcvjax.kernels.sparse import map_entries, map_fitted, row_sums, transpose
from bcvjax.kernels.split import Entries
from bcvjax.methods.blockmodel import Problem, State, held_out_loss, in_parts

# Past this shape, activities differ by under 3%, and no node is a hub.
NEARLY_EQUAL = 1000

Means = TypeVar("Means", bound=Float[ArrayLike, "..."])


def counts_per_edge(means: Means) -> Means:
    """m / p(m): near 1 for a small mean, and near m for a large one."""
    # Two square roots are five times as fast as one fourth root.
    return ((1 + means**4) ** 0.5) ** 0.5


def mean_of(probabilities: Means) -> Means:
    """The inverse of p."""
    return probabilities / (1 - probabilities**4).clip(1e-4) ** 0.25


def lift(counts: Means) -> Means:
    """The integral of 1 / p(m) - 1 / m, from 0 to the mean that has these counts per edge."""
    u, xp = counts, counts.__array_namespace__()
    return u - 1 - xp.atan((u - 1) / (u + 1)) / 2 - xp.log((1 + u) ** 2 * (1 + u**2) / 8) / 4


@jax.jit
@full_precision
def impute(
    observed: Problem, state: State, rates: Float[Array, "width width"]
) -> tuple[Problem, Float[Array, ""]]:
    """The counts that a fit puts behind the edges, and what turns a bound on them into one on p."""

    def correction(counts: Array) -> Array:
        # Rounding hides a small mean, but then its logarithm has no weight.
        log_means = jnp.log(jnp.maximum(counts**4 - 1, TINY)) / 4
        return lift(counts) - (counts - 1) * (log_means - jnp.log(observed.density) + 1)

    counts = _imputed(observed.entries, state, rates)
    degrees = row_sums(counts.values), row_sums(transpose(counts.values))
    return observed._replace(entries=counts, degrees=degrees), _sums(counts, correction).sum()


@jax.jit
@full_precision
def saturated_loss(
    held_out: Entries, state: State, rates: Float[Array, "width width"]
) -> Float[Array, "3 parts"]:
    """`held_out_loss` under p. The degrees' shares compare imputed counts with the means."""
    counts = _imputed(held_out, state, rates)
    plain = poisson_loss(held_out, state.rows.activity @ rates, state.columns.activity)
    return held_out_loss(counts, state, rates).at[0].set(in_parts(plain - _sums(counts, lift)))


def _imputed(entries: Entries, state: State, rates: Float[Array, "width width"]) -> Entries:
    left, right = state.rows.activity @ rates, state.columns.activity
    counts = map_fitted(entries.values, left, right, lambda y, means: y * counts_per_edge(means))
    return entries._replace(values=counts)


def _sums(counts: Entries, term: Callable[[Array], Array]) -> Float[Array, " rows"]:
    """Each row's sum of a term that is 0 at one count, over its edges."""
    return row_sums(map_entries(counts.values, lambda count, *_: term(jnp.maximum(count, 1))))


def cost_of_ignoring(state: State, rates: Float[ArrayLike, "width width"]) -> float:
    """About the nats that a fit loses by taking m for p(m): too many, once means pass 1.

    Only the spread of p(m) / m within a block costs, since the block's rate absorbs its level.
    """
    if min(float(side.shape) for side in state) > NEARLY_EQUAL:
        return 0.0
    moments = []
    for side in state:
        memberships = np.asarray(side.membership, float)
        theta = np.asarray(side.activity, float).sum(1)
        moments.append(theta ** np.array([[1], [5], [9]]) @ memberships)
    first, fifth, ninth = np.einsum("pk,pl->pkl", *moments)
    return float((np.asarray(rates, float) ** 9 * (ninth - fifth**2 / (first + TINY))).sum() / 32)
