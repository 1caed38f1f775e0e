import numpy as np
import pandas as pd
import polars as pl
import pytest

from bcvjax.errors import InputError
from bcvjax.inputs import as_network
from bcvjax.readers import read

PAIRS = [("Lee, A.", 1), ("bob", 2), ("bob", 1)]
NAMES = ["bob", "cy", "Lee, A."]


@pytest.mark.parametrize(
    "rows",
    [
        NAMES,
        np.array(NAMES),
        pd.Series(NAMES),
        pl.Series(NAMES),
        pd.DataFrame({"age": [3, 4, 5]}, index=NAMES),
        "bob\ncy\nLee, A.\n",
        'name\nbob\ncy\n"Lee, A."\n',
        "party;name\nred;bob\nred;cy\nblue;Lee, A.\n",
    ],
)
def test_rows_add_nodes_and_set_their_order(write, edges, rows):
    network = as_network(PAIRS, rows=write(rows) if isinstance(rows, str) else rows)
    assert list(network.row_names) == NAMES
    assert edges(network) == dict.fromkeys(PAIRS, 1)


@pytest.mark.parametrize(
    "missing",
    [
        [("Lee, A.", 2)] * 2,
        {("Lee, A.", "2")},
        np.array([["Lee, A.", "2"]]),
        pd.DataFrame({"column": [2], "row": ["Lee, A."]}),
        pl.DataFrame({"who": ["Lee, A."], "what": [2]}),
        'who,what\n"Lee, A.",2\n',
        "Lee, A.\t2\n",
    ],
)
def test_missing_pairs(write, edges, missing):
    network = as_network(PAIRS, missing=write(missing) if isinstance(missing, str) else missing)
    assert edges(network) == dict.fromkeys(PAIRS, 1) | {("Lee, A.", 2): None}


def test_missing_hides_an_edge_and_says_so(edges):
    network = as_network(np.array([[1, 2], [0, 3]]), missing=np.array([[0, 1]]))
    assert edges(network) == {(0, 0): 1, (0, 1): None, (1, 1): 3}
    assert "hides 1 edge" in network.notes[-1]
    assert as_network(np.eye(2), missing=[]).n_missing == 0


def test_missing_adds_a_node_that_an_edge_list_cannot_show():
    network = as_network(PAIRS, missing=[("cy", 1), ("Lee, A.", 2)])
    assert (network.shape, network.n_missing) == ((3, 2), 2)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (PAIRS, {"rows": ["bob"]}, 'lacks "Lee, A."'),
        (PAIRS, {"rows": [*NAMES, "bob"]}, 'repeats "bob"'),
        (PAIRS, {"rows": 3}, "list of names"),
        (PAIRS, {"missing": [(1, "bob")]}, "a row name, then a column name"),
        (PAIRS, {"missing": ("bob", 1)}, "takes pairs"),
        (PAIRS, {"same_nodes": True}, "on both sides"),
        (np.eye(2), {"missing": [(0, 0), (0, 2)]}, 'column "2"'),
        (np.eye(2), {"missing": np.eye(2, dtype=bool)}, "argwhere"),
        (np.ones((2, 3)), {"same_nodes": True}, "square"),
    ],
)
def test_bad_lists_are_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        as_network(data, **options)


def test_flows_have_the_same_nodes_and_no_diagonal(edges):
    network = as_network([("a", "b", 5), ("b", "c", 2), ("a", "a", 9)], same_nodes=True)
    assert list(network.row_names) == list(network.column_names) == ["a", "b", "c"]
    assert edges(network) == {("a", "b"): 5, ("b", "c"): 2} | {(x, x): None for x in "abc"}


def test_migration(shared):
    folder = shared / "data" / "migration"
    network = read(folder / "edges.csv", rows=folder / "rows.csv", same_nodes=True)
    assert (network.shape, network.n_edges, network.n_missing) == ((196, 196), 11_893, 196)
    listed = read(folder / "edges.csv", rows=folder / "rows.csv", columns=folder / "columns.csv")
    assert listed.shape == (196, 196)


@pytest.mark.parametrize("lists", [("missing",), ("rows", "columns", "missing")])
def test_house_votes(shared, lists):
    folder = shared / "data" / "house_votes84"
    network = read(folder / "edges.csv", **{name: folder / f"{name}.csv" for name in lists})
    assert (network.shape, network.n_edges, network.n_missing) == ((435, 16), 3421, 392)
