import jax
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.special import gammaln

import bcvjax as bcv
from bcvjax.methods.degrees import log_normaliser, next_shape
from bcvjax.metrics import adjusted_rand_index
from bcvjax.options import Options
from bcvjax.search.chain import Chain
from bcvjax.search.degrees import has_separate_modes
from bcvjax.search.parallel import Workers
from bcvjax.selection import _Job

COUNTS = np.array([[3, 1, 1, 2], [1, 3, 1, 2], [1, 1, 3, 0.5]])


def overdispersed(planted, seed, rates):
    return planted(seed, rates, (60, 80), family="negative-binomial", overdispersion=0.3).network


@pytest.mark.parametrize("shape", [0.2, 3.0, 1e4])
def test_the_normaliser_matches_scipy(shape):
    degrees = np.array([0, 0.3, 1, 7, 300])
    expected = gammaln(shape + degrees) - gammaln(shape) - degrees * np.log(shape)
    found = log_normaliser(np.float32(shape), jax.numpy.asarray(degrees))
    np.testing.assert_allclose(found, expected, atol=0.01 if shape < 1 else 2e-4)


@pytest.mark.parametrize("truth", [0.5, 4, 30])
def test_the_shape_converges_to_the_maximum_likelihood(truth):
    degrees = stats.nbinom.rvs(truth, truth / (truth + 20), size=2000, random_state=0)
    shape, means = np.float32(5), np.full((2000, 1), 20, np.float32)
    for _ in range(15):
        shape = jax.jit(next_shape)(
            shape, np.float32(degrees), means / 20, means, np.log1p(means / shape)
        )
    best = optimize.minimize_scalar(
        lambda a: -stats.nbinom.logpmf(degrees, a, a / (a + 20)).sum(), bounds=(0.1, 100)
    )
    assert shape == pytest.approx(best.x, rel=0.02)


@pytest.mark.parametrize(
    ("activity", "expected"),
    [
        (lambda rng: rng.lognormal(0, 0.7, 500), False),
        (lambda rng: 1 + rng.pareto(2.5, 500), False),
        (lambda rng: rng.choice([1, 2.5], 500), True),
        (lambda rng: rng.choice([0.3, 3], 500) * rng.lognormal(0, 0.3, 500), True),
    ],
)
def test_separate_modes(activity, expected):
    rng = np.random.default_rng(0)
    assert (
        has_separate_modes(rng.poisson(12 * activity(rng)).astype(float), np.ones(500)) == expected
    )


@pytest.mark.parametrize(
    ("is_binary", "likelihood", "saturates"),
    [
        (True, "poisson", False),
        (True, "poisson", True),
        (True, "bernoulli", False),
        (False, "poisson", False),
    ],
)
@settings(max_examples=4)
@given(st.integers(0, 999))
def test_held_out_entries_do_not_reach_the_fit(planted, is_binary, likelihood, saturates, seed):
    table = (
        (planted(seed).network if is_binary else overdispersed(planted, seed, COUNTS))
        .to_scipy()
        .toarray()
    )

    def first_fold(values):
        with Workers() as workers:
            folds = _Job(bcv.Network(values), Options(seed=seed), workers).folds
        folds.split()
        chain = Chain(folds, 0, is_binary, likelihood, saturates)
        for step in [((3, 3), None), ((3, 5), (3, 3)), ((2, 5), (3, 5))]:
            chain.improve(*step)
        return chain, folds.fold(0)[1][: len(values), : values.shape[1]]

    first, held_out = first_fold(table)
    second, _ = first_fold(np.where(held_out, (table == 0) * (1 if is_binary else 1e8), table))
    for k, fit in first.fits.items():
        # Held-out edges keep their slots, at weight 0, and so change the order of sums.
        for side, other in zip(fit.state, second.fits[k].state, strict=True):
            np.testing.assert_allclose(side.activity, other.activity, atol=1e-4)
        np.testing.assert_allclose(fit.rates, second.fits[k].rates, rtol=1e-3)
        assert first.held_out(k).whole.sum() != second.held_out(k).whole.sum()


def test_unequal_degrees_are_not_groups(planted):
    draws = [
        planted(seed, 0.03 + 0.25 * np.eye(2), (110, 120), degree_sigma=0.5) for seed in range(5)
    ]
    results = [bcv.select(draw.network) for draw in draws]
    assert sum((result.k, result.likelihood) == ((2, 2), "poisson") for result in results) >= 4
    result, network = results[0], results[0].network
    assert 2 < result.rows.degree_shape < 10
    assert bcv.select(network, degree_correction=True).k == (2, 2)
    assert min(bcv.select(network, degree_correction=False).k) > 2


@pytest.mark.parametrize("sigma", [0, 0.7])
def test_no_structure(planted, sigma):
    result = bcv.select(planted(0, [[0.06]], (110, 120), degree_sigma=sigma).network)
    assert result.k == (1, 1)
    assert not result.has_structure


def test_groups_that_differ_only_in_degree(planted):
    assert bcv.select(planted(0, [[0.08], [0.2]], (120, 120)).network).k == (2, 1)


def test_dense_binary_tables_take_the_bernoulli_likelihood(planted):
    result = bcv.select(planted(0, 0.7 + 0.25 * np.eye(2), (60, 60)).network)
    assert (result.k, result.likelihood) == ((2, 2), "bernoulli")
    np.testing.assert_allclose(
        np.sort(result.block_matrix, None), [0.7, 0.7, 0.95, 0.95], atol=0.05
    )


def test_overdispersion_adds_no_groups(planted):
    assert bcv.select(overdispersed(planted, 0, [[20]])).k == (1, 1)


@pytest.mark.parametrize("rates", [[[1]], [[30, 1], [1, 10]]])
def test_heavy_tails_and_unequal_scales_add_no_groups(rates):
    rng, k = np.random.default_rng(0), len(rates)
    means = np.kron(rates, np.ones((60 // k, 80 // k))) * rng.lognormal(0, 0.7, (60, 1))
    assert bcv.select(means * rng.lognormal(0, 1.5, means.shape)).k == (k, k)


@pytest.mark.parametrize("giant", [99_999_999, 1e30])
def test_one_giant_weight_leaves_the_groups(planted, giant):
    network, rows, _ = planted(0, 1 + 4 * np.eye(3), (60, 60), family="poisson")
    table = network.to_scipy().toarray()
    table[3, 45] = giant
    assert adjusted_rand_index(bcv.select(table).row_labels, rows) > 0.9


def test_numpy_flags_act_as_pythons():
    assert Options(degree_correction=np.False_).degree_correction is False


def test_a_fit_that_cannot_fit_in_memory_is_refused():
    with pytest.raises(bcv.InputError, match="of memory"):
        bcv.fit(sp.eye_array(100_000), k=(50_000, 2))


def test_the_unit_of_the_weights_does_not_matter(planted):
    table = overdispersed(planted, 0, 12 * COUNTS).to_scipy()
    persons, thousands = bcv.select(table), bcv.select(table / 1000)
    assert persons.k == thousands.k == (3, 4)
    np.testing.assert_array_equal(persons.column_labels, thousands.column_labels)
    np.testing.assert_allclose(
        persons.predict(0, range(80)), 1000 * thousands.predict(0, range(80)), rtol=1e-4
    )
    assert persons.predict(*np.ix_(range(60), range(80))).sum() == pytest.approx(
        table.sum(), rel=0.01
    )


def test_the_search_grows_with_the_sum_of_the_ks(planted):
    result = bcv.select(planted(0, 0.01 + 0.9 * np.eye(9), (120, 120)).network)
    assert result.k == (9, 9)
    assert len(result.losses) <= 2 * (9 + 9)
