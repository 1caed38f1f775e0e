import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from jaxtyping import TypeCheckError

from bcvjax.kernels.loss import Totals, block_totals
from bcvjax.kernels.sparse import pack, product, row_sums, transpose


@given(st.integers(0, 999), st.floats(0, 1))
def test_products_match_numpy(random_table, stored, padded, seed, density):
    table = random_table(seed, density, missing=0, weighted=True)
    matrix, rng = stored(table), np.random.default_rng(seed)
    for kernel, dense in ((matrix, table), (transpose(matrix), table.T)):
        x = rng.normal(size=(dense.shape[1], 3))
        found = np.asarray(product(kernel, padded(x, kernel.shape[1])))
        np.testing.assert_allclose(found[: len(dense)], dense @ x, atol=1e-4)
        assert not found[len(dense) :].any()
    np.testing.assert_allclose(jax.jit(row_sums)(matrix)[:30], table.sum(1), rtol=1e-5)


@pytest.mark.parametrize("density", [0.0001, 0.0003, 0.002])
def test_each_chunk_width_handles_a_hub(padded, density):
    matrix = sp.random_array((9000, 9000), density=density, rng=0).tolil()
    matrix[7] = 1
    x = np.random.default_rng(0).random((9000, 2))
    packed = pack(matrix.tocsr())
    found = product(packed, padded(x, packed.shape[1]))
    np.testing.assert_allclose(found[:9000], matrix @ x, rtol=1e-4)


def test_storage_follows_edges_and_nodes():
    packed = pack(sp.eye_array(200_000, 300_000))
    assert sum(leaf.nbytes for leaf in jax.tree.leaves(packed)) < 100 * 500_000


def test_shapes_are_checked_at_run_time():
    with pytest.raises(TypeCheckError):
        block_totals(Totals(jnp.ones((4, 2)), jnp.ones((4, 2))), jnp.ones(4))


@pytest.mark.parametrize(
    ("shape", "padded"),
    [((300, 350), (384, 384)), ((600, 800), (1024, 1024)), ((300, 600), (384, 768))],
)
def test_sides_of_about_one_size_are_padded_alike(shape, padded):
    assert pack(sp.eye_array(*shape)).shape == padded
