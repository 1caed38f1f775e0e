"""Strategies for networks. They are small by default, so that JAX code compiles few programs."""

from itertools import combinations

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from bcvjax.errors import InputError
from bcvjax.network import Network
from bcvjax.simulate import BlockModel, Draw

_SEEDS = st.integers(0, 2**32 - 1)


@st.composite
def networks(
    draw: st.DrawFn,
    min_nodes: int = 1,
    max_nodes: int = 12,
    *,
    weighted: bool = False,
    missing: bool = False,
) -> Network:
    """Any network with an edge: empty rows, one row, twins and separate parts included.

    With `weighted`, entries are counts up to 20. With `missing`, some may be unobserved.
    """
    sizes = st.integers(min_nodes, max_nodes)
    shape = draw(sizes), draw(sizes)
    entry = st.sampled_from([0.0, 1.0, *[2.0, 5.0, 20.0] * weighted, *[np.nan] * missing])
    matrix = draw(arrays(float, shape, elements=entry, fill=st.nothing()))
    if not (matrix > 0).any():
        matrix[0, 0] = 1
    return _named(matrix)


@st.composite
def block_models(draw: st.DrawFn, max_k: int = 4, max_nodes: int = 60) -> BlockModel:
    """Bernoulli models for `bcvjax.simulate`, whose groups may be hard to tell apart."""
    k = draw(st.integers(1, max_k)), draw(st.integers(1, max_k))
    rates = draw(arrays(float, k, elements=st.floats(0.05, 0.95), fill=st.nothing()))
    rows, columns = (draw(st.integers(groups, max_nodes)) for groups in k)
    left, right = (draw(arrays(float, groups, elements=st.floats(1, 4))) for groups in k)
    return BlockModel(rates, (rows, columns), left, right)


@st.composite
def planted_networks(
    draw: st.DrawFn,
    max_k: int = 4,
    group_sizes: tuple[int, int] = (15, 25),
    *,
    noise: float = 0.0,
    equal_k: bool = False,
) -> Draw:
    """A network of full and empty blocks, with nodes shuffled, and its labels.

    The block matrix has full rank, and no two groups are alike. Each entry is flipped with
    probability `noise`. K1 and K2 may differ unless `equal_k`.
    """
    if max_k < 2 or not 0 <= noise < 0.5:
        raise InputError(f"Got max_k={max_k} and noise={noise}. Use max_k ≥ 2, 0 ≤ noise < 0.5.")
    rank = draw(st.integers(2, max_k))
    # Each extra group has edges to its own pair of the other side's groups.
    pairs = st.sampled_from(list(combinations(range(rank), 2)))
    extra = draw(st.lists(pairs, max_size=0 if equal_k else max_k - rank, unique=True))
    pattern = np.vstack([np.eye(rank), *(np.isin(np.arange(rank), pair) for pair in extra)])
    pattern = pattern if draw(st.booleans()) else pattern.T
    rng = np.random.default_rng(draw(_SEEDS))
    rows, columns = (
        rng.permutation(
            np.repeat(np.arange(k), [draw(st.integers(*group_sizes)) for _ in range(k)])
        )
        for k in pattern.shape
    )
    matrix = pattern[np.ix_(rows, columns)]
    return Draw(_named(abs(matrix - (rng.random(matrix.shape) < noise))), rows, columns)


def _named(matrix: np.ndarray) -> Network:
    rows, columns = matrix.shape
    return Network(matrix, [f"r{i}" for i in range(rows)], [f"c{j}" for j in range(columns)])
