import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import kl_div

from bcvjax.kernels.loss import block_means, block_totals, poisson_loss, row_totals, squared_loss
from bcvjax.kernels.split import take


@jax.jit
def fit_and_score(matrix, held_out, rows, columns):
    training, test = (
        block_totals(row_totals(take(matrix, part), columns), rows)
        for part in (~held_out, held_out)
    )
    return block_means(training), squared_loss(block_means(training), test)


@jax.jit
def deviance(matrix, held_out, left, right):
    return poisson_loss(take(matrix, held_out), left, right)


@given(st.integers(0, 999), st.floats(0, 1))
def test_squared_loss_equals_the_entry_by_entry_loss(random_table, stored, padded, seed, density):
    table, rng = random_table(seed, density), np.random.default_rng(seed)
    matrix = stored(table)
    held_out = rng.random(matrix.shape) < 0.3
    z, w = rng.integers(3, size=30), rng.integers(4, size=22)
    means, loss = fit_and_score(
        matrix,
        held_out,
        padded(np.eye(4)[z], matrix.shape[0]),
        padded(np.eye(4)[w], matrix.shape[1]),
    )
    test, expected = held_out[:30, :22], np.zeros((4, 4))
    for a, b in np.ndindex(4, 4):
        block = table[np.outer(z == a, w == b) & ~test & ~np.isnan(table)]
        expected[a, b] = block.mean() if block.size else 0
    np.testing.assert_allclose(means, expected, atol=1e-6)
    assert loss == pytest.approx(np.nanmean(np.square(table - expected[z][:, w])[test]), abs=1e-6)


@given(st.integers(0, 999))
def test_poisson_loss_equals_the_entry_by_entry_loss(random_table, stored, padded, seed):
    table, rng = random_table(seed, weighted=True), np.random.default_rng(seed)
    matrix = stored(table)
    held_out = rng.random(matrix.shape) < 0.3
    left, right = rng.random((30, 3)), rng.random((22, 3))
    found = deviance(
        matrix, held_out, padded(left, matrix.shape[0]), padded(right, matrix.shape[1])
    )
    expected = np.nansum(kl_div(table, left @ right.T) * held_out[:30, :22], axis=1)
    np.testing.assert_allclose(found[:30], expected, rtol=1e-4, atol=1e-4)
