"""Tables and graphs as Bolla's definitions need them: checked, connected and of volume 1."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
import pandas as pd
import scipy.sparse as sp
from jaxtyping import Float, Int, Shaped
from scipy.sparse.csgraph import connected_components

from bcvjax.errors import InputError, require
from bcvjax.inputs import as_network
from bcvjax.network import Network
from bcvjax.results import Fit

Kind: TypeAlias = Literal["table", "undirected", "directed"]
HostMatrix: TypeAlias = Float[np.ndarray, "rows columns"] | sp.csr_array


@dataclass(frozen=True, eq=False)
class SetAside:
    """The names of the rows and columns outside the largest connected part.

    `parts` counts the other parts. Rows and columns of zeros are set aside too, but are no part.
    """

    rows: Shaped[np.ndarray, " rows"]
    columns: Shaped[np.ndarray, " columns"]
    parts: int = 0
    zero_rows: int = 0
    zero_columns: int = 0
    weight_share: float = 0.0

    def __bool__(self) -> bool:
        return bool(len(self.rows) or len(self.columns))

    def __repr__(self) -> str:
        if not self:
            return "Nothing was set aside."
        return (
            f"Set aside: {len(self.rows):,} rows ({self.zero_rows:,} of zeros) and "
            f"{len(self.columns):,} columns ({self.zero_columns:,} of zeros). "
            f"Smaller parts: {self.parts:,}, with {self.weight_share:.2%} of the weight."
        )


class Part(NamedTuple):
    """The entries kept, scaled to sum to 1, and their positions in the network."""

    network: Network
    kind: Kind
    matrix: sp.csr_array
    rows: Int[np.ndarray, " rows"]
    columns: Int[np.ndarray, " columns"]
    set_aside: SetAside

    @property
    def volumes(self) -> tuple[Float[np.ndarray, " rows"], Float[np.ndarray, " columns"]]:
        return self.matrix.sum(axis=1), self.matrix.sum(axis=0)

    def normalised(self) -> sp.csr_array:
        """C_D: the table divided by the square roots of its row and column sums."""
        rows, columns = (volumes**-0.5 for volumes in self.volumes)
        scaled = self.matrix.copy()
        scaled.data *= np.repeat(rows, np.diff(scaled.indptr)) * columns[scaled.indices]
        return scaled


def real_matrix(data: Any, symmetric: bool = False) -> HostMatrix:
    """A matrix whose entries may have either sign. Sparse input stays sparse."""
    if _is_array(data):
        try:
            matrix = sp.csr_array(data, dtype=float) if sp.issparse(data) else np.array(data, float)
        except (TypeError, ValueError) as error:
            raise InputError(f"Give a 2-D matrix of real numbers ({error}).") from error
    else:
        matrix = whole_table(data, "undirected" if symmetric else "table").matrix
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"Got shape {matrix.shape}. Give a 2-D matrix with rows and columns.")
    if not np.isfinite(matrix.data if sp.issparse(matrix) else matrix).all():
        raise InputError("The matrix has NaN or infinite entries. Replace them with numbers.")
    return _symmetrised(matrix) if symmetric else matrix


def whole_table(data: Any, kind: Kind) -> Network:
    """Read a table or graph, and check it against the definition of its kind."""
    if kind not in get_args(Kind):
        raise InputError(f"Got kind={kind!r}. Use one of {', '.join(map(repr, get_args(Kind)))}.")
    if kind != "table" and hasattr(data, "is_directed"):
        matrix = require("networkx", "formats").to_scipy_sparse_array(data)
        data = Network(matrix, list(data), list(data))
    network = data.network if isinstance(data, Fit) else as_network(data)
    # A node's pair with itself is often marked unobserved, and only means that it has no loop.
    if unobserved := network.n_missing - _on_diagonal(network, network.missing):
        raise InputError(
            f"{unobserved:,} entries are unobserved, and these definitions need them all. "
            "Fill them in, or pass network.to_scipy() to count them as 0."
        )
    if kind == "directed":
        _check_directed(network)
    return _undirected(network) if kind == "undirected" else network


def largest_part(network: Network, kind: Kind, keep_all_parts: bool = False) -> Part:
    """The connected part with the most nodes, and among those the most weight."""
    matrix = network.matrix / network.matrix.data.max()
    height, width = network.shape
    # An undirected graph's rows and columns are the same vertices. Otherwise each is a node.
    offset = 0 if kind == "undirected" else height
    pointers = np.pad(matrix.indptr, (0, offset + width - height), mode="edge")
    links = sp.csr_array((matrix.data, matrix.indices + offset, pointers), (offset + width,) * 2)
    count, parts = connected_components(links, directed=False)
    row_sums, column_sums = matrix.sum(axis=1), matrix.sum(axis=0)
    weights = np.bincount(parts[:height], row_sums, count)
    kept = weights > 0
    if not keep_all_parts:
        kept = np.arange(count) == np.lexsort((weights, np.bincount(parts), kept))[-1]
    rows, columns = kept[parts[:height]], kept[parts[offset:]]
    set_aside = SetAside(
        network.row_names[~rows],
        network.column_names[~columns],
        parts=int(np.count_nonzero(weights[~kept])),
        zero_rows=int((row_sums == 0).sum()),
        zero_columns=int((column_sums == 0).sum()),
        weight_share=float(weights[~kept].sum() / weights.sum()),
    )
    matrix = matrix[rows][:, columns] / weights[kept].sum()
    return Part(network, kind, matrix, rows.nonzero()[0], columns.nonzero()[0], set_aside)


def read_part(data: Any, kind: Kind) -> Part:
    return largest_part(whole_table(data, kind), kind)


def checked_count(name: str, value: Any, most: int, least: int = 1) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, int | np.integer)
        or not least <= value <= most
    ):
        raise InputError(
            f"Got {name}={value!r}. This input allows a whole number from {least} to {most}."
        )
    return int(value)


def group_counts(k: Any, shape: tuple[int, ...], symmetric: bool) -> tuple[int, int]:
    """The numbers of row and column groups, from one number or a pair."""
    counts = tuple(k) if np.ndim(k) else (k, k)
    if len(counts) != 2 or (symmetric and counts[0] != counts[1]):
        raise InputError(f"Got k={k!r}. Give one number, or a pair if the two sides are distinct.")
    return checked_count("k", counts[0], shape[0]), checked_count("k", counts[1], shape[1])


def _is_array(data: Any) -> bool:
    if isinstance(data, pd.DataFrame):
        # No network has negative weights, so such a frame can only be a plain matrix.
        return bool((data.select_dtypes("number") < 0).any(axis=None))
    is_frame = hasattr(data, "columns")
    return not is_frame and (isinstance(data, list | tuple) or hasattr(data, "ndim"))


def _symmetrised(matrix: HostMatrix) -> HostMatrix:
    square = matrix.shape[0] == matrix.shape[1]
    if not square or abs(matrix - matrix.T).max() > 1e-6 * abs(matrix).max():
        raise InputError(
            f"This {matrix.shape[0]} × {matrix.shape[1]} matrix is not symmetric, and an "
            "undirected graph's must be. Add its transpose, or treat it as directed or as a table."
        )
    return (matrix + matrix.T) / 2


def _undirected(network: Network) -> Network:
    matrix = network.matrix
    order = pd.Index(network.column_names).get_indexer(pd.Index(network.row_names))
    if len(order) == network.shape[1] and (order >= 0).all():
        matrix = matrix[:, order]
    return Network(_symmetrised(matrix), network.row_names, network.row_names)


def _check_directed(network: Network) -> None:
    height, width = network.shape
    # A named graph may lack the rows or columns of vertices with no edges out or in.
    if height != width and not _shares_names(network):
        raise InputError(
            f"A directed graph's matrix is square, and this one is {height} × {width}. "
            'Use kind="table".'
        )
    if loops := _on_diagonal(network, network.matrix):
        raise InputError(
            f"A directed graph has a zero diagonal, and this one has {loops:,} loops. "
            'Remove them, or use kind="table", which counts them.'
        )


def _shares_names(network: Network) -> bool:
    is_unnamed = np.array_equal(network.row_names, np.arange(network.shape[0]))
    return not is_unnamed and bool(pd.Index(network.row_names).isin(network.column_names).any())


def _on_diagonal(network: Network, matrix: sp.csr_array) -> int:
    """How many stored entries pair a node with itself: by name, or else by position."""
    entries = matrix.tocoo()
    if entries.nnz and _shares_names(network):
        own_column = pd.Index(network.column_names).get_indexer(pd.Index(network.row_names))
        return int(np.count_nonzero(own_column[entries.row] == entries.col))
    return int(np.count_nonzero(entries.row == entries.col)) * (len(set(network.shape)) == 1)
