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

    def refuse(row: int, column: int, problem: str) -> InputError:
        return InputError(f'The pair of "{row_names[row]}" and "{column_names[column]}" {problem}')

    if weights is not None and (negative := weights < 0).any():
        raise refuse(
            rows[negative.argmax()],
            columns[negative.argmax()],
            'has a negative weight. Weights are 0 or more; weight="none" ignores them.',
        )
    bits = shape[1].bit_length()
    keys = np.left_shift(rows, bits, dtype=np.int64)
    keys |= columns
    if weights is None:
        keys.sort()
    else:
        keys, weights = _sorted(keys, weights, shape[0].bit_length() + bits)
    is_repeat = np.zeros(len(keys), dtype=bool)
    np.equal(keys[1:], keys[:-1], out=is_repeat[1:])
    repeats = np.flatnonzero(is_repeat)
    pointers = np.searchsorted(keys, np.arange(shape[0] + 1) << bits)
    pointers -= np.searchsorted(repeats, pointers)
    indices = keys.astype(np.int32)
    indices &= (1 << bits) - 1
    if repeats.size:
        notes.append(f"{repeats.size:,} repeat(s) of a pair were added up.")
        indices = indices[~is_repeat]
    if weights is None:
        weights = np.ones(len(indices))
        np.add.at(weights, repeats - np.arange(1, repeats.size + 1), 1)
    elif repeats.size:
        if (clash := np.isnan(weights[repeats]) != np.isnan(weights[repeats - 1])).any():
            row, column = divmod(keys[repeats[clash.argmax()]], 1 << bits)
            raise refuse(
                row,
                column,
                "has a weight on one line and is unobserved on another. Remove one of them.",
            )
        weights = _added_up(keys, weights, is_repeat, repeats)
    matrix = sp.csr_array((weights, indices, pointers.astype(np.int32)), shape)
    return Draft(matrix, row_names, column_names, notes)


def _sorted(keys: np.ndarray, weights: np.ndarray, key_bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Sorting keys that carry their line in the low bits is several times as fast as argsort."""
    bits = len(keys).bit_length()
    if key_bits + bits > 63:
        order = np.argsort(keys)
        return keys[order], weights[order]
    order = np.arange(len(keys))
    keys <<= bits
    keys |= order
    keys.sort()
    np.bitwise_and(keys, (1 << bits) - 1, out=order)
    keys >>= bits
    return keys, weights.take(order)


def _added_up(
    keys: np.ndarray, weights: np.ndarray, is_repeat: np.ndarray, repeats: np.ndarray
) -> np.ndarray:
    """Each pair's sum, from its least weight up, so that rounding ignores the order of lines."""
    shared = np.concatenate([repeats[~is_repeat[repeats - 1]] - 1, repeats])
    weights[np.sort(shared)] = weights[shared[np.lexsort((weights[shared], keys[shared]))]]
    sums = weights[~is_repeat]
    np.add.at(sums, repeats - np.arange(1, repeats.size + 1), weights[repeats])
    return sums
