"""From a split to the refined method's problem, and the dispersion that sets its unit."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from bcvjax.kernels.arrays import TINY, Scalar, full_precision
from bcvjax.kernels.sparse import Matrix, node_masks, row_sums, scale_entries, sum_over_edges
from bcvjax.kernels.split import Entries, pair_product, take
from bcvjax.methods.blockmodel import Model, Problem, State


@jax.jit
def prepare(
    adjacency: Matrix,
    held_out: Bool[Array, "row_classes column_classes"],
    unit: Scalar,
    model: Model,
) -> tuple[tuple[Problem, Problem], Entries, Float[Array, ""]]:
    """In `unit`s: the training problem and its transpose, the held-out entries and their share."""
    training, test = (
        part._replace(values=scale_entries(part.values, lambda *_: 1 / jnp.asarray(unit)))
        for part in (take(adjacency, ~held_out), take(adjacency, held_out))
    )
    flipped = training.transposed()
    degrees = row_sums(training.values), row_sums(flipped.values)
    pairs = _row_pairs(training), _row_pairs(flipped)
    # Half an edge stands in for none, so that an empty fold has a defined fit.
    density = jnp.maximum(degrees[0].sum(), 0.5) / jnp.maximum(pairs[0].sum(), 1)
    test_pairs = _row_pairs(test).sum()
    share = test_pairs / (test_pairs + pairs[0].sum())
    problem = Problem(training, degrees, pairs, density, model)
    return (problem, problem.transposed()), test, share


def _row_pairs(entries: Entries) -> Float[Array, " rows"]:
    return pair_product(entries, node_masks(entries.values)[1][:, None].astype(jnp.float32))[:, 0]


@jax.jit
@full_precision
def dispersion(
    problem: Problem, state: State, rates: Float[Array, "width width"]
) -> Float[Array, ""]:
    """Pearson's χ² of the training entries."""
    left, right = state.rows.activity @ rates, state.columns.activity
    on_edges = sum_over_edges(
        problem.entries.values, left, right, lambda y, mean: y * (y / (mean + TINY) - 2)
    )
    return (on_edges + (left * pair_product(problem.entries, right)).sum(1)).sum()
