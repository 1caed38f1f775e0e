import logging
from itertools import combinations

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from bcvjax import simulate, spectra, theory
from bcvjax.errors import InputError

PATTERN = simulate.setting("table2-3x6", r=0.2).block_matrix
MODEL = PATTERN, [50, 60, 90], [400] * 6


@st.composite
def models(draw):
    rows, columns = (draw(st.lists(st.integers(2, 20), min_size=2, max_size=5)) for _ in range(2))
    rng = np.random.default_rng(draw(st.integers(0, 2**31)))
    return rng.random((len(rows), len(columns))), rows, columns


@given(models())
def test_population_svd(model):
    svd = theory.population_svd(*model)
    mean = (svd.row_vectors * svd.values) @ svd.column_vectors.T
    np.testing.assert_allclose(mean, spectra.blow_up(*model), atol=1e-10)
    for vectors in (svd.row_vectors, svd.column_vectors):
        np.testing.assert_allclose(vectors.T @ vectors, np.eye(len(svd.values)), atol=1e-10)


@given(models())
def test_balance_and_incoherence(model):
    pattern, rows, columns = model
    found = theory.conditions(*model)
    assert found.balance == min(min(rows) / sum(rows), min(columns) / sum(columns))
    left, _, right = np.linalg.svd(np.sqrt(np.outer(rows, columns)) * pattern, full_matrices=False)
    vectors = left if len(rows) > len(columns) else right.T
    excess = vectors @ vectors.T - np.eye(len(vectors))
    pairs = combinations(range(len(vectors)), 2)
    worst = max(np.linalg.norm(excess[np.ix_(pair, pair)], 2) for pair in pairs)
    assert found.incoherence == pytest.approx(1 - worst, abs=1e-9)


@given(models())
def test_signal_and_separation(model):
    """The two inequalities on which Propositions A.2 and A.3 rest."""
    svd = theory.population_svd(*model)
    floor = svd.balance * np.sqrt(sum(model[1]) * sum(model[2])) * np.linalg.svd(model[0])[1][-1]
    assert svd.values[-1] >= floor - 1e-9
    for vectors, sizes, beta in zip(
        (svd.left, svd.right), model[1:], svd.incoherences, strict=True
    ):
        assert pdist(vectors / np.sqrt(sizes)[:, None]).min() >= np.sqrt(beta / sum(sizes))


def test_ratios():
    found = theory.conditions(*MODEL, train_share=0.8, penalty_factor=1e-4)
    beta, log_n = found.incoherence, np.log(2400)
    rates = 0.2**2, 0.2 / (0.8 * beta * 200), log_n / (200 * 2400 * 0.2)
    degrees = [0.8 * 2400 / log_n, 0.2 * 2400 / log_n, 200 * 0.2 * 0.8**2 * beta]
    assert found.penalty_rates == pytest.approx(rates)
    assert list(found.table["ratio"]) == pytest.approx([*degrees, *(1e-4 / np.array(rates))])


def test_default_penalty_is_equation_4_1():
    density = spectra.blow_up(*MODEL).mean()
    assert theory.conditions(*MODEL).penalty_factor == pytest.approx(0.01 * density**1.5 / 200**0.5)


def test_growth():
    pattern, rows, columns = map(np.array, MODEL)
    found = theory.conditions(*MODEL)
    grown = found.growth([1, 4], column_exponent=1.5, sparsity_exponent=0.5)
    direct = theory.conditions(pattern / 2, 4 * rows, 8 * columns)
    assert dict(grown.loc[4]) == pytest.approx({"n1": 800, "n2": 19200, **direct.ratios})
    trend = found.table["at twice the size"] / found.table["ratio"]
    assert list(trend[["penalty 1", "penalty 2"]]) == pytest.approx([2**-0.5, 2**0.5])


@pytest.mark.parametrize(("penalty", "weakest"), [(None, "penalty 2"), (1.0, "penalty 1")])
def test_the_report_gives_no_verdict(penalty, weakest):
    found = theory.conditions(*MODEL, penalty_factor=penalty)
    assert f"weakest condition is {weakest}" in found.summary()
    assert not any(word in repr(found).lower() for word in ("inside", "outside", "guarantee"))


def test_degenerate_models_say_so():
    proportional = theory.conditions([[0.2, 0.4, 0.1], [0.1, 0.2, 0.5]], [9, 9], [9, 9, 9])
    assert proportional.incoherence == 0
    assert "β is 0" in repr(proportional)
    assert proportional.penalty_rates[1] == np.inf
    assert "rank 1" in theory.conditions([[0.2, 0.2], [0.2, 0.2]], [9, 9], [9, 9]).summary()
    assert theory.conditions([[0.2]], [9], [9]).incoherence == 1


def test_slider_functions_compile_nothing(caplog):
    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        sizes, pattern = spectra.group_sizes(137), spectra.PATTERNS[1]
        repr(theory.conditions(pattern, sizes, 10**7 * sizes))
        graph = spectra.random_graph(pattern, sizes)
        spectra.structural_values(graph, symmetric=True)
        spectra.modularity_eigenvalues(graph, 20)
        spectra.blown_up_modularity(pattern, sizes)
    assert not caplog.records


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((PATTERN,), {}, "group sizes"),
        ((10 * PATTERN, *MODEL[1:]), {}, "probabilities"),
        ((PATTERN.T, *MODEL[1:]), {}, "one size for each"),
        (MODEL, {"train_share": 1}, "train_share"),
        (MODEL, {"penalty_factor": -1}, "penalty_factor"),
    ],
)
def test_bad_input(arguments, options, message):
    with pytest.raises(InputError, match=message):
        theory.conditions(*arguments, **options)
