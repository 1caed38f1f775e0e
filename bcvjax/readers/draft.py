"""A network as a reader finds it, before the options that apply to every input."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import scipy.sparse as sp
from jaxtyping import Float, Int

from bcvjax.errors import InputError
from bcvjax.limits import check_size


@dataclass
class Draft:
    """NaN in `matrix` is unobserved. Names are None where the input has none."""

    matrix: sp.csr_array
    row_names: pd.Index | None = None
    column_names: pd.Index | None = None
    notes: list[str] = field(default_factory=list)
    lists_every_node: bool = True


def from_pairs(
    rows: Int[np.ndarray, " pairs"],
    columns: Int[np.ndarray, " pairs"],
    weights: Float[np.ndarray, " pairs"] | None,
    row_names: pd.Index,
    column_names: pd.Index,
    notes: list[str],
) -> Draft:
    """Add up the weights of each pair of positions. A pair with no weight counts 1."""
    shape = len(row_names), len(column_names)
    check_size(*shape, len(rows))

    def refuse(pair: int, problem: str) -> InputError:
        names = f'"{row_names[rows[pair]]}" and "{column_names[columns[pair]]}"'
        return InputError(f"The pair of {names} {problem}")

    if weights is not None and (negative := weights < 0).any():
        raise refuse(
            int(negative.argmax()),
            'has a negative weight. Weights are 0 or more; weight="none" ignores them.',
        )
    keys = rows.astype(np.int64, copy=False) * shape[1]
    keys += columns
    if weights is None:
        keys.sort()
    else:
        order = np.argsort(keys)
        keys, weights = keys[order], weights[order]
    is_first = np.ones(len(keys), dtype=bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    if repeats := len(keys) - np.count_nonzero(is_first):
        notes.append(f"{repeats:,} repeat(s) of a pair were added up.")
        if weights is not None:
            shared = np.flatnonzero(~is_first | np.append(~is_first[1:], False))
            unknown = np.isnan(weights[shared])
            clash = ~is_first[shared[1:]] & (unknown[1:] != unknown[:-1])
            if clash.any():
                raise refuse(
                    order[shared[clash.argmax()]],
                    "has a weight on one line and is unobserved on another. Remove one of them.",
                )
            # Rounding depends on the order of a sum, and the order of lines must not matter.
            weights[shared] = weights[shared[np.lexsort((weights[shared], keys[shared]))]]
        starts = np.flatnonzero(is_first)
        counts = np.diff(starts, append=len(keys)).astype(float)
        keys, weights = (
            keys[starts],
            counts if weights is None else np.add.reduceat(weights, starts),
        )
    pointers = np.searchsorted(keys, np.arange(shape[0] + 1) * shape[1])
    data = np.ones(len(keys)) if weights is None else weights
    indices = (keys % max(shape[1], 1)).astype(np.int32)
    matrix = sp.csr_array((data, indices, pointers.astype(np.int32)), shape)
    return Draft(matrix, row_names, column_names, notes)
