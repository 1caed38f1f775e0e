"""The lists that `rows=`, `columns=` and `missing=` give, from memory or from a file."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Int

from bcvjax.errors import InputError
from bcvjax.network import as_index
from bcvjax.readers import cells, delimited, files, vocabulary, workbook
from bcvjax.readers.frames import as_pandas
from bcvjax.readers.options import Options


def positions(names: pd.Index, wanted: pd.Index) -> Int[np.ndarray, " wanted"]:
    """Where each wanted name is, or -1. A file cannot tell 7 from "7", so they match."""
    found = np.array(names.get_indexer(wanted))
    if (absent := found < 0).any():
        texts = {cells.tidy(str(name)): at for at, name in enumerate(names)}
        found[absent] = [texts.get(cells.tidy(str(name)), -1) for name in wanted[absent]]
    return found


def _count_among(names: pd.Index, values: Sequence[Any]) -> int:
    return int((positions(names, as_index(values)) >= 0).sum())


def node_list(given: Any, known: pd.Index, options: Options) -> pd.Index:
    """All the nodes of a side. Of several columns, the one that holds the known names is taken."""
    if isinstance(given, str | PathLike):
        with files.naming(given):
            return _nodes_in_file(given, known, options)
    if (frame := as_pandas(given)) is not None:
        candidates = [frame.iloc[:, at].tolist() for at in range(frame.shape[1])]
        if not isinstance(frame.index, pd.RangeIndex) or not candidates:
            candidates.append(frame.index.tolist())
        given = max(candidates, key=lambda values: _count_among(known, values))
    if not pd.api.types.is_list_like(given) or getattr(given, "ndim", 1) != 1:
        raise InputError("rows= and columns= each take a list of names, or a file of them.")
    return as_index(given.tolist() if hasattr(given, "tolist") else given)


def _nodes_in_file(path: Any, known: pd.Index, options: Options) -> pd.Index:
    readings = _readings(path, options, whole_lines=True)
    columns = [
        [line[at] if at < len(line) else "" for line in lines]
        for lines in readings
        for at in range(len(lines[0]) if lines else 0)
    ]
    if not columns:
        raise InputError("There are no names in it. Write one on each line.")
    first, *rest = max(columns, key=lambda values: _count_among(known, values))
    unlike_rest = all(map(cells.is_integer, rest)) and not cells.is_integer(first)
    is_heading = not first or vocabulary.is_heading(first) or (unlike_rest and bool(rest))
    has_heading = is_heading or any(map(vocabulary.is_heading, readings[0][0]))
    if _count_among(known, [first]) or not has_heading:
        rest.insert(0, first)
    return cells.names_from_text([name for name in rest if name])


def pair_list(
    given: Any, rows: pd.Index, columns: pd.Index, options: Options
) -> tuple[pd.Index, pd.Index]:
    """The row names and the column names of the listed pairs."""
    labels: list[Any] = []
    if isinstance(given, str | PathLike):
        with files.naming(given):
            pairs: Any = _readings(given, options, whole_lines=False)[0]
            if pairs and _is_header(pairs[0], rows, columns):
                labels = pairs.pop(0)
            sides = [cells.names_from_text(side) for side in _sides(pairs)]
    elif (frame := as_pandas(given)) is not None:
        labels = list(frame.columns)
        sides = list(map(as_index, _sides(frame.astype(object).to_numpy())))
    else:
        sides = list(map(as_index, _sides(np.asarray(given) if hasattr(given, "ndim") else given)))
    is_reversed = tuple(str(label).lower() for label in labels[::-1]) in vocabulary.ENDS
    return (sides[1], sides[0]) if is_reversed else (sides[0], sides[1])


def _is_header(line: list[str], rows: pd.Index, columns: pd.Index) -> bool:
    names_a_node = _count_among(rows, line[:1]) or _count_among(columns, line[1:2])
    return not names_a_node or all(map(vocabulary.is_heading, line))


def _sides(pairs: Any) -> tuple[Any, Any]:
    if isinstance(pairs, np.ndarray) and pairs.shape[1:] == (2,) and pairs.dtype != bool:
        return pairs[:, 0], pairs[:, 1]
    pairs = list(pairs) if pd.api.types.is_list_like(pairs) else [pairs]
    for pair in pairs:
        if (
            not pd.api.types.is_list_like(pair)
            or len(pair) != 2
            or np.asarray(pair[0]).dtype == bool
        ):
            raise InputError(
                "missing= takes pairs of a row name and a column name: a list of them, or a table "
                "or file with two columns. For a boolean mask, pass numpy.argwhere(mask)."
            )
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def _readings(path: Any, options: Options, whole_lines: bool) -> list[list[list[str]]]:
    """The file's filled lines as cells and, for names such as Smith, J., also undivided."""
    data = files.load(path)
    if files.is_workbook(data):
        found = [workbook.worksheet(data, None)[1]]
    else:
        text, _ = files.as_utf8(data, options.encoding)
        data, separator, _ = delimited.without_preamble(text, Options())
        separators = [separator, "\x1f"] if whole_lines else [separator]
        found = [list(delimited.lines(data, each)) for each in separators]
    return [
        [
            [cells.tidy(cell) for cell in line.cells[: line.filled[-1] + 1]]
            for line in lines
            if line.filled
        ]
        for lines in found
    ]
