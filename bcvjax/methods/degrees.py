"""Gamma-distributed node activities, integrated out. Every formula is stable for a large shape."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from bcvjax.kernels.arrays import TINY, ArrayLike, Scalar

# At this shape every activity is 1 in float32, and the model is the plain block model.
EQUAL = 1e12
LEARNED_RANGE = (0.2, 1e4)


def log_normaliser(shape: Scalar, degrees: Float[Array, " nodes"]) -> Float[Array, " nodes"]:
    """lgamma(a + d) - lgamma(a) - d log a, without the cancellation of computing it so."""
    stirling = (shape + degrees - 0.5) * jnp.log1p(degrees / shape) - degrees
    return stirling + _stirling_error(shape + degrees) - _stirling_error(shape)


def _stirling_error(x: Float[ArrayLike, "*nodes"]) -> Float[Array, "*nodes"]:
    # lgamma(x) less Stirling's formula, as a continued fraction that is good from x = 0.2 up.
    return jnp.reciprocal(12 * x + 0.4 / (x + 0.2524 / (x + 0.484)))


def next_shape(
    shape: Scalar,
    degrees: Float[Array, " nodes"],
    membership: Float[Array, "nodes k"],
    expected: Float[Array, "nodes k"],
    log_growth: Float[Array, "nodes k"],
) -> Float[Array, ""]:
    """A Fisher scoring step in 1/a on the degrees' negative-binomial likelihood.

    `log_growth` is log(1 + expected / a).
    """
    shrinkage = expected / (shape + expected)
    _, own = jax.jvp(lambda a: log_normaliser(a, degrees), (shape,), (jnp.ones_like(shape),))
    slope = (
        own.sum() + (membership * ((1 + degrees[:, None] / shape) * shrinkage - log_growth)).sum()
    )
    information = (membership * jnp.square(shrinkage)).sum() / 2
    variance = 1 / shape - slope / (information + TINY)
    # The step can overshoot past 0 when a is small.
    variance = jnp.maximum(variance, 0.1 / shape)
    return jnp.clip(1 / variance, *LEARNED_RANGE)
