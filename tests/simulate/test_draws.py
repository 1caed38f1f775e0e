import jax
import numpy as np
import pytest
from scipy import stats

from bcvjax import InputError, simulate
from bcvjax.simulate import BlockModel

RATES = np.array([[0.5, 0.1, 0.0], [0.2, 0.05, 1.0]])


def sparse(model):
    network, rows, columns = simulate.sparse(model, 1)
    return np.where(network.missing.toarray(), np.nan, network.matrix.toarray()), rows, columns


def dense(model):
    return map(np.asarray, jax.jit(lambda key: simulate.dense(key, model))(jax.random.key(1)))


@pytest.mark.parametrize("draw", [sparse, pytest.param(dense, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("family", "scale", "law"),
    [
        ("bernoulli", 1, stats.bernoulli),
        ("poisson", 4, stats.poisson),
        ("negative-binomial", 4, lambda mean: stats.nbinom(2, 1 / (1 + mean / 2))),
    ],
)
def test_each_block_follows_its_law(draw, family, scale, law):
    model = BlockModel(scale * RATES, (200, 240), [1, 3], family=family, missing=0.2)
    values, rows, columns = draw(model)
    assert np.isnan(values).mean() == pytest.approx(0.2, abs=0.01)
    assert rows.mean() == pytest.approx(0.75, abs=0.1)
    for (a, b), mean in np.ndenumerate(model.block_matrix):
        block = values[np.ix_(rows == a, columns == b)]
        block, counts = block[~np.isnan(block)], np.arange(12)
        found = (block[:, None] <= counts).mean(0)
        assert np.abs(found - law(mean).cdf(counts)).max() < 2 / np.sqrt(block.size)


@pytest.mark.parametrize("draw", [sparse, dense])
def test_unequal_degrees_are_log_normal_and_keep_the_mean(draw):
    values, _, _ = draw(BlockModel([[0.05]], (1500, 1500), degree_sigma=0.5))
    assert values.mean() == pytest.approx(0.05, rel=0.06)
    for axis in (0, 1):
        degrees = values.sum(axis)
        excess = (degrees.var() - degrees.mean()) / degrees.mean() ** 2
        assert excess == pytest.approx(np.expm1(0.5**2), rel=0.2)


def test_dense_draws_vmap_over_keys():
    model, keys = BlockModel(RATES, (8, 9)), jax.random.split(jax.random.key(0), 3)
    draws = jax.jit(jax.vmap(lambda key: simulate.dense(key, model).adjacency))
    many = np.asarray(draws(keys))
    np.testing.assert_array_equal(many[::-1], draws(keys[::-1]))
    assert not np.array_equal(many[0], many[1])


def test_a_sparse_draw_needs_nothing_of_the_size_of_the_matrix():
    model = BlockModel([[2e-7, 0], [0, 2e-7]], (500_000, 500_000))
    network, rows, columns = simulate.sparse(model)
    assert network.n_edges == pytest.approx(model.expected_edges, rel=0.03)
    i, j = network.matrix.nonzero()
    np.testing.assert_array_equal(rows[i], columns[j])


def test_a_seed_fixes_the_draw():
    first, again, other = (simulate.sparse(BlockModel(RATES, (30, 40)), s) for s in (5, 5, 6))
    assert (first.network.matrix != again.network.matrix).nnz == 0
    assert (first.network.matrix != other.network.matrix).nnz > 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"block_matrix": [[1.5]]}, "no probability"),
        ({"block_matrix": [[0.1], [0.1, 0.2]]}, "2-D table"),
        ({"block_matrix": [[-1]]}, "non-negative"),
        ({"shape": 5}, "two positive whole"),
        ({"shape": (5, np.inf)}, "two positive whole"),
        ({"row_proportions": [1]}, "2 positive numbers"),
        ({"family": "normal"}, "Unknown family"),
        ({"missing": 1}, "missing < 1"),
        ({"degree_sigma": np.inf}, "degree_sigma"),
    ],
)
def test_a_bad_model_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        BlockModel(**{"block_matrix": RATES, "shape": (5, 5)} | change)


def test_a_draw_that_cannot_fit_is_refused_at_once():
    model = BlockModel(RATES, (10**7, 10**7))
    with pytest.raises(InputError, match="limit"):
        simulate.sparse(model)
    with pytest.raises(InputError, match="memory"):
        simulate.dense(jax.random.key(0), model)
