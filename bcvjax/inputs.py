"""Whatever the user has, as a Network."""

import sys
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bcvjax.errors import InputError
from bcvjax.network import Network, as_index, as_weights
from bcvjax.readers import read
from bcvjax.readers.cells import kind_of
from bcvjax.readers.completion import complete
from bcvjax.readers.draft import Draft
from bcvjax.readers.frames import as_pandas, read_frame
from bcvjax.readers.graphs import read_graph
from bcvjax.readers.options import Options


def as_network(
    data: Any, *, binary: bool = False, missing: Any = None, **read_options: Any
) -> Network:
    """A Network from a path, an array, nested lists, a DataFrame or a networkx graph.

    The options are those of `read`. An array is a matrix of weights unless `layout="edges"`,
    and its names are 0, 1, 2, ...
    """
    keywords = {"binary": binary, "missing": missing, **read_options}
    options = Options.of(keywords)
    if isinstance(data, str | PathLike):
        return read(data, **keywords)
    if isinstance(data, Network) and not options.given():
        return data
    return complete(_draft(data, options), options)


def _draft(data: Any, options: Options) -> Draft:
    if isinstance(data, Network):
        options.allow("a Network")
        names = as_index(data.row_names), as_index(data.column_names)
        return Draft(data.matrix + data.missing * np.nan, *names, list(data.notes))
    if _is_instance(data, "networkx", "Graph"):
        return read_graph(data, options)
    if _is_instance(data, "jax.experimental.sparse", "BCSR"):
        data = data.to_bcoo()
    if _is_instance(data, "jax.experimental.sparse", "BCOO"):
        data = _from_bcoo(data)
    if options.layout == "edges" or _lists_named_pairs(data):
        data = _pairs_as_frame(data)
    if (frame := as_pandas(data)) is not None:
        return read_frame(frame, options)
    if options.layout == "edges":
        raise InputError('layout="edges" needs a list or an array of pairs, or a DataFrame.')
    options.allow("an array", "layout")
    return Draft(as_weights(data))


def _is_instance(data: Any, module: str, name: str) -> bool:
    """Without importing the module: whoever holds such an object has done so."""
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], name))


def _from_bcoo(matrix: Any) -> Any:
    if matrix.ndim != 2 or matrix.n_sparse != 2:
        return matrix.todense()
    indices = np.asarray(matrix.indices)
    is_real = np.all(indices < matrix.shape, axis=1)  # The rest is padding.
    return sp.coo_array((np.asarray(matrix.data)[is_real], tuple(indices[is_real].T)), matrix.shape)


def _lists_named_pairs(data: Any) -> bool:
    """Whether this is like [("ann", "tea"), ...], which cannot be a matrix."""
    if not isinstance(data, list | tuple) or not data or not isinstance(data[0], list | tuple):
        return False
    return any(isinstance(x, str) and kind_of(x) != "number" for x in data[0][:2])


def _pairs_as_frame(data: Any) -> Any:
    if hasattr(data, "__array__") and as_pandas(data) is None:
        data = np.asarray(data).tolist()
    if not isinstance(data, list | tuple):
        return data
    lengths = {len(pair) if isinstance(pair, list | tuple) else 0 for pair in data}
    if lengths not in ({2}, {3}):
        raise InputError(
            "A list of edges holds (row, column) or (row, column, weight), the same for each. "
            "For a table with names, pass a DataFrame."
        )
    return pd.DataFrame(list(data), columns=["row", "column", "weight"][: lengths.pop()])
