import jax.numpy as jnp
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from jax.experimental.sparse import BCOO

from bcvjax.errors import InputError
from bcvjax.inputs import as_network

MATRIX = np.array([[2, 0, 1], [0, 3, 0]])
TABLE = pd.DataFrame(MATRIX, index=["ann", "bob"], columns=list("xyz"))
EDGES = pd.DataFrame({"who": ["ann", "ann", "bob"], "what": list("xzy"), "times": [2, 1, 3]})


def as_table(network):
    table = pd.DataFrame(network.matrix.toarray(), network.row_names, network.column_names)
    return table.to_dict("index")


def graph(kind=nx.Graph, **attributes):
    graph = kind()
    graph.add_weighted_edges_from(EDGES.itertuples(index=False))
    for name, (row, column) in attributes.items():
        nx.set_node_attributes(graph, {n: column if n in "xyz" else row for n in graph}, name)
    return graph


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        np.ndarray.tolist,
        jnp.asarray,
        lambda m: m.astype(jnp.bfloat16),
        lambda m: m.astype(np.float16),
        lambda m: m.astype(object),
        lambda m: BCOO(
            (np.array([2, 1, 3, 8]), np.array([[0, 0], [0, 2], [1, 1], [2, 3]])), shape=(2, 3)
        ),
        lambda m: sp.csr_matrix(m).todense(),
        sp.csr_matrix,
        *(
            getattr(sp, f"{form}_array")
            for form in ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")
        ),
    ],
)
def test_arrays(convert):
    network = as_network(convert(MATRIX))
    assert network.matrix.toarray().tolist() == MATRIX.tolist()
    assert list(network.column_names) == [0, 1, 2]


@pytest.mark.parametrize(
    "data",
    [
        TABLE,
        TABLE.astype("Int64"),
        TABLE.astype(str),
        TABLE.astype(pd.SparseDtype(int, 0)),
        TABLE.reset_index(),
        TABLE.rename_axis("who").assign(team=["red", "red"]),
        TABLE.stack(),
        EDGES,
        EDGES.astype({"who": "category"}),
        EDGES.set_axis([7, 3, 9]),
        EDGES.set_index("who"),
        EDGES.set_axis([0, 1, 2], axis=1),
        EDGES.assign(day=pd.Timestamp("2020-01-01")),
        EDGES.groupby(["who", "what"])["times"].sum(),
        pd.crosstab(
            EDGES["who"], EDGES["what"], EDGES["times"], aggfunc="sum", margins=True
        ).fillna(0),
        pl.DataFrame(EDGES.to_dict("list")),
        pl.LazyFrame(EDGES.to_dict("list")),
        pl.DataFrame(TABLE.reset_index().to_dict("list")),
        list(EDGES.itertuples(index=False)),
        graph(bipartite=(0, 1)),
        graph(type=(False, True)),
        graph(nx.MultiGraph, bipartite=("person", "thing")),
        graph(nx.DiGraph),
    ],
)
def test_names_survive(data):
    assert as_table(as_network(data)) == TABLE.to_dict("index")


def test_integer_names_are_names_on_each_side():
    expected = {900: {900: 1, 5: 1}, 5: {900: 1, 5: 0}}
    pairs = [(900, 900), (900, 5), (5, 900)]
    assert as_table(as_network(pd.DataFrame(pairs, columns=["user", "item"]))) == expected
    assert as_table(as_network(np.array(pairs), layout="edges")) == expected
    assert as_table(as_network(pd.DataFrame.from_dict(expected, orient="index"))) == expected


@pytest.mark.parametrize("width", [2, 3, 4, 8])
def test_an_unnamed_frame_of_numbers(width):
    binary = np.random.default_rng(0).random((30, width)) < 0.5
    for matrix in (binary, binary.astype(int), binary * 1.5):
        assert np.array_equal(as_network(pd.DataFrame(matrix)).matrix.toarray(), matrix)
    counts = np.random.default_rng(0).poisson(5, (30, width))
    if width == 2:
        assert "Read as an edge list" in as_network(pd.DataFrame(counts)).notes[0]
    elif width <= 4:
        with pytest.raises(InputError, match="layout="):
            as_network(pd.DataFrame(counts))
    assert as_network(pd.DataFrame(counts), layout="table").weight_sum == counts.sum()


def test_levels_of_an_index_become_tuples():
    nested = pd.concat({"g": pd.concat({"h": TABLE}, axis=1)})
    network = as_network(nested)
    assert (network.row_names[1], network.column_names[2]) == (("g", "bob"), ("h", "z"))


def test_nan_in_a_frame_is_unobserved():
    holed = TABLE.astype("Int64").mask(TABLE == 1)
    assert as_network(holed).n_missing == 1
    assert as_network(pl.DataFrame({"a": [1, None], "b": [0, 1], "c": [0.5, 1]})).n_missing == 1
    assert as_network(EDGES.assign(times=[2, None, 3])).n_missing == 1


def test_a_pivot_of_ones_and_nan_is_asked_about():
    pivot = EDGES.assign(times=1).pivot(index="who", columns="what", values="times")
    with pytest.raises(InputError, match="blank="):
        as_network(pivot)
    assert as_network(pivot, blank="zero").n_missing == 0


def test_options_leave_the_input_as_it_was():
    network = as_network(TABLE)
    assert as_network(network) is network
    changed = as_network(network, binary=True, missing=[("bob", "x")])
    assert (changed.weight_sum, changed.n_missing) == (3, 1)
    assert (network.weight_sum, network.n_missing) == (6, 0)
    weights = EDGES.astype({"times": float})
    as_network(weights, binary=True)
    assert weights["times"].sum() == 6


def test_graph_options():
    assert as_network(graph(team=("p", "q")), side="team", weight="none").weight_sum == 3
    assert as_network(nx.path_graph(5)).shape == (3, 2)
    flows = as_network(nx.cycle_graph(3, nx.DiGraph), same_nodes=True)
    assert (flows.shape, flows.n_edges, flows.n_missing) == ((3, 3), 3, 3)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (nx.cycle_graph(3), {}, "not bipartite"),
        (graph(), {}, "several parts"),
        (nx.compose(graph(bipartite=(0, 1)), nx.Graph([("x", "y")])), {}, "one side"),
        (nx.compose(graph(bipartite=(0, 1)), nx.Graph([("x", "w")])), {}, '"w" lack it'),
        (graph(nx.DiGraph), {"weight": "count"}, 'Edges have: "weight"'),
        (nx.Graph(), {}, "no edges"),
        (pd.DataFrame(), {}, "no data"),
        (EDGES.iloc[:0], {}, "no data"),
        (EDGES.assign(who=["ann", None, "bob"]), {}, 'row "1", column "who": the name is empty'),
        (EDGES.assign(what=[["x"], ["y"], ["z"]]), {}, "explode"),
        (TABLE - 1, {}, 'row "ann", column "y": -1 is negative'),
        (TABLE * 1j, {}, "number"),
        (-MATRIX, {"binary": True}, "negative"),
        (MATRIX, {"sheet": 1}, "does not apply to an array"),
        (MATRIX.T, {"layout": "edges", "side": "a"}, "does not apply"),
        ([("a", "x"), ("b", "y", 1)], {}, "the same for each"),
        (None, {}, "2-D"),
        ({"a": 1}, {}, "2-D"),
    ],
)
def test_bad_input_is_refused_with_the_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        as_network(data, **options)
