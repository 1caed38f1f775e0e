"""Leading singular triplets and eigenpairs of a matrix less a low-rank one."""

from functools import partial
from typing import NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp
from jaxtyping import Array, Float

from bcvjax.errors import InputError
from bcvjax.kernels.arrays import RandomKey
from bcvjax.kernels.sparse import Matrix, pack, product, transpose
from bcvjax.kernels.svd import SVD, operator_svd
from bcvjax.spectra._input import HostMatrix

LowRank: TypeAlias = tuple[Float[np.ndarray, "rows r"], Float[np.ndarray, "columns r"]]

# Up to here LAPACK is done before XLA has compiled, so a slider can change the size freely.
DIRECT_ENTRIES = 2**20
_TOLERANCE = 1e-4
_MAX_ITERATIONS = 3000


class Triplets(NamedTuple):
    """Values by falling magnitude, with their vectors. Past the rank, both are 0.

    Eigenvalues are signed, and their `left` is `right`.
    """

    left: Float[np.ndarray, "rows rank"]
    values: Float[np.ndarray, " rank"]
    right: Float[np.ndarray, "columns rank"]


def leading(
    matrix: HostMatrix, rank: int, symmetric: bool = False, minus: LowRank | None = None
) -> Triplets:
    """The leading part of `matrix − minus[0] @ minus[1].T`. Large sparse input stays sparse."""
    height, width = matrix.shape
    minus = minus or (np.zeros((height, 1)), np.zeros((width, 1)))
    removed = float(np.linalg.norm(np.linalg.qr(minus[0], "r") @ minus[1].T))
    if height * width <= DIRECT_ENTRIES:
        found = _direct(sp.coo_array(matrix).toarray() - minus[0] @ minus[1].T, symmetric)
        rounding = 1e-12
    else:
        found = _iterative(matrix, minus, rank, removed)
        found = _signed(matrix, minus, found) if symmetric else found
        rounding = 1e-6
    order = np.argsort(-abs(found.values), kind="stable")[:rank]
    left, values, right = found.left[:, order], found.values[order], found.right[:, order]
    is_real = abs(values) > rounding * max(abs(values[0]), removed)
    # Each vector's largest entry is made positive, so that both routes give the same signs.
    signs = np.sign(left[abs(left).argmax(axis=0), np.arange(rank)]) * is_real
    return Triplets(left * signs, np.where(is_real, values, 0.0), right * signs)


def spectral_norm(matrix: HostMatrix, minus: LowRank | None = None) -> float:
    return float(leading(matrix, 1, minus=minus).values[0])


def _direct(dense: Float[np.ndarray, "rows columns"], symmetric: bool) -> Triplets:
    if symmetric:
        values, vectors = np.linalg.eigh(dense)
        return Triplets(vectors, values, vectors)
    left, values, right = np.linalg.svd(dense, full_matrices=False)
    return Triplets(left, values, right.T)


def _iterative(matrix: HostMatrix, minus: LowRank, rank: int, removed: float) -> Triplets:
    if matrix.shape[0] < matrix.shape[1]:
        # The iteration keeps its basis on the columns, so they should be the shorter side.
        flipped = _iterative(matrix.T, (minus[1], minus[0]), rank, removed)
        return Triplets(flipped.right, flipped.values, flipped.left)
    # Scaled, so that the units of the entries cannot overflow single precision.
    scale = float(abs(matrix).max()) or 1.0
    scaled = matrix / scale
    device = pack(scaled) if sp.issparse(matrix) else jax.device_put(scaled.astype(np.float32))
    left, right = (minus[0] / scale).astype(np.float32), minus[1].astype(np.float32)
    svd = jax.device_get(_residual_svd(jax.random.key(0), device, left, right, rank))
    values = svd.values.astype(float) * scale
    # A residual that is all rounding error never settles, and need not.
    if not svd.converged and values[0] > 1e-3 * removed:
        raise InputError(
            f"The {rank} leading singular values lie too close together to separate in "
            f"{_MAX_ITERATIONS} iterations. Ask for more of them, which widens the gap."
        )
    return Triplets(svd.left.astype(float), values, svd.right.astype(float))


@partial(jax.jit, static_argnames="rank")
def _residual_svd(
    key: RandomKey,
    matrix: Matrix,
    left: Float[Array, "rows r"],
    right: Float[Array, "columns r"],
    rank: int,
) -> SVD:
    return operator_svd(
        key,
        partial(_residual_product, matrix, left, right),
        partial(_residual_product, transpose(matrix), right, left),
        jnp.ones(len(right), bool),
        rank,
        _TOLERANCE,
        _MAX_ITERATIONS,
    )


def _residual_product(
    matrix: Matrix,
    left: Float[Array, "rows r"],
    right: Float[Array, "columns r"],
    x: Float[Array, "columns k"],
) -> Float[Array, "rows k"]:
    # Only the sparse product sees padding: most of the time goes on the dense steps.
    padded = jnp.pad(x, ((0, matrix.shape[1] - len(x)), (0, 0)))
    return product(matrix, padded)[: len(left)] - left @ (right.T @ x)


def _signed(matrix: HostMatrix, minus: LowRank, svd: Triplets) -> Triplets:
    """Eigenpairs from singular triplets.

    The singular vectors of μ and −μ can mix, but both sides together still span the eigenvectors.
    """
    basis = np.linalg.qr(np.hstack([svd.left, svd.right]))[0]
    values, rotation = np.linalg.eigh(basis.T @ (matrix @ basis - minus[0] @ (minus[1].T @ basis)))
    return Triplets(basis @ rotation, values, basis @ rotation)
