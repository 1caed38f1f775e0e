import jax
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from bcvjax import spectra

seeds = st.integers(0, 2**31)
ROWS, COLUMNS = [10, 12, 14], [9, 9, 9, 9]
RECTANGULAR = np.array([[0.9, 0.1, 0.1, 0.6], [0.1, 0.9, 0.1, 0.6], [0.1, 0.1, 0.9, 0.3]])


def noisy_blow_up(seed, bound, symmetric):
    pattern = spectra.PATTERNS[1 + seed % 3] if symmetric else RECTANGULAR
    columns = None if symmetric else COLUMNS
    noise = spectra.wigner_noise(36, None if symmetric else 36, bound=bound, seed=seed)
    return spectra.blow_up(pattern, ROWS, columns) + noise, (pattern, ROWS, columns), noise


@given(seeds, st.floats(0.01, 10))
def test_align(seed, spread):
    rng = np.random.default_rng(seed)
    basis = np.linalg.qr(rng.normal(size=(36, 4)))[0]
    vectors = np.linalg.qr(basis @ rng.normal(size=(4, 3)) + spread * rng.normal(size=(36, 3)))[0]
    aligned = np.asarray(spectra.align(vectors, basis))
    distance = spectra.subspace_distance(vectors, basis)
    np.testing.assert_allclose(aligned.T @ aligned, np.eye(3), atol=1e-5)
    np.testing.assert_allclose(basis @ basis.T @ aligned, aligned, atol=1e-5)
    assert distance == pytest.approx(3 - np.square(basis.T @ vectors).sum(), abs=1e-5)
    assert distance - 1e-5 <= np.square(vectors - aligned).sum() <= 2 * distance + 1e-5


def test_k_variance():
    points, labels = np.array([[0.0], [2], [10], [14]]), np.array([7, 7, -1, -1])
    weights = np.array([[1.0, 1, 1, 1], [1, 1, 3, 1]])
    variances = jax.vmap(lambda w: spectra.k_variance(points, labels, w))(weights)
    np.testing.assert_allclose(variances, [2 + 8, 2 + 12])


@given(seeds, st.floats(0.001, 1), st.booleans())
def test_perturbation(seed, bound, symmetric):
    matrix, model, noise = noisy_blow_up(seed, bound, symmetric)
    found = spectra.perturbation(matrix, *model)
    assert found.noise_norm == pytest.approx(np.linalg.norm(noise, 2))
    assert all(inequality.holds for inequality in found[2:])
    # The step vectors contain F, and are F when there are as many groups as the rank.
    assert found.row_variance.left == pytest.approx(found.row_distance.left, abs=1e-5)
    assert found.column_variance.left <= found.column_distance.left + 1e-5


def test_perturbation_says_when_it_is_vacuous():
    for bound, vacuous in ((0.01, False), (3, True)):
        matrix, model, _ = noisy_blow_up(0, bound, True)
        assert {each.vacuous for each in spectra.perturbation(matrix, *model)[2:]} == {vacuous}


@given(seeds, st.floats(0.001, 2), st.booleans())
def test_skeleton(seed, bound, symmetric):
    matrix, _, _ = noisy_blow_up(seed, bound, symmetric)
    found = spectra.skeleton(matrix, 3 if symmetric else (3, 4), symmetric=symmetric)
    assert found.error.holds
    assert found.error.left == pytest.approx(np.linalg.norm(matrix - found.to_dense(), 2))
    values = [np.linalg.svd(each)[1][:3] for each in (matrix, found.to_dense())]
    np.testing.assert_allclose(*values, rtol=1e-4)


@pytest.mark.parametrize("symmetric", [True, False])
def test_skeleton_recovers_the_blow_up(symmetric):
    matrix, model, _ = noisy_blow_up(1, 0.1, symmetric)
    found = spectra.skeleton(sp.csr_array(matrix), model[0].shape, symmetric=symmetric)
    np.testing.assert_allclose(found.to_dense(), spectra.blow_up(*model), atol=0.03)


def test_bounds_hold_without_noise_in_any_unit():
    matrix = spectra.blow_up(spectra.PATTERNS[1], ROWS)
    assert spectra.skeleton(1e9 * np.ones((36, 36)), 3).error.holds
    assert all(each.holds for each in spectra.perturbation(matrix, spectra.PATTERNS[1], ROWS)[2:])
    assert not spectra.Bound("", "", 2e-9, 1e-9, scale=1e-9).holds


def test_structural_values():
    for pattern in spectra.PATTERNS.values():
        graph = spectra.random_graph(pattern, spectra.group_sizes(600))
        found = spectra.structural_values(graph, symmetric=True)
        assert found.count == 3
        assert abs(found.values[3]) < found.noise_edge < abs(found.values[2])
        assert found.gap > 0
        assert found.row_representatives.shape == (600, 3)
    table = spectra.random_table(RECTANGULAR / 3, [60] * 3, [90] * 4)
    assert spectra.structural_values(table).count == 3
    assert spectra.structural_values(spectra.blow_up(RECTANGULAR, ROWS, COLUMNS)).count == 3
    assert spectra.structural_values(np.zeros((5, 5))).count == 0


@pytest.mark.parametrize("shape", [(18, 14), (60, 60), (30, 400)])
def test_noise_is_not_counted_as_structure(shape):
    rng = np.random.default_rng(0)
    for _ in range(20):
        degrees = np.outer(*(rng.lognormal(0, 0.5, size) for size in shape))
        assert spectra.structural_values(rng.choice([-1, 1], shape)).count == 0
        assert spectra.structural_values(rng.random(shape) < 0.3).count <= 1
        assert spectra.structural_values(rng.poisson(degrees / 4)).count <= 1


@pytest.mark.slow
@pytest.mark.parametrize("symmetric", [True, False])
def test_rates(symmetric):
    """Each quantity has slope 1 against its rate, on logarithmic axes."""
    measured, rates = [], []
    for m in (200, 400, 800):
        # Sides that grow at different speeds tell √(mn) and √(m + n) from powers of one side.
        n = m if symmetric else round(m**1.5 / 12)
        rows, columns = spectra.group_sizes(m), spectra.group_sizes(n, [1] * 4)
        model = (spectra.PATTERNS[1], rows) if symmetric else (RECTANGULAR, rows, columns)
        matrix = (spectra.random_graph if symmetric else spectra.random_table)(*model)
        found = spectra.perturbation(matrix, *model)
        third = spectra.structural_values(matrix, 3).values[-1]
        variance = found.row_variance.left + found.column_variance.left
        error = spectra.skeleton(matrix, model[0].shape, symmetric=symmetric).error.left
        measured.append([third, found.noise_norm, found.bulk.left, error, variance])
        rates.append([(m * n) ** 0.5, *[(m + n) ** 0.5] * 3, (m + n) / (m * n)])
    for values, rate in zip(np.log(measured).T, np.log(rates).T, strict=True):
        assert np.polyfit(rate, values, 1)[0] == pytest.approx(1, abs=0.12)
