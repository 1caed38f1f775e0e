"""From a split to the refined method's problem. Weights are first made to behave as counts."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from bcvjax.kernels.arrays import ArrayLike, full_precision
from bcvjax.kernels.sparse import Matrix, lookup, map_entries, node_masks, product, row_sums
from bcvjax.kernels.split import Entries, pair_product, take
from bcvjax.methods.blockmodel import Model, Problem, State, totals_against

# A weight is taken at face value up to about this many times its usual size.
KNEE = 2.0
# In knees. Unbounded, a giant weight would raise its own row's and column's knee without end.
CEILING = 2.5


class Taming(NamedTuple):
    """Turns a weight y into the count s·min(log(1 + x / s), CEILING), where x = y / (u_i v_j).

    The divisors u and v even out the dispersion, and s = KNEE·(1 + m_i n_j) bends the tail, where
    m_i n_j is the count that degrees alone predict. Both leave a block model a block model.
    """

    divisors: tuple[Float[ArrayLike, " rows"], Float[ArrayLike, " columns"]]
    means: tuple[Float[ArrayLike, " rows"], Float[ArrayLike, " columns"]]


@jax.jit
def prepare(
    adjacency: Matrix,
    held_out: Bool[Array, "row_classes column_classes"],
    taming: Taming | None,
    model: Model,
) -> tuple[Problem, Entries, Float[Array, ""]]:
    """The training problem, the held-out entries, and their share of pairs."""
    training, test = (_tamed(take(adjacency, part), taming) for part in (~held_out, held_out))
    flipped = training.transposed()
    degrees = row_sums(training.values), row_sums(flipped.values)
    pairs = _row_pairs(training), _row_pairs(flipped)
    # Half an edge stands in for none, so that an empty fold has a defined fit.
    density = jnp.maximum(degrees[0].sum(), 0.5) / jnp.maximum(pairs[0].sum(), 1)
    test_pairs = _row_pairs(test).sum()
    share = test_pairs / (test_pairs + pairs[0].sum())
    return Problem(training, degrees, pairs, density, model), test, share


def _tamed(entries: Entries, taming: Taming | None) -> Entries:
    if taming is None:
        return entries

    def tame(weight: Array, row: Array, column: Array) -> Array:
        divisor, mean = (lookup(left, row) * lookup(right, column) for left, right in taming)
        knee = KNEE * (1 + mean)
        return knee * jnp.minimum(jnp.log1p(weight / divisor / knee), CEILING)

    return entries._replace(values=map_entries(entries.values, tame))


def _row_pairs(entries: Entries) -> Float[Array, " rows"]:
    return pair_product(entries, node_masks(entries.values)[1][:, None].astype(jnp.float32))[:, 0]


@jax.jit
@full_precision
def dispersion(
    problem: Problem, state: State, rates: Float[Array, "width width"]
) -> Float[Array, "2 rows"]:
    """For each row, Σ (y - θφB)² / θφ and its expectation for Poisson counts, Σ B.

    Unlike Pearson's χ², this weighs blocks by their rates: those are where noise makes groups.
    """
    rows, columns = state
    theta, phi = (side.activity.sum(1) + 1e-12 for side in state)
    squared = map_entries(problem.entries.values, lambda weight, *_: jnp.square(weight))
    totals = totals_against(problem.entries, columns)
    cross = rows.membership * (totals.edges @ rates.T)
    fitted = rows.activity * (totals.pairs @ jnp.square(rates).T)
    residual = product(squared, 1 / phi[:, None])[:, 0] / theta + (fitted - 2 * cross).sum(1)
    return jnp.stack([residual, (rows.membership * (totals.pairs @ rates.T)).sum(1)])
