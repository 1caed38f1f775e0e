import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bcvjax.kernels.sparse import pack, product
from bcvjax.kernels.split import independent_splits, pair_product, partition, take

sizes = st.integers(1, 60)


def blank(rows, columns):
    return pack(sp.eye_array(rows, columns))


@given(st.integers(0, 999), sizes, sizes)
def test_folds_partition_the_entries_evenly(seed, rows, columns):
    tables = np.asarray(partition(jax.random.key(seed), blank(rows, columns)))[:, :rows, :columns]
    assert (tables.sum(0) == 1).all()
    assert np.ptp(tables.sum((1, 2))) <= 1


def test_padding_does_not_change_the_split():
    key = jax.random.key(3)
    sparse = np.asarray(partition(key, blank(30, 22)))[:, :30, :22]
    np.testing.assert_array_equal(sparse, partition(key, jnp.ones((30, 22))))


def test_a_fold_looks_like_independent_draws():
    held_out = np.asarray(partition(jax.random.key(0), blank(128, 128)))[0].astype(float)
    assert np.linalg.norm(held_out - 0.1, 2) < 1.1 * 2 * 0.3 * np.sqrt(128)
    for counts in (held_out.sum(0), held_out.sum(1)):
        assert 0.001 < stats.chi2.sf(np.square(counts - 12.8).sum() / (12.8 * 0.9), 127) < 0.999


def test_independent_splits_hold_out_their_share_independently():
    tables = np.asarray(independent_splits(jax.random.key(0), blank(100, 120), 3, 0.7))
    tables = tables[:, :100, :120]
    np.testing.assert_allclose(tables.mean((1, 2)), 0.3)
    assert (tables[0] & tables[1]).mean() == pytest.approx(0.09, abs=0.01)


@pytest.mark.parametrize("classes", [7, 1024])
def test_a_part_holds_its_values_and_its_observed_pairs(random_table, stored, padded, classes):
    table = random_table(0, weighted=True)
    matrix = stored(table)
    held_out = partition(jax.random.key(1), matrix, 3, classes)[0]
    mask = np.asarray(held_out)[np.ix_(np.arange(30) % classes, np.arange(22) % classes)]

    @jax.jit
    def unfold(matrix, identity):
        part = take(matrix, held_out)
        return product(part.values, identity), pair_product(part, identity)

    values, pairs = unfold(matrix, padded(np.eye(22), matrix.shape[1]))
    np.testing.assert_allclose(values[:30], np.nan_to_num(table) * mask, rtol=1e-6)
    np.testing.assert_array_equal(pairs[:30], mask & ~np.isnan(table))
