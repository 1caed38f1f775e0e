"""A pandas, Polars or Arrow table, as a sheet."""

from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from bcvjax.errors import InputError
from bcvjax.network import as_index, as_weights, shortened
from bcvjax.readers.draft import Draft
from bcvjax.readers.layout import interpret
from bcvjax.readers.options import FOR_CELLS, Options
from bcvjax.readers.sheet import Column, Sheet


def as_pandas(data: Any) -> pd.DataFrame | None:
    """Any library's table or series as a pandas DataFrame, and None for anything else."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return pd.DataFrame(data)
    frame = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, nw.Series):
        frame = frame.to_frame()
    if not isinstance(frame, nw.DataFrame):
        return None
    # Column by column, because to_pandas() would need PyArrow.
    return pd.DataFrame({name: frame[name].to_numpy() for name in frame.columns})


def read_frame(frame: pd.DataFrame, options: Options) -> Draft:
    options.allow("a DataFrame", *FOR_CELLS)
    if _is_sparse(frame) and FOR_CELLS.isdisjoint(options.given()):
        matrix = as_weights(frame.sparse.to_coo())
        notes = ["Read as a sparse table with row names from the index."]
        return Draft(matrix, as_index(frame.index), as_index(frame.columns), notes)
    index = frame.index
    columns = [
        Column(at, "" if label is None or label is pd.NA else label, _values(series))
        for at, (label, series) in enumerate(frame.items())
    ]
    if index.nlevels == 2 and len(columns) == 1 and options.layout != "table":
        # What groupby() and stack() return: a pair in the index, and its weight.
        levels = [index.get_level_values(at) for at in (0, 1)]
        labels = [level.name or side for level, side in zip(levels, ("row", "column"), strict=True)]
        columns = [Column(at, labels[at], _values(levels[at])) for at in (0, 1)]
        columns.append(Column(2, "weight", _values(frame.iloc[:, 0])))
        options.layout = "edges"
        options.source = labels[0] if options.source is None else options.source
        options.target = labels[1] if options.target is None else options.target
    elif index.name is not None and not index.is_unique:
        columns.insert(0, Column(-1, index.name, _values(index)))
    elif index.name is not None or index.dtype.kind not in "iu":
        columns.insert(0, Column(-1, "", _values(index)))
    sheet = Sheet(
        columns,
        range(len(frame)),
        lambda at: f'row "{shortened(index[at])}"',
        frame_index=index.to_flat_index(),
    )
    return interpret(sheet, options)


def _is_sparse(frame: pd.DataFrame) -> bool:
    """Whether every column leaves out its zeros."""
    fills = (getattr(dtype, "fill_value", np.nan) for dtype in frame.dtypes)
    return frame.shape[1] > 0 and all(pd.notna(fill) and fill == 0 for fill in fills)


def _values(series: pd.Series | pd.Index) -> np.ndarray:
    if series.dtype.kind == "c":
        raise InputError("The table holds complex numbers. Pass their real part or their size.")
    if series.dtype.kind in "biuf" and series.hasnans:
        return series.to_numpy(dtype=float, na_value=np.nan)
    values = np.asarray(series)
    return values if values.dtype.kind in "biufO" else series.astype(object).to_numpy()
