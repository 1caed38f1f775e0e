import gzip

import numpy as np
import pytest
import scipy.sparse as sp

from bcvjax import limits
from bcvjax.errors import InputError
from bcvjax.network import Network
from bcvjax.readers import read


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[1, 2]], r"2-D.*\(2,\)"),
        ([np.ones((2, 2, 2))], "2-D"),
        ([sp.coo_array(np.ones(3))], "2-D"),
        ([[[1, 2], [1]]], "differ in length"),
        ([np.zeros((2, 2))], "no edges"),
        ([np.zeros((0, 2))], "no edges"),
        ([[[np.nan, 0]]], "no edges"),
        ([[[1, 0], [0, -2]], "ab", "xy"], 'row "b", column "y" is negative'),
        ([[[1, np.inf]]], "infinite"),
        ([[[1j]]], "complex"),
        ([[["1", "a"]]], "not a real number"),
        ([np.eye(2), "abc"], "3 row names for 2 rows"),
        ([np.eye(2), None, "xx"], 'column names are repeated: "x"'),
        ([np.eye(2), ["a", None]], "row 2 is empty"),
        ([sp.coo_array(([1], ([0], [0])), shape=(10**10, 2))], "10,000,000,000 rows.*50,000,000"),
    ],
)
def test_bad_input_is_refused_with_the_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        Network(*arguments)


@pytest.mark.parametrize(
    "network",
    [
        Network([[1, np.nan], [0, 2]]),
        Network([[1, None], [0, 2]]),
        Network(np.ma.masked_less([[1, -9], [0, 2]], 0)),
        Network(sp.csr_array([[1, np.nan], [0, 2]])),
        Network([[1, 0], [0, 2]], missing=sp.coo_array([[0, 1], [0, 0]])),
    ],
)
def test_unobserved_pairs_are_not_zeros(network):
    assert network.to_scipy().toarray().tolist() == [[1, 0], [0, 2]]
    assert network.missing.toarray().tolist() == [[False, True], [False, False]]
    assert (network.n_edges, network.n_missing, network.n_observed) == (2, 1, 3)


def test_a_mask_must_fit_and_cover_no_edge():
    with pytest.raises(InputError, match='row "1", column "1" is both an edge and'):
        Network(np.eye(2), missing=sp.csr_array([[0, 0], [0, 1]]))
    with pytest.raises(InputError, match="shape"):
        Network(np.eye(2), missing=sp.eye_array(3))


def test_repeated_entries_add_up_without_overflow_and_the_input_is_untouched():
    matrix = sp.coo_array((np.array([100, 100, 0], np.int8), ([0, 0, 1], [0, 0, 1])))
    network = Network(matrix)
    assert (network.weight_sum, network.n_edges, matrix.nnz) == (200, 1, 3)


def test_tuples_are_names():
    assert Network(np.eye(2), [("a", 1), ("a", 2)]).row_names.tolist() == [("a", 1), ("a", 2)]


def test_repr():
    network = Network([[1, np.nan, 2.5]], ["a\x1b[2J"], notes=["From a test."])
    assert repr(network).splitlines() == [
        "Network: 1 rows × 3 columns, 2 edges, weight sum 3.5, 1 unobserved pairs",
        '  rows: "a [2J"',
        '  columns: "0", "1", "2"',
        "  From a test.",
    ]


def test_a_job_too_large_for_memory_is_refused_with_the_figures(monkeypatch):
    assert limits.available_memory() > 0
    monkeypatch.setattr(limits, "available_memory", lambda: 2 * 10**9)
    limits.check_memory(10**9, "the search")
    with pytest.raises(InputError, match=r"The search needs about 5\.0 GB.*2\.0 GB is free"):
        limits.check_memory(5 * 10**9, "the search")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_file_limit_holds_once_unpacked(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 200_000)
    (path := tmp_path / "big").write_bytes(pack(b"a,b\n" * 100_000))
    with pytest.raises(InputError, match=r"0\.4 MB or more, and the limit is 0\.2 MB"):
        read(path)
