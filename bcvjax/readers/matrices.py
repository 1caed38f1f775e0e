"""Formats that number their nodes: MatrixMarket, KONECT and NumPy's files."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp

from bcvjax.errors import InputError
from bcvjax.limits import check_size
from bcvjax.network import as_index, as_weights, listing
from bcvjax.readers import delimited
from bcvjax.readers.draft import Draft, from_pairs
from bcvjax.readers.edge_list import read_edge_list
from bcvjax.readers.options import Options

_KONECT_SIZE = re.compile(r"^%\s*(\d+)[ \t]+(\d+)[ \t]+(\d+)\s*$", re.MULTILINE)


def numbered(count: int) -> pd.Index:
    """The names of nodes that a file numbers from 1."""
    return as_index(np.arange(1, count + 1))


def read_matrix_market(text: str, options: Options) -> Draft:
    options.allow("MatrixMarket", "encoding")
    data = text.strip().encode() + b"\n"
    try:
        rows, columns, entries, *_ = scipy.io.mminfo(io.BytesIO(data))
        check_size(rows, columns, entries)
        matrix = sp.coo_array(scipy.io.mmread(io.BytesIO(data)))
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise InputError(f"The MatrixMarket is not valid ({error}). Export it again.") from error
    if matrix.dtype.kind == "c":
        raise InputError("The matrix holds complex numbers. Save their real part or their size.")
    notes = ["Read as MatrixMarket, with nodes numbered from 1."]
    weights = matrix.data.astype(float)
    return from_pairs(matrix.row, matrix.col, weights, numbered(rows), numbered(columns), notes)


def read_konect(text: str, options: Options) -> Draft:
    options.allow("KONECT", "encoding", "weight")
    kind = text[:100].lstrip("% \n").split()[0]
    if kind != "bip" and not options.same_nodes:
        raise InputError(
            f'The header says "{kind}", so there is one set of nodes and not two. '
            "For flows among them, pass same_nodes=True."
        )
    claimed = _KONECT_SIZE.search(text, 0, 1000)
    edges, *shape = map(int, claimed.groups()) if claimed else (0, 0, 0)
    check_size(shape[0], shape[1], edges)
    plain = replace(options, separator=" ", header=False, skip=0)
    sheet = delimited.read_sheet(re.sub(r"\A(\s*%.*)+", _line_ends, text).encode(), plain)
    sheet.notes = ["The file is in KONECT's format."]
    sheet.separator = None  # The format has a decimal point, so 1.234 is not in doubt.
    weight = options.weight
    if weight is None:
        weight = 3 if len(sheet.columns) > 2 and sheet.columns[2].kind != "blank" else "none"
    draft = read_edge_list(sheet, replace(plain, source=1, target=2, weight=weight))
    if len(sheet) < edges:
        draft.notes.append(
            f"The header counts {edges:,} edges, but there are {len(sheet):,} lines."
        )
    names = [draft.row_names, draft.column_names]
    positions = []
    for side, count in zip(names, shape, strict=True):
        if side is None or side.dtype.kind != "i" or side.min() < 1 or 0 < count < side.max():
            raise InputError(
                "KONECT numbers each side's nodes from 1 up to the count in its header, and this "
                "file does not. Remove the % lines to read it as a plain edge list."
            )
        positions.append(side.to_numpy() - 1)
    if not claimed and kind == "bip":
        return draft
    entries = draft.matrix.tocoo()
    i, j, weights = positions[0][entries.row], positions[1][entries.col], entries.data
    if kind != "bip":
        shape = [max(*shape, i.max() + 1, j.max() + 1)] * 2
        check_size(shape[0], shape[1], edges)
    if kind == "sym":
        i, j, weights = np.append(i, j), np.append(j, i), np.tile(weights, 2)
    return from_pairs(i, j, weights, numbered(shape[0]), numbered(shape[1]), draft.notes)


def _line_ends(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def read_numpy(data: bytes, options: Options) -> Draft:
    """What numpy.save, numpy.savez or scipy.sparse.save_npz wrote. Pickles are never loaded."""
    options.allow("a NumPy file", "sheet")
    try:
        content = np.load(io.BytesIO(data), allow_pickle=False)
        if isinstance(content, np.ndarray):
            return Draft(as_weights(content), notes=["Read as a NumPy array."])
        if {"format", "shape", "data"} <= set(content):
            rows, columns = map(int, content["shape"])
            check_size(rows, columns, 0)
            matrix = sp.load_npz(io.BytesIO(data))
            if hasattr(matrix, "check_format"):
                matrix.check_format(full_check=True)
            return Draft(as_weights(matrix), notes=["Read as a SciPy sparse matrix."])
        arrays = dict(content)
    except InputError:
        raise
    except Exception as error:  # NumPy passes on whatever its zip and header parsers raise.
        raise InputError(
            f"The NumPy file cannot be read ({error}). Save a 2-D array of numbers, with names "
            "as arrays of str and not of objects."
        ) from error
    matrices = [name for name, array in arrays.items() if np.ndim(array) == 2]
    chosen = matrices if options.sheet is None else [m for m in matrices if m == options.sheet]
    if len(chosen) != 1:
        raise InputError(
            f"The file needs one 2-D array, and has {listing(matrices, 12) or 'none'}. "
            "Choose one by name with sheet=."
        )
    row_names, column_names = (
        as_index(arrays[key].tolist()) if np.ndim(arrays.get(key, 0)) == 1 else None
        for key in ("row_names", "column_names")
    )
    notes = [f'Read the NumPy array "{chosen[0]}".']
    return Draft(as_weights(arrays[chosen[0]]), row_names, column_names, notes)
