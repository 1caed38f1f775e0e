"""Truncated SVD from matrix products alone."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from bcvjax.kernels.arrays import TINY, Count, RandomKey, Scalar, full_precision
from bcvjax.kernels.sparse import Matrix, node_masks, product, transpose

Product: TypeAlias = Callable[[Float[Array, "_ _"]], Float[Array, "_ _"]]

# Extra vectors open a gap between the wanted singular values and those that are damped.
OVERSAMPLING = 8


class SVD(NamedTuple):
    """Leading singular triplets, largest first. Past the matrix's rank they are 0."""

    left: Float[Array, "rows rank"]
    values: Float[Array, " rank"]
    right: Float[Array, "columns rank"]
    iterations: Int[Array, ""]
    converged: Bool[Array, ""]


class _Iterate(NamedTuple):
    basis: Float[Array, "columns block"]
    previous: Float[Array, "columns block"]
    svd: SVD


@partial(jax.jit, static_argnames="rank")
def truncated_svd(
    key: RandomKey, matrix: Matrix, rank: int, tolerance: Scalar = 1e-4, max_iterations: Count = 200
) -> SVD:
    """The `rank` leading singular triplets of a dense or sparse matrix."""
    return operator_svd(
        key,
        partial(product, matrix),
        partial(product, transpose(matrix)),
        node_masks(matrix)[1],
        rank,
        tolerance,
        max_iterations,
    )


@full_precision
def operator_svd(
    key: RandomKey,
    times: Product,
    transposed_times: Product,
    column_mask: Bool[Array, " columns"],
    rank: int,
    tolerance: Scalar = 1e-4,
    max_iterations: Count = 200,
) -> SVD:
    """The leading singular triplets of the A for which `times(x)` is `A @ x`.

    Subspace iteration on AᵀA with Chebyshev momentum. It stops when each pair's residual is
    within `tolerance` of its eigenvalue, or of the rounding error of the largest.
    """

    def step(state: _Iterate) -> _Iterate:
        whitening = _whitening(state.basis)
        image = times(state.basis @ whitening)
        squares, rotation = jnp.linalg.eigh(image.T @ image)
        squares, rotation = jnp.maximum(squares[::-1], 0), rotation[:, ::-1]
        change = whitening @ rotation
        right, image = state.basis @ change, image @ rotation
        mapped = transposed_times(image)

        residuals = jnp.linalg.norm((mapped - right * squares) / (squares[0] + TINY), axis=0)
        settled = residuals <= tolerance * squares / (squares[0] + TINY) + 1e-6
        values = jnp.linalg.norm(image, axis=0)
        is_real = values > 1e-5 * values[0]
        count = state.svd.iterations + 1
        svd = SVD(
            jnp.where(is_real, image / (values + TINY), 0)[:, :rank],
            jnp.where(is_real, values, 0)[:rank],
            jnp.where(is_real, right, 0)[:, :rank],
            count,
            settled[:rank].all() & (count > 2),
        )
        # Damp [0, the block's least eigenvalue]. Dividing by the growth keeps the scale near 1.
        half = squares[-1] / 2
        growth = squares + 1e-7 * squares[0] + TINY
        momentum = (half / 2) * (state.previous @ change)
        return _Iterate(
            (mapped - half * right - momentum) / growth, right * (half / 2) / growth, svd
        )

    start = jax.random.uniform(key, (column_mask.size, rank + OVERSAMPLING), jnp.float32, -1, 1)
    start *= column_mask[:, None]
    rows = jax.eval_shape(times, start).shape[0]
    zeros = partial(jnp.zeros, dtype=start.dtype)
    empty = SVD(
        zeros((rows, rank)), zeros(rank), zeros((len(start), rank)), jnp.int32(0), jnp.bool_(False)
    )
    return jax.lax.while_loop(
        lambda state: ~state.svd.converged & (state.svd.iterations < max_iterations),
        step,
        _Iterate(start, jnp.zeros_like(start), empty),
    ).svd


def _whitening(basis: Float[Array, "columns block"]) -> Float[Array, "block block"]:
    """The change of basis that makes the columns orthonormal, and dependent ones 0."""
    gram = basis.T @ basis
    scale = jax.lax.rsqrt(jnp.diag(gram) + TINY)
    variances, axes = jnp.linalg.eigh(gram * scale * scale[:, None])
    # Directions that float32 cannot resolve stay short, and the next step restores them.
    return scale[:, None] * axes * jax.lax.rsqrt(jnp.maximum(variances, 1e-4))
