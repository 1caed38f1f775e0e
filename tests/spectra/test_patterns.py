import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bcvjax import spectra
from bcvjax.errors import InputError

seeds = st.integers(0, 2**31)
sizes = st.lists(st.integers(2, 9), min_size=1, max_size=4)


def random_pattern(seed, rows, columns=None):
    pattern = np.random.default_rng(seed).uniform(0.05, 0.95, (len(rows), len(columns or rows)))
    return pattern if columns else (pattern + pattern.T) / 2


def test_blow_up():
    expected = [[0.1, 0.2, 0.2], [0.1, 0.2, 0.2], [0.3, 0.4, 0.4]]
    assert spectra.blow_up([[0.1, 0.2], [0.3, 0.4]], [2, 1], [1, 2]).tolist() == expected
    assert spectra.group_sizes(1000).tolist() == [300, 330, 370]
    assert spectra.group_sizes(10, [1, 1, 1]).sum() == 10
    assert spectra.blow_up([[0.5]], [0.29 * 100]).shape == (29, 29)


@given(seeds, sizes, st.none() | sizes)
def test_blown_up_values(seed, rows, columns):
    pattern = random_pattern(seed, rows, columns)
    matrix = spectra.blow_up(pattern, rows, columns)
    values = np.linalg.svd(matrix)[1] if columns else np.linalg.eigvalsh(matrix)
    expected = sorted(values[abs(values) > 1e-9], key=abs, reverse=True)
    np.testing.assert_allclose(spectra.blown_up_values(pattern, rows, columns), expected)
    for bound in spectra.blown_up_bounds(pattern, rows, columns):
        assert 0 < bound.left <= bound.right + 1e-12


@given(seeds, sizes.filter(lambda sizes: len(sizes) > 1))
def test_blown_up_modularity(seed, groups):
    pattern = random_pattern(seed, groups)
    expected = spectra.modularity_eigenvalues(spectra.blow_up(pattern, groups), len(groups) - 1)
    np.testing.assert_allclose(spectra.blown_up_modularity(pattern, groups), expected, atol=1e-9)


def test_growth_conditions():
    growth = spectra.growth_conditions([[2, 8], [50, 50]], [[30, 70], [250, 750]])
    assert growth == pytest.approx((0.2, 0.25, 1, 2))
    assert spectra.growth_conditions([30, 33, 37]) == pytest.approx((0.3, 0.3, 1, 1))


@pytest.mark.parametrize("columns", [None, 700])
def test_wigner_noise(columns):
    limit = spectra.noise_limit(spectra.PATTERNS[1])
    noise = spectra.wigner_noise(300, columns, bound=limit)
    assert limit == pytest.approx(0.1)
    assert abs(noise).max() <= limit
    assert abs(noise.mean()) < 1e-3
    assert np.array_equal(noise, noise.T) == (columns is None)
    edge = spectra.noise_edge(limit / np.sqrt(3), 300, columns)
    assert np.linalg.norm(noise, 2) == pytest.approx(edge, rel=0.03)


def test_random_graph():
    graph = spectra.random_graph(spectra.PATTERNS[3], [100] * 3).toarray()
    assert np.array_equal(graph, graph.T)
    assert set(graph.ravel()) == {0, 1}
    assert graph.diagonal().any()
    means = graph.reshape(3, 100, 3, 100).mean(axis=(1, 3))
    np.testing.assert_allclose(means, spectra.PATTERNS[3], atol=0.02)


def test_random_table():
    pattern = [[0.5, 0, 1], [0.1, 0.9, 0.3]]
    table = spectra.random_table(pattern, [100] * 2, [80] * 3).toarray()
    np.testing.assert_allclose(table.reshape(2, 100, 3, 80).mean(axis=(1, 3)), pattern, atol=0.02)
    assert spectra.random_table([[0.5]], [1], [1], seed=1).shape == (1, 1)
    assert spectra.random_table([[1e-9]], [10**6], [10**6]).nnz == pytest.approx(1000, rel=0.15)


@given(st.integers(1, 300), st.floats(0.01, 0.99), st.floats(0.01, 4))
def test_chernoff_bound(trials, chance, spread):
    variance, counts = trials * chance * (1 - chance), np.arange(trials + 1)
    deviation = spread * variance**0.5
    tails = stats.binom.pmf(counts, trials, chance)[abs(counts - trials * chance) > deviation]
    assert tails.sum() <= spectra.chernoff_bound(deviation, variance) + 1e-12


def test_chernoff_bound_needs_both_tails():
    # One fair coin always strays by ½, which the printed one-tailed value denies.
    assert spectra.chernoff_bound(0.49, 0.25) == 1
    assert spectra.chernoff_bound(30, 25) == pytest.approx(2 * np.exp(-900 / 70))


@given(seeds, st.integers(2, 20))
def test_protrusion_bound(seed, n):
    weights = abs(spectra.wigner_noise(n, seed=seed))
    bound = spectra.protrusion_bound(weights)
    assert bound.holds
    assert bound.right == pytest.approx(np.linalg.eigvalsh(weights)[-1])


def test_protrusion_probability():
    def chance(n):
        mean = n**0.8
        return spectra.protrusion_probability([mean] * n, [mean] * n, n**0.6)

    assert chance(10) == 0 < chance(100) < chance(300) <= chance(3000) == 1
    assert 1 - chance(100) >= 100 * stats.binom.cdf(100**0.6, 100, 100**-0.2)
    assert spectra.protrusion_probability([1, 50], [1, 1], 2) == 0


def test_sparsify():
    groups = spectra.group_sizes(400)
    matrix = spectra.blow_up(spectra.PATTERNS[2], groups)
    thinned = spectra.sparsify(matrix, 0.3, symmetric=True)
    assert thinned.nnz / matrix.size == pytest.approx(0.3, abs=0.01)
    found = spectra.structural_values(thinned, symmetric=True)
    assert found.count == 3
    expected = spectra.blown_up_values(spectra.PATTERNS[2], groups)
    np.testing.assert_allclose(found.values[:3], expected, rtol=0.08)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: spectra.blow_up([[0.1, 0.2], [0.3, 0.4]], [2, 2]), "not symmetric"),
        (lambda: spectra.blow_up([[1.5]], [2]), "probabilities"),
        (lambda: spectra.blow_up([[0.5]], [2, 3]), "one size for each"),
        (lambda: spectra.blow_up([[0.5]], [2.5]), "whole numbers"),
        (lambda: spectra.blow_up([[0.5]], [10**6]), "limit"),
        (lambda: spectra.blow_up([[np.nan]], [2]), "NaN"),
        (lambda: spectra.blow_up([["a"]], [2]), "real numbers"),
        (lambda: spectra.group_sizes(2), "at least 1"),
        (lambda: spectra.sparsify(np.eye(3), 0), "keep"),
        (lambda: spectra.wigner_noise(3, bound=-1), "bound"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
