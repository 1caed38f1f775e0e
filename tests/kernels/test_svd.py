import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bcvjax as bcv
from bcvjax.kernels.svd import truncated_svd


@given(st.integers(0, 999), st.floats(0.1, 0.9))
def test_matches_numpy(random_table, stored, seed, density):
    table = random_table(seed, density, missing=0, weighted=True)
    svd = jax.device_get(truncated_svd(jax.random.key(seed), stored(table), 4))
    left, right = svd.left[:30], svd.right[:22]
    assert svd.converged
    np.testing.assert_allclose(svd.values, np.linalg.svd(table)[1][:4], rtol=1e-4)
    np.testing.assert_allclose(right.T @ right, np.eye(4), atol=1e-3)
    np.testing.assert_allclose(table.T @ left, right * svd.values, atol=1e-3 * svd.values[0])


@pytest.mark.parametrize(
    "table",
    [
        np.ones((1, 9)),
        np.ones((5, 7)),
        np.kron(np.eye(3), np.ones((4, 6))),
        np.diag([1e6, 1e5, 1e4]),
    ],
)
def test_values_past_the_rank_are_zero(table):
    svd = truncated_svd(jax.random.key(0), bcv.Network(table).to_jax(), 4)
    expected = np.pad(np.linalg.svd(table)[1], (0, 4))[:4]
    np.testing.assert_allclose(svd.values, expected, rtol=1e-4, atol=1e-9)
