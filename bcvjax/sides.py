"""A fit as one of its two sides sees it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import scipy.sparse as sp
from jaxtyping import Float, Int

from bcvjax.errors import InputError
from bcvjax.groups import Groups
from bcvjax.network import as_index

if TYPE_CHECKING:
    from bcvjax.results import Fit

SIDES = ("rows", "columns")


def axis_of(side: str) -> int:
    if side not in SIDES:
        raise InputError(f'side is {side!r}. Use "rows" or "columns".')
    return SIDES.index(side)


@dataclass(frozen=True, eq=False)
class Side:
    """The nodes of one side. They are the rows of `matrix` and `missing`."""

    noun: str
    names: pd.Index
    groups: Groups
    matrix: sp.sparray
    missing: sp.sparray

    @property
    def degrees(self) -> Int[np.ndarray, " nodes"]:
        return np.diff(self.matrix.tocsr().indptr).astype(np.int64)

    @property
    def weights(self) -> Float[np.ndarray, " nodes"]:
        return self.matrix.sum(1)


def sides(fit: "Fit", first: str = "rows") -> tuple[Side, Side]:
    """The named side, then the other."""
    matrix, missing = fit.network.matrix, fit.network.missing
    rows = Side("row", as_index(fit.row_names), fit.rows, matrix, missing)
    columns = Side("column", as_index(fit.column_names), fit.columns, matrix.T, missing.T)
    return (columns, rows) if axis_of(first) else (rows, columns)
