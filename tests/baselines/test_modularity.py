import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import bcvjax as bcv
from bcvjax.baselines import _projection, barber_modularity, bimodularity, projection
from bcvjax.metrics import adjusted_rand_index

tables = arrays(int, st.tuples(st.integers(1, 9), st.integers(1, 9)), elements=st.integers(0, 3))


def planted(k, shape, inside, outside):
    return bcv.simulate.sparse(bcv.simulate.BlockModel(outside + inside * np.eye(k), shape))


def newman(matrix, labels):
    shared = matrix @ matrix.T
    np.fill_diagonal(shared, 0)
    parts = [set(np.flatnonzero(labels == label)) for label in set(labels)]
    return nx.community.modularity(nx.from_numpy_array(shared), parts) if shared.any() else 0


def test_southern_women_have_barbers_four_modules():
    modules = bimodularity(bcv.datasets.southern_women())
    assert modules.k == (4, 4)
    assert modules.modularity == pytest.approx(0.34554, abs=1e-5)


@given(tables)
def test_the_reported_q_is_barbers_definition(table):
    assume(table.any())
    found = bimodularity(table, restarts=2)
    excess = table - np.outer(table.sum(1), table.sum(0)) / table.sum()
    expected = excess[found.row_labels[:, None] == found.column_labels].sum() / table.sum()
    assert found.modularity == pytest.approx(expected, abs=1e-12)
    assert barber_modularity(table, found.row_labels, found.column_labels) == pytest.approx(
        expected, abs=1e-12
    )


@pytest.mark.parametrize("limit", [0, 10**6])
@given(table=tables)
def test_the_projections_q_is_newmans_built_or_not(limit, table):
    assume(table.any())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_projection, "SMALL_PROJECTION", limit)
        patch.setattr(_projection, "ENTRIES_PER_EDGE", 0)
        found = projection(table)
    expected = newman(table, found.row_labels), newman(table.T, found.column_labels)
    assert found.modularity == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("method", [bimodularity, projection])
@pytest.mark.parametrize(
    ("k", "shape", "inside", "outside"), [(3, (90, 120), 0.5, 0.05), (40, (1600, 2000), 0.5, 0.001)]
)
def test_planted_modules_are_found(method, k, shape, inside, outside):
    network, rows, columns = planted(k, shape, inside, outside)
    found = method(network)
    assert found.k == (k, k)
    assert adjusted_rand_index(rows, found.row_labels) > 0.99
    assert adjusted_rand_index(columns, found.column_labels) > 0.99


def test_a_projection_of_billions_of_entries_is_never_built():
    network, _, columns = planted(2, (40, 60_000), 0.5, 0.02)
    assert adjusted_rand_index(columns, projection(network).column_labels) > 0.99


def test_a_node_with_no_edge():
    matrix = sp.block_diag([np.ones((4, 4)), np.ones((3, 3)), np.zeros((1, 0))])
    assert bimodularity(matrix).row_labels.tolist() == [0, 0, 0, 0, 1, 1, 1, 0]
    assert projection(matrix).row_labels.tolist() == [0, 0, 0, 0, 1, 1, 1, 2]


@pytest.mark.parametrize("method", [bimodularity, projection])
def test_the_order_of_named_nodes_does_not_matter(method):
    network = planted(2, (50, 60), 0.02, 0.15).network
    flipped = bcv.Network(network.matrix[::-1], network.row_names[::-1], network.column_names)
    np.testing.assert_array_equal(method(network).row_labels, method(flipped).row_labels[::-1])


def test_labels_of_the_wrong_length_are_refused():
    with pytest.raises(bcv.InputError, match="one for each row"):
        barber_modularity(np.eye(3), [0, 1], [0, 1, 2])
