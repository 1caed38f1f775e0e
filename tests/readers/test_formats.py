import gzip
import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

from bcvjax.errors import InputError
from bcvjax.readers import read

MATRIX = np.array([[2, 0, 1], [0, 3, 0]])
VERTICES = '*Vertices 5 2\n1 "Ann Lee" 0.1 0.2\n2 bob\n3 "x"\n4 "y"\n5 "z"\n'
LABELS = 'row labels:\n"Ann Lee", bob\ncolumn labels:\nx y z\n'
MARKET = "%%MatrixMarket matrix coordinate real general\n"


def saved(save, *arguments, **keywords):
    save(buffer := io.BytesIO(), *arguments, **keywords)
    return buffer.getvalue()


def graph_file(write):
    graph = nx.Graph()
    graph.add_nodes_from(["x", "y", "z"], type=1)
    graph.add_nodes_from(["Ann Lee", "bob"], type=0)
    graph.add_weighted_edges_from([("x", "Ann Lee", 2), ("Ann Lee", "z", 1), ("bob", "y", 3)])
    return saved(lambda buffer: write(graph, buffer))


NAMED = {
    "pajek edges": VERTICES + "*Arcs\n3 1 2\n*Edges\n1 5 c Blue\n2 4 3 w 2\n",
    "pajek lists": "*net demo\n" + VERTICES + "*Edgeslist\n1 3 3 5\n2 4 4 4\n",
    "pajek matrix": "% note\n" + VERTICES + "*matrix\n2 0 1\n0 3 0\n",
    "pajek project": f"*Network a\n{VERTICES}*Matrix\n2 0 1\n0 3 0\n*Partition p\n*Vertices 5\n1\n",
    "dl matrix": f"dl nr=2, nc=3\n{LABELS}data:\n2 0\n1 0 3 0\n",
    "dl embedded": 'DL NR 2 NC 3 LABELS EMBEDDED DATA:\nx y z\n"Ann Lee" 2 0 1\nbob 0 3 0\n',
    "dl edges": f"dl nr=2 nc=3 format=edgelist2\n{LABELS}data:\n1 1 2\n1 3\n2 2 3\n",
    "dl nodes": "dl nr=2 nc=3 format=nodelist2\ncolumn labels:\nx,y,z\nlabels embedded:\n"
    'data:\n"Ann Lee" x x z\nbob y y Y\n',
    "gml": graph_file(nx.write_gml),
    "graphml": graph_file(nx.write_graphml),
    "npz": saved(np.savez, m=MATRIX, row_names=["Ann Lee", "bob"], column_names=list("xyz")),
}
NUMBERED = {
    "market": (saved(scipy.io.mmwrite, sp.coo_array(MATRIX)), 1),
    "dense market": (saved(scipy.io.mmwrite, MATRIX), 1),
    "konect": ("% bip positive\n% 3 2 3\n2 2 3 99\n1\t3 1 99\n1 1 2 99\n", 1),
    "dl": ("dl nr=2 nc=3\ndata:\n2 0 1 0 3 0", 1),
    "sparse npz": (saved(sp.save_npz, sp.csc_array(MATRIX)), 0),
    "npy": (saved(np.save, MATRIX), 0),
}


@pytest.mark.parametrize("name", NAMED)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_formats_with_names(read_text, name, pack):
    content = NAMED[name]
    network = read_text(pack(content if isinstance(content, bytes) else content.encode()))
    assert network.matrix.toarray().tolist() == MATRIX.tolist()
    assert [*network.row_names, *network.column_names] == ["Ann Lee", "bob", "x", "y", "z"]


@pytest.mark.parametrize("name", NUMBERED)
def test_formats_with_numbers(read_text, name):
    content, first = NUMBERED[name]
    network = read_text(content)
    assert network.matrix.toarray().tolist() == MATRIX.tolist()
    assert list(network.row_names) == [first, first + 1]
    assert list(read_text(content, rows=["ann", "bob"]).row_names) == ["ann", "bob"]


def test_a_header_keeps_the_nodes_with_no_edge(read_text):
    assert read_text("% bip unweighted\n% 2 4 5\n1 1\n3 2\n").shape == (4, 5)
    assert read_text("*Vertices 9 4\n*Edges\n1 5\n").shape == (4, 5)


def test_nodes_that_share_a_label_stay_apart(read_text):
    network = read_text('*Vertices 3 2\n1 "Lee"\n2 "Lee"\n3 "Lee"\n*Edges\n1 3\n2 3\n')
    assert [*network.row_names, *network.column_names] == ["Lee (1)", "Lee (2)", "Lee"]


def test_one_of_several_matrices(read_text):
    content = "dl nr=1 nc=2 nm=2\ndata:\n1 0\n1e38 5\n"
    assert "matrix 1 of 2" in read_text(content).notes[1]
    second = read_text(content, sheet=2)
    assert (second.weight_sum, second.n_missing) == (5, 1)
    assert read_text(saved(np.savez, a=MATRIX, b=2 * MATRIX), sheet="b").weight_sum == 12


def test_gml_with_repeated_edges_and_no_labels(read_text, edges):
    nodes = "node [ id 4 type 0 ] node [ id 9 type 1 ]"
    content = f'Creator "igraph"\nVersion 1\ngraph\n[ {nodes} {"edge [ source 4 target 9 ] " * 2}]'
    assert edges(read_text(content)) == {(4, 9): 2}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("*Vertices 2\n*Arcs\n1 2 5\n", {(1, 2): 5}),
        ("*Vertices 2\n*Edges\n1 2 5\n", {(1, 2): 5, (2, 1): 5}),
        ("% asym positive\n1 2 5\n", {(1, 2): 5}),
        ("% sym positive\n1 2 5\n", {(1, 2): 5, (2, 1): 5}),
        ("dl n=2 diagonal=absent\ndata:\n5\n0\n", {(1, 2): 5}),
    ],
)
def test_one_mode_files_need_same_nodes(read_text, edges, content, expected):
    with pytest.raises(InputError, match="same_nodes=True"):
        read_text(content)
    assert edges(read_text(content, same_nodes=True)) == expected | {(1, 1): None, (2, 2): None}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (MARKET + "3000000000 5 1\n1 1 1\n", "3,000,000,000 rows.*limit"),
        (MARKET + "5 5 9000000000\n1 1 1\n", "9,000,000,000 entries.*limit"),
        ("% bip unweighted\n% 1 3000000000 5\n1 1\n", "limit"),
        ("*Vertices 3000000000 5\n*Edges\n1 6\n", "limit"),
        ("dl nr=3000000000 nc=2\ndata:\n1 0", "limit"),
        (saved(np.savez, format="coo", shape=[3 * 10**9, 2], data=[1], row=[0], col=[0]), "limit"),
        (
            saved(np.savez, format="csr", shape=[1, 2], data=[1], indices=[7], indptr=[0, 1]),
            "cannot be read",
        ),
        (MARKET + "2 2 3\n1 1 1\n", "not valid"),
        (MARKET + "2 2 1\n1 1 -1\n", "negative"),
        ("% bip unweighted\n% 1 2 2\n1 3\n", "up to the count"),
        (VERTICES + "*Edges\n1 2\n", "line 8.*joins 1 and 2"),
        (VERTICES + "*Edges\n1 x\n", "line 8.*not an edge"),
        (VERTICES + "*Matrix\n1 0 1\n", "2 × 3 numbers"),
        ("dl nr=2 nc=3\ndata:\n1 0 1", "6 entries.*there are 3"),
        ("dl nr=2 nc=3 format=edgelist2\ndata:\n1 4", 'node "4"'),
        ("graph [ node [ id", "GML is not valid"),
        ("<graphml><graph>", "GraphML is not valid"),
        (saved(np.savez, a=MATRIX, b=MATRIX), '"a", "b".*sheet='),
        (saved(np.savez, a=MATRIX.astype(object)), "not of objects"),
    ],
)
def test_bad_files_are_refused_with_the_cause(read_text, content, message):
    with pytest.raises(InputError, match=message):
        read_text(content)


def test_files_as_their_owners_saved_them(shared):
    for name, *expected in pd.read_csv(shared / "wild" / "expected.csv").itertuples(index=False):
        network = read(shared / "wild" / name)
        assert [*network.shape, network.n_edges, network.weight_sum] == pytest.approx(expected), (
            name
        )
