import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import networkx as nx
import pandas as pd
import pooch
import pytest

from bcvjax import datasets
from bcvjax.datasets import sources
from bcvjax.errors import InputError
from bcvjax.inputs import as_network

CONTENT = b"row,column\na,x\n"


def edges(network):
    entries = network.matrix.tocoo()
    names = zip(network.row_names[entries.row], network.column_names[entries.col], strict=True)
    return dict(zip(names, entries.data, strict=True))


def test_southern_women():
    women = datasets.southern_women()
    assert as_network(women) is women
    assert (women.shape, women.n_edges) == ((18, 14), 89)
    assert edges(women) == edges(as_network(nx.davis_southern_women_graph()))
    assert list(women.row_metadata.index) == list(women.row_names)
    assert "Davis, B. B. Gardner and M. R. Gardner" in repr(women)
    assert "Licence:" in repr(women)


@pytest.mark.parametrize("name", ["senate107", "classic3", "migration"])
def test_loaders_agree_with_the_converted_files(shared, monkeypatch, name):
    monkeypatch.setenv("BCVJAX_DATA", str(shared / "data"))
    dataset, folder = getattr(datasets, name)(), shared / "data" / name
    assert edges(dataset) == edges(as_network(next(folder.glob("edges.csv*"))))
    for side, metadata in (("rows", dataset.row_metadata), ("columns", dataset.column_metadata)):
        expected = pd.read_csv(
            folder / f"{side}.csv", index_col=0, keep_default_na=False, na_values=""
        )
        assert list(metadata.index) == list(expected.index)
        for column in expected:
            assert metadata[column].dropna().to_dict() == expected[column].dropna().to_dict()
    assert dataset.credit in repr(dataset)
    assert dataset.licence in repr(dataset)


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A data set of one file on a loopback server, and an empty cache."""
    (file := tmp_path / "host" / "repo" / "a b.csv").parent.mkdir(parents=True)
    file.write_bytes(CONTENT)
    source = sources.Source("repo", {file.name: hashlib.sha256(CONTENT).hexdigest()})
    server = HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path / "host"))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setitem(sources.SOURCES, "demo", source)
    monkeypatch.setattr(sources, "HOST", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("BCVJAX_DATA", raising=False)
    yield server, file
    server.shutdown()
    server.server_close()


def test_a_download_is_cached(served, tmp_path):
    (path,) = sources.files("demo")
    assert (path, path.read_bytes()) == (tmp_path / "cache/demo/original/a b.csv", CONTENT)
    served[1].unlink()
    assert sources.files("demo") == [path]


def test_a_changed_download_is_refused_and_not_kept(served, tmp_path):
    served[1].write_bytes(b"other")
    with pytest.raises(InputError, match="checksum"):
        sources.files("demo")
    assert not list((tmp_path / "cache").rglob("*.csv"))


def test_offline_the_error_says_where_to_get_the_file_and_where_to_put_it(served):
    served[0].shutdown()
    served[0].server_close()
    with pytest.raises(InputError, match=r"from http.*/repo/a%20b.csv and save it as .*original"):
        sources.files("demo")


def test_a_users_file_is_checked_and_never_overwritten(served, tmp_path, monkeypatch):
    (own := tmp_path / "mine/demo/original/a b.csv").parent.mkdir(parents=True)
    own.write_bytes(b"edited")
    monkeypatch.setenv("BCVJAX_DATA", str(tmp_path / "mine"))
    with pytest.raises(InputError, match="does not match its checksum"):
        sources.files("demo")
    assert own.read_bytes() == b"edited"
