"""Pattern matrices, their blow-ups and noise.

These are NumPy, so that a new size compiles nothing. One list of sizes means the symmetric form.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Int

from bcvjax.errors import InputError
from bcvjax.spectra._bound import Bound
from bcvjax.spectra._decompose import LowRank, Triplets, leading
from bcvjax.spectra._input import real_matrix

PATTERNS = {
    1: np.array([[0.8, 0.1, 0.15], [0.1, 0.75, 0.2], [0.15, 0.2, 0.7]]),
    2: np.array([[0.1, 0.8, 0.75], [0.8, 0.15, 0.7], [0.75, 0.7, 0.2]]),
    3: np.array([[0.2, 0.7, 0.3], [0.7, 0.9, 0.5], [0.3, 0.5, 0.1]]),
}
SHARES = (0.30, 0.33, 0.37)

_DENSE_ENTRIES = 2**28


class BlownUp(NamedTuple):
    """A checked pattern matrix with the sizes of its groups."""

    pattern: Float[np.ndarray, "k1 k2"]
    row_sizes: Int[np.ndarray, " k1"]
    column_sizes: Int[np.ndarray, " k2"]
    symmetric: bool

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.row_sizes.sum()), int(self.column_sizes.sum())

    @property
    def labels(self) -> tuple[Int[np.ndarray, " rows"], Int[np.ndarray, " columns"]]:
        rows, columns = (np.repeat(np.arange(len(sizes)), sizes) for sizes in self[1:3])
        return rows, columns

    def factors(self) -> LowRank:
        """The blown-up matrix as a product of two thin ones."""
        rows, columns = self.labels
        return self.pattern[rows], np.eye(len(self.column_sizes))[columns]

    def reduced(self) -> Triplets:
        """The non-zero part of N1^(1/2) P N2^(1/2), which has the blown-up matrix's values."""
        scaled = self.pattern * np.sqrt(self.row_sizes)[:, None] * np.sqrt(self.column_sizes)
        left, values, right = leading(scaled, min(scaled.shape), self.symmetric)
        return Triplets(left[:, values != 0], values[values != 0], right[:, values != 0])

    def expanded(self) -> Triplets:
        """The blown-up matrix's own vectors, which are constant on each group."""
        (left, values, right), (rows, columns) = self.reduced(), self.labels
        return Triplets(
            (left / np.sqrt(self.row_sizes)[:, None])[rows],
            values,
            (right / np.sqrt(self.column_sizes)[:, None])[columns],
        )


class Growth(NamedTuple):
    """GC1's constants c and d, and GC2's exponents: m ≤ n^C and n ≤ m^D."""

    row_share: float
    column_share: float
    row_exponent: float
    column_exponent: float


def checked_blow_up(
    pattern: Any, row_sizes: Any, column_sizes: Any = None, ceiling: float = 1.0
) -> BlownUp:
    symmetric = column_sizes is None
    matrix = sp.coo_array(real_matrix(pattern, symmetric)).toarray()
    if matrix.min() < 0 or matrix.max() > ceiling or not matrix.any():
        raise InputError(
            f"The block matrix runs from {matrix.min():g} to {matrix.max():g}. "
            "Give probabilities between 0 and 1, not all 0."
        )
    rows, columns = _sizes(row_sizes), _sizes(row_sizes if symmetric else column_sizes)
    if (rows.shape, columns.shape) != (matrix.shape[:1], matrix.shape[1:]):
        raise InputError(
            f"The block matrix is {matrix.shape[0]} × {matrix.shape[1]}, with {rows.size} row "
            f"sizes and {columns.size} column sizes. Give one size for each group."
        )
    return BlownUp(matrix, rows, columns, symmetric)


def group_sizes(n: int, shares: Any = SHARES) -> Int[np.ndarray, " k"]:
    """Whole sizes that add up to `n`, in the given proportions."""
    totals = np.cumsum(shares, dtype=float)
    return _sizes(np.diff(np.round(n * totals / totals[-1]), prepend=0))


def blow_up(pattern: Any, row_sizes: Any, column_sizes: Any = None) -> Float[np.ndarray, "m n"]:
    """Definitions 2 and 7: the matrix whose block (a, b) is filled with `pattern[a, b]`."""
    model = checked_blow_up(pattern, row_sizes, column_sizes)
    _check_dense(model.shape)
    return model.pattern[np.ix_(*model.labels)]


def blown_up_values(
    pattern: Any, row_sizes: Any, column_sizes: Any = None
) -> Float[np.ndarray, " rank"]:
    """A blown-up matrix's non-zero eigenvalues, or singular values, without forming it."""
    return checked_blow_up(pattern, row_sizes, column_sizes).reduced().values


def blown_up_modularity(pattern: Any, sizes: Any) -> Float[np.ndarray, " k"]:
    """The k − 1 modularity eigenvalues of a blown-up graph, which its noisy versions approach."""
    model = checked_blow_up(pattern, sizes)
    weights = model.pattern * np.outer(model.row_sizes, model.row_sizes.astype(float))
    if not weights.any(axis=1).all():
        raise InputError("A group has no edges, so it cannot be normalised. Leave it out.")
    roots = np.sqrt(weights.sum(axis=1, keepdims=True) / weights.sum())
    normalised = weights / weights.sum() / roots / roots.T
    return leading(normalised, len(roots), symmetric=True, minus=(roots, roots)).values[:-1]


def blown_up_bounds(pattern: Any, row_sizes: Any, column_sizes: Any = None) -> tuple[Bound, Bound]:
    """Propositions 1 and 4: the least and greatest non-zero values are of order √(mn)."""
    model = checked_blow_up(pattern, row_sizes, column_sizes)
    values = abs(model.reduced().values) / np.sqrt(np.prod(model.shape, dtype=float))
    own = np.linalg.svd(model.pattern, compute_uv=False)
    growth = growth_conditions(model.row_sizes, model.column_sizes)
    floor = np.sqrt(growth.row_share * growth.column_share) * own[len(values) - 1]
    name = "Proposition 1" if model.symmetric else "Proposition 4"
    return (
        Bound(name, "√(cd)·s_r(P) ≤ s_r(B)/√(mn)", float(floor), float(values[-1])),
        Bound(name, "s_1(B)/√(mn) ≤ ‖P‖", float(values[0]), float(own[0])),
    )


def growth_conditions(row_sizes: Any, column_sizes: Any = None) -> Growth:
    """The best constants of GC1 and GC2 for group sizes, or for a sequence of them, one a line.

    The conditions ask that, along a sequence, the shares stay above 0 and the exponents bounded.
    """
    sides = (row_sizes, row_sizes if column_sizes is None else column_sizes)
    rows, columns = (np.atleast_2d(_sizes(sizes)) for sizes in sides)
    m, n = rows.sum(axis=1), columns.sum(axis=1)
    if len(m) != len(n) or min(m.min(), n.min()) < 2:
        raise InputError("Give both sides the same number of lines, each with at least 2 nodes.")
    exponents = np.log(m) / np.log(n)
    return Growth(
        float((rows.min(axis=1) / m).min()),
        float((columns.min(axis=1) / n).min()),
        max(float(exponents.max()), 1.0),
        max(float(1 / exponents.min()), 1.0),
    )


def noise_limit(pattern: Any) -> float:
    """Equations 2 and 26: the largest bound on the noise that keeps every entry in [0, 1]."""
    matrix = real_matrix(pattern)
    return max(float(min(matrix.min(), 1 - matrix.max())), 0.0)


def wigner_noise(
    rows: int, columns: int | None = None, *, bound: float = 1.0, seed: int = 0
) -> Float[np.ndarray, "rows columns"]:
    """Definitions 1 and 6: independent entries, uniform on ±`bound`, so σ = bound/√3."""
    shape = tuple(_sizes([rows, rows if columns is None else columns]).tolist())
    _check_dense(shape)
    if not 0 <= bound < np.inf:
        raise InputError(f"Got bound={bound}. Give a finite bound of at least 0.")
    noise = np.random.default_rng(seed).uniform(-bound, bound, shape)
    return np.triu(noise) + np.triu(noise, 1).T if columns is None else noise


def noise_edge(sigma: float, rows: int, columns: int | None = None) -> float:
    """The norm that noise of standard deviation up to σ approaches: σ(√m + √n), or 2σ√n."""
    return float(sigma * np.sqrt(_sizes([rows, rows if columns is None else columns])).sum())


def _sizes(sizes: Any) -> Int[np.ndarray, "... k"]:
    values = np.atleast_1d(sizes)
    is_number = values.size > 0 and values.dtype.kind in "iuf" and np.isfinite(values).all()
    if not is_number or (values.round() < 1).any() or (abs(values - values.round()) > 1e-6).any():
        raise InputError(
            f"Got the sizes {values.tolist()}. Give whole numbers of at least 1: "
            "spectra.group_sizes(n, shares) makes them from proportions."
        )
    return values.round().astype(np.int64)


def _check_dense(shape: tuple[int, ...]) -> None:
    if shape[0] * shape[1] > _DENSE_ENTRIES:
        raise InputError(
            f"A dense {shape[0]:,} × {shape[1]:,} matrix is past the limit of {_DENSE_ENTRIES:,} "
            "entries. Use blown_up_values for its spectrum, or random_graph for a sparse draw."
        )
