"""A bipartite network with named nodes."""

from collections.abc import Collection, Iterable
from decimal import Decimal
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from jaxtyping import Int, Shaped

from bcvjax.errors import InputError
from bcvjax.kernels.sparse import Sparse, pack
from bcvjax.limits import check_size


class Network:
    """Rows, columns, non-negative weights between them, and the pairs that were not observed.

    `matrix` is a NumPy, JAX or SciPy array in which NaN means unobserved. `missing` is a sparse
    mask of more unobserved pairs. `notes` say how the input was read.
    """

    def __init__(
        self,
        matrix: Any,
        row_names: Iterable[Any] | None = None,
        column_names: Iterable[Any] | None = None,
        *,
        missing: sp.sparray | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        weights = as_weights(matrix)
        self.row_names = _names(row_names, weights.shape[0], "row")
        self.column_names = _names(column_names, weights.shape[1], "column")
        self._check_values(weights)
        unobserved = _split_off_unobserved(weights)
        if missing is not None:
            unobserved = unobserved + self._checked_mask(missing, weights)
        if weights.nnz == 0:
            raise InputError(
                "The network has no edges: every entry is zero or unobserved. "
                "Check the values, and the filter or the column that they came from."
            )
        self.matrix: sp.csr_array = weights
        self.missing: sp.csr_array = unobserved
        self.notes = tuple(notes)

    def _check_values(self, weights: sp.csr_array) -> None:
        wrong = np.flatnonzero((weights.data < 0) | np.isinf(weights.data))
        if wrong.size:
            value = weights.data[wrong[0]]
            raise InputError(
                f"The weight at {self._pair(weights, wrong[0])} is "
                f"{'infinite' if np.isinf(value) else 'negative'} ({value:g}; {wrong.size:,} such "
                "in all). Weights are finite and 0 or more: use NaN or NA for a pair that was not "
                "observed, and shift or split signed values."
            )

    def _checked_mask(self, missing: Any, weights: sp.csr_array) -> sp.csr_array:
        if np.shape(missing) != weights.shape:
            raise InputError(
                f"The mask of missing pairs has shape {np.shape(missing)}, and the matrix "
                f"{weights.shape}. To list pairs by name, pass missing= to read, select or fit."
            )
        mask = as_weights(missing).astype(bool)
        mask.eliminate_zeros()
        both = sp.csr_array(weights.multiply(mask))
        if both.nnz:
            raise InputError(
                f"The pair at {self._pair(both, 0)} is both an edge and marked as missing "
                f"({both.nnz:,} such in all). Remove it from one of the two."
            )
        return mask

    def _pair(self, matrix: sp.csr_array, entry: int) -> str:
        row = np.searchsorted(matrix.indptr, entry, side="right") - 1
        return f'row "{self.row_names[row]}", column "{self.column_names[matrix.indices[entry]]}"'

    def __repr__(self) -> str:
        parts = [f"{self.shape[0]:,} rows × {self.shape[1]:,} columns", f"{self.n_edges:,} edges"]
        parts.append("binary" if self.is_binary else f"weight sum {self.weight_sum:,.10g}")
        if self.n_missing:
            parts.append(f"{self.n_missing:,} unobserved pairs")
        lines = [f"rows: {listing(self.row_names)}", f"columns: {listing(self.column_names)}"]
        return "\n  ".join([f"Network: {', '.join(parts)}", *lines, *self.notes])

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.matrix.shape[0]), int(self.matrix.shape[1])

    @property
    def n_edges(self) -> int:
        return int(self.matrix.nnz)

    @property
    def n_missing(self) -> int:
        return int(self.missing.nnz)

    @property
    def n_observed(self) -> int:
        """Pairs whose value is known, zeros included."""
        return self.shape[0] * self.shape[1] - self.n_missing

    @property
    def weight_sum(self) -> float:
        return float(self.matrix.data.sum())

    @property
    def mean_entry(self) -> float:
        """The mean over the observed pairs: the density, if edges have weight 1."""
        return self.weight_sum / self.n_observed

    @property
    def is_binary(self) -> bool:
        """Whether every edge has the same weight."""
        return bool(np.all(self.matrix.data == self.matrix.data[:1]))

    def to_scipy(self) -> sp.csr_array:
        """A copy of the weights. Unobserved pairs are not stored: `missing` has them."""
        return self.matrix.copy()

    def to_jax(self) -> Sparse:
        """The padded sparse pytree that the kernels and `fold_losses` take."""
        return pack(self.matrix, self.missing)


def as_weights(matrix: Any) -> sp.csr_array:
    """A fresh float64 CSR copy of a 2-D array of real numbers, with NaN where it is masked."""
    if not sp.issparse(matrix):
        matrix = _as_dense(matrix)
    if matrix.ndim != 2:
        raise InputError(
            f"A network is a 2-D table of rows by columns, and this has shape {matrix.shape}. "
            "Pass a matrix, a DataFrame, a networkx graph or the path of a file."
        )
    if matrix.dtype.kind == "c":
        raise InputError("The matrix holds complex numbers. Pass their real part or their size.")
    entries = matrix.nnz if sp.issparse(matrix) else np.count_nonzero(matrix)
    check_size(matrix.shape[0], matrix.shape[1], int(entries))
    if sp.issparse(matrix) and matrix.format == "coo" and matrix.dtype != bool:
        # Repeated entries of a narrow integer type would overflow as they add up.
        matrix = sp.coo_array((matrix.data.astype(float), (matrix.row, matrix.col)), matrix.shape)
    weights = sp.csr_array(matrix, dtype=float, copy=True)
    weights.sum_duplicates()
    return weights


def _as_dense(matrix: Any) -> np.ndarray:
    if isinstance(matrix, pd.DataFrame):
        matrix = matrix.to_numpy()
    try:
        array = np.asarray(matrix)
    except ValueError as error:
        raise InputError(
            "The rows differ in length. Give each a value for every column."
        ) from error
    if array.ndim != 2 or array.dtype.kind == "c":
        return array
    if array.dtype.kind == "O":
        array = np.where(pd.isna(array), np.nan, array)
    if array.dtype.kind in "OUSTMm" or array.dtype.names:
        for value in array.flat:
            if not isinstance(value, Real | Decimal | np.bool_):
                raise InputError(
                    f'The matrix holds "{value}", which is not a real number. Use numbers, and '
                    "NaN for unobserved. Pass text, names or an edge list as a DataFrame."
                )
    # SciPy's sparse arrays take neither half precision nor a foreign byte order.
    if array.dtype not in (bool, np.int8, np.uint8, np.int32, np.int64, np.float32):
        array = array.astype(float, copy=False)
    return np.where(matrix.mask, np.nan, array) if np.ma.is_masked(matrix) else array


def _split_off_unobserved(weights: sp.csr_array) -> sp.csr_array:
    """Take the NaN entries and stored zeros out of `weights`, and return the former as a mask."""
    unobserved = sp.csr_array(weights.shape, dtype=bool)
    if (unknown := np.isnan(weights.data)).any():
        unobserved = sp.csr_array((unknown, weights.indices, weights.indptr), weights.shape).copy()
        unobserved.eliminate_zeros()
        weights.data[unknown] = 0
    weights.eliminate_zeros()
    return unobserved


def as_index(names: Iterable[Any]) -> pd.Index:
    """Names as a flat index, in which a tuple is one name."""
    if isinstance(names, np.ndarray | pd.Index) and names.dtype.kind in "iu" and names.ndim == 1:
        return pd.Index(names)
    return pd.Index(list(names), tupleize_cols=False)


def _names(names: Iterable[Any] | None, count: int, side: str) -> Shaped[np.ndarray, " nodes"]:
    if names is None:
        return np.arange(count)
    index = as_index(names)
    if len(index) != count:
        raise InputError(
            f"There are {len(index):,} {side} names for {count:,} {side}s. Give one name each."
        )
    if index.hasnans:
        raise InputError(f"The name of {side} {index.isna().argmax() + 1} is empty. Name it.")
    if not index.is_unique:
        raise InputError(
            f"Some {side} names are repeated: {listing(index[index.duplicated()].unique())}. "
            f"Give each {side} its own name, or add up those that are the same node."
        )
    return index.to_numpy(dtype=None if index.dtype.kind in "iuf" else object)


def name_order(names: Shaped[np.ndarray, " nodes"]) -> Int[np.ndarray, " nodes"]:
    """The order that sorts nodes by name, which makes an answer independent of the input's."""
    if names.dtype != object:
        return np.argsort(names)
    # Names of mixed types have no order of their own.
    keys = [(str(name), type(name).__name__) for name in names]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__))


def listing(names: Collection[Any], most: int = 4) -> str:
    """The first few names, quoted, for a message."""
    shown = ", ".join(f'"{shortened(name)}"' for name in islice(names, most))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def shortened(text: Any) -> str:
    """A user's text on one short line, with no control characters for a terminal to obey."""
    line = "".join(c if c.isprintable() else " " for c in str(text)[:61])
    return line if len(line) <= 60 else f"{line[:59]}…"
