import networkx as nx
import numpy as np
import pandas as pd
import prince
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from bcvjax import Network, spectra
from bcvjax.errors import InputError
from bcvjax.spectra import _decompose

seeds = st.integers(0, 2**31)
SIZES = [30, 40, 50]
PLANTED = np.repeat([2, 1, 0], SIZES)


@pytest.fixture(params=["direct", "iterative"])
def solver(request, monkeypatch):
    if request.param == "iterative":
        monkeypatch.setattr(_decompose, "DIRECT_ENTRIES", 100)


@pytest.mark.parametrize(
    ("kind", "structural", "bulk"),
    [(1, [0.635, 0.503], 0.072), (2, [-0.383, -0.337], 0.048), (3, [-0.164, -0.146], 0.069)],
)
def test_three_types(kind, structural, bulk):
    graph = spectra.random_graph(spectra.PATTERNS[kind], spectra.group_sizes(1000))
    values = spectra.modularity_eigenvalues(graph, 3)
    np.testing.assert_allclose(values[:2], structural, atol=0.008)
    # The expected values are one draw's, and the top of the bulk moves by a few percent.
    assert abs(values[2]) == pytest.approx(bulk, rel=0.06)


@pytest.mark.parametrize(
    "pattern", [spectra.PATTERNS[3], [[0, 0.5, 0], [0.5, 0, 0.3], [0, 0.3, 0]]]
)
def test_modularity_spectrum(solver, pattern):
    """The second graph is bipartite, so its eigenvalues come in pairs of opposite sign."""
    graph = spectra.random_graph(pattern, SIZES) * 1e30
    shares = graph.toarray() / graph.sum()
    degrees = shares.sum(axis=1)
    matrix = (shares - np.outer(degrees, degrees)) / np.sqrt(np.outer(degrees, degrees))
    np.testing.assert_allclose(spectra.modularity_matrix(graph), matrix, atol=1e-12)
    found = spectra.modularity_spectrum(graph, 4)
    np.testing.assert_allclose(abs(found.eigenvalues), np.linalg.svd(matrix)[1][:4], atol=1e-5)
    vectors = found.representatives.to_numpy() * np.sqrt(degrees)[:, None]
    np.testing.assert_allclose(matrix @ vectors, vectors * found.eigenvalues, atol=1e-4)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(4), atol=1e-5)


def test_correspondence_agrees_with_prince(solver):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.poisson(rng.gamma(1, 1, (120, 5)) @ rng.gamma(0.3, 1, (5, 110)) + 0.2))
    expected = prince.CA(n_components=4, engine="scipy").fit(table)
    found = spectra.correspondence(sp.csr_array(table), 4)
    np.testing.assert_allclose(found.singular_values**2, expected.eigenvalues_, rtol=1e-5)
    assert found.total_inertia == pytest.approx(expected.total_inertia_)
    rows, columns = expected.row_coordinates(table), expected.column_coordinates(table)
    signs = np.sign((rows * found.row_coordinates).sum())
    np.testing.assert_allclose(found.row_coordinates * signs, rows, atol=1e-3)
    np.testing.assert_allclose(found.column_coordinates * signs, columns, atol=1e-3)


def test_independent_table_has_no_structure(solver):
    table = np.outer(np.arange(1, 121), np.arange(1, 111))
    np.testing.assert_array_equal(spectra.correspondence(table, 4).singular_values, 0)


@pytest.mark.slow
def test_correspondence_does_not_densify():
    table = spectra.random_table(np.array([[9, 1], [1, 9]]) / 4e4, [10**5] * 2, [10**5] * 2)
    assert spectra.correspondence(table, 1).singular_values[0] == pytest.approx(0.81, abs=0.01)


def test_smaller_parts_and_zeros_are_set_aside():
    main = np.array([[3, 1, 0], [1, 2, 2], [0, 1, 4]])
    table = sp.block_diag([[[0]], [[6, 0]], main], format="csr")
    found = spectra.correspondence(Network(table, list("abcde"), list("uvwxyz")))
    np.testing.assert_allclose(found.singular_values, spectra.correspondence(main).singular_values)
    assert list(found.row_coordinates.index) == list("cde")
    aside = found.set_aside
    assert (list(aside.rows), list(aside.columns)) == (list("ab"), list("uvw"))
    assert (aside.parts, aside.zero_rows, aside.zero_columns) == (1, 1, 2)
    assert aside.weight_share == pytest.approx(0.3)
    assert list(spectra.spectral_clusters(table, 1).row_labels) == [-1, -1, 0, 0, 0]


def test_a_bare_spectrum_reports_what_it_left_out():
    graph = nx.disjoint_union(nx.path_graph(2), nx.cycle_graph(4))
    with pytest.warns(UserWarning, match="2 rows"):
        assert spectra.modularity_eigenvalues(graph, 1) == pytest.approx([-1])


def test_named_columns_may_come_in_any_order():
    table = pd.DataFrame(abs(spectra.wigner_noise(4)), list("abcd"), list("abcd"))
    shuffled = spectra.modularity_eigenvalues(table[list("dbac")], 3)
    np.testing.assert_allclose(shuffled, spectra.modularity_eigenvalues(table, 3))


@pytest.mark.parametrize("kind", [1, 2])
def test_clusters_of_a_graph(kind):
    graph = spectra.random_graph(spectra.PATTERNS[kind], SIZES)
    found = spectra.spectral_clusters(graph, 3, kind="undirected")
    assert list(found.row_labels) == list(found.column_labels) == list(PLANTED)
    points = spectra.modularity_spectrum(graph, 2).representatives.to_numpy()
    variance = spectra.k_variance(points, PLANTED, graph.sum(axis=1) / graph.sum())
    assert found.variances[0] == pytest.approx(float(variance), rel=1e-4)


def test_clusters_of_a_table_ignore_degrees():
    rng = np.random.default_rng(0)
    means = spectra.blow_up([[0.9, 0.5, 0.1], [0.1, 0.5, 0.9]], [70, 50], SIZES)
    table = rng.poisson(10 * means * np.outer(rng.uniform(1, 5, 120), rng.uniform(1, 5, 120)))
    found = spectra.spectral_clusters(table, (2, 3))
    assert found.k == (2, 3)
    assert list(found.row_labels) == [0] * 70 + [1] * 50
    assert list(found.column_labels) == list(PLANTED)


def test_out_groups_differ_from_in_groups():
    order = np.random.default_rng(0).permutation(120)
    graph = spectra.random_table(spectra.PATTERNS[1], SIZES, SIZES).toarray()[:, order]
    np.fill_diagonal(graph, np.nan)
    found = spectra.spectral_clusters(graph, 3, kind="directed")
    assert adjusted_rand_score(found.row_labels, PLANTED) == 1
    assert adjusted_rand_score(found.column_labels, PLANTED[order]) == 1


@given(seeds, st.floats(-4, 4))
def test_two_cluster_bound(seed, affinity):
    same = np.equal.outer(np.arange(8) < 3, np.arange(8) < 3)
    weights = spectra.wigner_noise(8, seed=seed) ** 2 * np.exp(affinity * same)
    bound = spectra.two_cluster_bound(weights)
    assert bound.holds
    points = spectra.modularity_spectrum(weights, 1).representatives[0].to_numpy()
    volumes = weights.sum(axis=1) / weights.sum()
    subsets = np.arange(1, 128)[:, None] >> np.arange(8) & 1
    explained = sum(
        (side @ (volumes * points)) ** 2 / (side @ volumes) for side in (subsets, 1 - subsets)
    )
    assert bound.left == pytest.approx(1 - explained.max(), abs=1e-9)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: spectra.correspondence([[1, -2], [3, 4]], 1), "negative"),
        (lambda: spectra.correspondence([[1, np.nan], [3, 4]], 1), "unobserved"),
        (lambda: spectra.correspondence([[1, 2], [3, 4]], 2), "from 1 to 1"),
        (lambda: spectra.correspondence(np.eye(3), 1), "one row or column"),
        (lambda: spectra.modularity_eigenvalues([[1, 2], [3, 4]], 1), "not symmetric"),
        (lambda: spectra.modularity_eigenvalues(np.ones((2, 3)), 1), "not symmetric"),
        (lambda: spectra.spectral_clusters(np.ones((2, 3)), 1, kind="directed"), "square"),
        (lambda: spectra.spectral_clusters(np.ones((3, 3)), 1, kind="directed"), "3 loops"),
        (
            lambda: spectra.spectral_clusters(np.ones((3, 3)), (1, 2), kind="undirected"),
            "one number",
        ),
        (lambda: spectra.spectral_clusters(np.ones((3, 3)), 1, kind="graph"), "kind="),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
