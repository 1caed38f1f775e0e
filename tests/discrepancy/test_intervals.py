from itertools import product

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from bcvjax import Network, discrepancy, spectra
from bcvjax.discrepancy import _block, _partition
from bcvjax.errors import InputError

many = settings(max_examples=60)
seeds = st.integers(0, 2**31)


@st.composite
def labelled_tables(draw):
    """Tables with ties, zeros and very unequal weights, but no line of zeros."""
    rng = np.random.default_rng(draw(seeds))
    shape = draw(st.integers(2, 8)), draw(st.integers(2, 8))
    table = (rng.random(shape) < draw(st.floats(0.1, 1))) * rng.lognormal(
        0, draw(st.integers(0, 3)), shape
    )
    table[~table.any(axis=1), 0] = 1
    table[0, ~table.any(axis=0)] = 1
    return table, *(rng.integers(draw(st.integers(1, 2)), size=size) for size in shape)


def subsets(members):
    """Every non-empty subset of a mask, as indicator rows."""
    every = np.array(list(product([0, 1], repeat=len(members))))[1:]
    return every[~every[:, ~members].any(axis=1)]


def deviations(table, rows, columns, x, y, measure):
    """The definitions, written out for indicator rows x and y within one block."""
    if measure == "density":
        sums = x @ table @ y.T / np.outer(x.sum(axis=1), y.sum(axis=1))
        return abs(sums - table[rows][:, columns].mean())
    table = table / table.sum()
    out, into = table.sum(axis=1), table.sum(axis=0)
    whole, volumes = out[rows].sum() * into[columns].sum(), np.outer(x @ out, y @ into)
    gap = abs(x @ table @ y.T - table[rows][:, columns].sum() / whole * volumes)
    return gap / np.sqrt(volumes if measure == "multiway" else whole)


def brute_force(table, row_labels, column_labels, measure="multiway", share=0):
    worst = 0
    for a, b in product(set(row_labels), set(column_labels)):
        masks = row_labels == a, column_labels == b
        x, y = (subsets(m)[subsets(m).sum(axis=1) > share * m.sum()] for m in masks)
        worst = max(worst, deviations(table, *masks, x, y, measure).max())
    return worst


def check(function, measure, table, rows, columns, share=0, **options):
    truth = brute_force(table, rows, columns, measure, share)
    exact = function(table, rows, columns, **options)
    interval = function(sp.csr_array(table), rows, columns, exact_limit=0, **options)
    assert exact.exact
    assert exact.lower == pytest.approx(truth, abs=1e-12)
    assert interval.lower - 1e-12 <= truth <= interval.upper + 1e-12
    for found in (exact, interval):
        masks = rows == found.block[0], columns == found.block[1]
        chosen = found.row_subset, found.column_subset
        x, y = (np.isin(np.arange(len(m)), c)[None] for m, c in zip(masks, chosen, strict=True))
        for mask, subset in zip(masks, chosen, strict=True):
            assert mask[subset].all()
            assert len(subset) > share * mask.sum()
        attained = deviations(table, *masks, x * 1.0, y * 1.0, measure).item()
        assert attained == pytest.approx(found.lower, abs=1e-12)
    return exact


@many
@given(labelled_tables())
def test_multiway(case):
    check(discrepancy.multiway, "multiway", *case, keep_all_parts=True)


@many
@given(labelled_tables())
def test_volume_regularity(case):
    check(discrepancy.volume_regularity, "volume", *case, keep_all_parts=True)


@many
@given(labelled_tables(), st.sampled_from([0.125, 0.25, 0.5, 0.75]))
def test_epsilon_regularity(case, epsilon):
    table, rows, columns = case
    case = (table > 0) * 1.0, rows, columns
    found = check(discrepancy.epsilon_regularity, "density", *case, epsilon, epsilon=epsilon)
    assert found.regular is bool(found.lower < epsilon - 1e-9)


@given(labelled_tables(), st.sampled_from([(2, 4), (1, 0)]))
def test_bounds_for_large_blocks(case, tiling):
    """Tiles, and past them the Perron bound, on sparse blocks small enough to check."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_block, "_TILE", tiling[0])
        patch.setattr(_block, "_MOST_TILES", tiling[1])
        patch.setattr(_partition, "quickest_form", lambda entries: entries)
        check(discrepancy.multiway, "multiway", *case, keep_all_parts=True)
        check(discrepancy.volume_regularity, "volume", *case, keep_all_parts=True)
        check(discrepancy.epsilon_regularity, "density", *case, 0.25, epsilon=0.25)


@many
@given(arrays(int, st.tuples(st.integers(1, 7), st.integers(1, 7)), elements=st.integers(-9, 9)))
def test_cut_norm(matrix):
    x, y = (subsets(np.ones(size, bool)) for size in matrix.shape)
    truth = abs(x @ matrix @ y.T).max()
    exact, interval = discrepancy.cut_norm(matrix), discrepancy.cut_norm(matrix, exact_limit=0)
    assert exact.lower == exact.upper == truth
    assert interval.lower <= truth <= interval.upper + 1e-9
    assert abs(matrix[interval.row_subset][:, interval.column_subset].sum()) == interval.lower
    assert discrepancy.cut_norm_bound(matrix).holds


def test_cut_norm_of_a_signed_frame():
    assert discrepancy.cut_norm(pd.DataFrame([[1, -2], [3, -4]], columns=["a", "b"])).upper == 6


def test_the_search_is_nearly_always_right():
    tables = np.random.default_rng(0).poisson(2, (20, 10, 40)) + 0.1
    labels = np.zeros(10), np.zeros(40)
    shares = [
        discrepancy.multiway(table, *labels, exact_limit=0).lower
        / discrepancy.multiway(table, *labels).lower
        for table in tables
    ]
    assert np.median(shares) == pytest.approx(1)
    assert min(shares) > 0.95


def test_large_blocks_give_the_spectral_bound_and_are_not_called_exact():
    table = spectra.random_table([[0.05]], [400], [300])
    found = discrepancy.multiway(table, np.zeros(400), np.zeros(300))
    assert not found.exact
    assert "between" in repr(found)
    assert found.upper == pytest.approx(spectra.correspondence(table, 1).singular_values[0])
    assert found.lower > 0.4 * found.upper


@given(seeds)
def test_graphs(seed):
    rng = np.random.default_rng(seed)
    weights = rng.random((7, 7)) * (1 - np.eye(7))
    out, into = rng.integers(2, size=7), rng.integers(3, size=7)
    directed = discrepancy.multiway(weights, out, into, kind="directed")
    assert directed.lower == pytest.approx(brute_force(weights, out, into))
    undirected = discrepancy.multiway(weights + weights.T, into, kind="undirected")
    assert undirected.lower == pytest.approx(brute_force(weights + weights.T, into, into))


def test_a_random_graph_is_epsilon_regular():
    graph, labels = spectra.random_graph(spectra.PATTERNS[1], [150] * 3), np.arange(450) // 150

    def regularity(labels, epsilon):
        return discrepancy.epsilon_regularity(graph, labels, epsilon=epsilon, kind="undirected")

    assert len(regularity(labels, 0.3).blocks) == 3
    assert [regularity(labels, epsilon).regular for epsilon in (0.3, 0.22, 0.05)] == [
        True,
        None,
        False,
    ]
    assert regularity(np.arange(450) % 3, 0.3).regular is False


def proper_partitions(nodes, k):
    every = (np.array((0, *rest)) for rest in product(range(k), repeat=nodes - 1))
    return [labels for labels in every if len(set(labels)) == k]


@settings(max_examples=8)
@given(seeds, st.sampled_from([(1, 1), (1, 2), (2, 2), (2, 3), None]))
def test_minimum(seed, k):
    table = np.random.default_rng(seed).lognormal(size=(4, 4))
    if k:
        candidates = product(*(proper_partitions(4, count) for count in k))
        options = {"k": k}
    else:
        table, options = table + table.T, {"k": 2, "kind": "undirected"}
        candidates = [(labels, labels) for labels in proper_partitions(4, 2)]
    truth = min(brute_force(table, *labels) for labels in candidates)
    exact = discrepancy.minimum(table, **options)
    assert exact.exact
    assert exact.lower == pytest.approx(truth)
    interval = discrepancy.minimum(table, most_partitions=0, **options)
    assert 0 < interval.lower <= truth + 1e-12 <= interval.upper + 2e-12
    for found in (exact, interval):
        assert brute_force(table, found.row_labels, found.column_labels) == pytest.approx(
            found.upper
        )


def test_minimum_uses_every_group():
    found = discrepancy.minimum(np.ones((20, 20)), 3)
    assert set(found.row_labels) == set(found.column_labels) == {0, 1, 2}
    assert found.upper < 1e-6


def test_subsets_are_in_the_inputs_terms():
    table = sp.block_diag([[[5]], [[0]], [[1, 1, 1], [1, 1, 1], [1, 1, 9]]])
    network = Network(table, list("abcde"), list("vwxyz"))
    rows = pd.Series(["one"] * 3 + ["two"] * 2, list("edcba"))
    found = discrepancy.multiway(network, rows, dict.fromkeys("vwxyz", 0))
    assert (list(found.row_names), list(found.column_names)) == (["c", "d"], ["x", "y"])
    assert (list(found.row_subset), list(found.column_subset)) == ([2, 3], [2, 3])
    assert found.block == ("one", 0)
    assert found.lower == pytest.approx(abs(4 - 6 * 6 / 17) / 6)
    assert list(found.set_aside.rows) == ["a", "b"]
    assert "Set aside" in repr(found)


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        (([[1, -1], [1, 1]], [0, 0], [0, 0]), "table", "negative"),
        (([[1, 2], [1, 1]], [0, 0]), "undirected", "not symmetric"),
        (([[1, 2], [2, 1]], [0, 0], [0, 1]), "undirected", "one partition"),
        (([[1, 2], [1, 1]], [0, 0]), "table", "column_labels"),
        (([[1, 2], [1, 1]], [0], [0, 0]), "table", "one label for each"),
        (([[1, 2], [1, 1]], [0, np.nan], [0, 0]), "table", "missing"),
        ((np.ones((600, 600)), range(600), range(600)), "table", "past the limit"),
    ],
)
def test_bad_input(arguments, kind, message):
    with pytest.raises(InputError, match=message):
        discrepancy.multiway(*arguments, kind=kind)
