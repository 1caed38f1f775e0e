import numpy as np
import pytest

from bcvjax.readers import read


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read_text(write):
    return lambda content, **options: read(write(content), **options)


@pytest.fixture
def edges():
    """A network's weights by name, with None for an unobserved pair."""

    def edges(network):
        values = (network.matrix + network.missing * np.nan).tocoo()
        return {
            (network.row_names[i], network.column_names[j]): None if np.isnan(value) else value
            for i, j, value in zip(values.row, values.col, values.data, strict=True)
        }

    return edges
