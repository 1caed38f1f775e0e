"""Whether a sheet is an edge list or a table, once what is not data has been set aside."""

import re
from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd

from bcvjax.errors import InputError
from bcvjax.network import listing, shortened
from bcvjax.readers import vocabulary
from bcvjax.readers.draft import Draft
from bcvjax.readers.edge_list import is_aside, is_name, labelled_ends, read_edge_list
from bcvjax.readers.header import settle_edge_header, settle_table_header
from bcvjax.readers.options import FOR_CELLS, Options
from bcvjax.readers.sheet import Column, Sheet, is_blank
from bcvjax.readers.table import read_table

_MOSTLY = 0.8
_LONG = 100
_FOOTNOTE = re.compile(r"[*#†(`]|.*:|(\S+\s+){5}")
_FOR_FILES = {"sheet", "separator", "encoding", "skip", "header"}


def interpret(sheet: Sheet, options: Options) -> Draft:
    """The network that a sheet's cells describe."""
    sheet = _tidied(sheet)
    if not sheet.has_header and options.header is None:
        if is_blank(sheet.columns[0].values[:1])[0] and len(sheet.columns) > 2:
            sheet = sheet.with_first_line_as_header()
        elif not any(column.kind == "number" for column in sheet.columns):
            sheet = settle_edge_header(sheet)
    sheet, dropped_rows = _without_dropped_columns(_with_data(sheet), options)
    if _layout(sheet, options) == "edges":
        options.allow("an edge list", *_FOR_FILES, *FOR_CELLS - {"names"})
        if dropped_rows:
            sheet.find(dropped_rows[0], "drop")
        return read_edge_list(sheet, options)
    options.allow("a table", *_FOR_FILES, *FOR_CELLS - {"source", "target", "weight"})
    if not sheet.has_header and options.header is None:
        counts = [column for column in sheet.columns if column.kind != "text"]
        sheet = _with_data(settle_table_header(sheet, counts)) if counts else sheet
    return read_table(sheet, options, dropped_rows)


def _with_data(sheet: Sheet) -> Sheet:
    if not len(sheet) or not sheet.columns:
        raise InputError("There are no data, or only a header. A network needs at least one edge.")
    return sheet


def _tidied(sheet: Sheet) -> Sheet:
    """Without empty lines and columns, a line of units, and footnotes."""
    if sheet.is_frame:
        return _with_data(sheet)
    sheet = _with_data(sheet.without(sheet.blank_lines(sheet.columns)))
    sheet = replace(sheet, columns=[c for c in sheet.columns if c.label or c.kind != "blank"])
    if len(sheet.columns) < 2:
        raise InputError(
            "There is only one column, and a network needs two or more. "
            "If the cells are divided by some other character, name it with separator=."
        )
    asides = [0] if _has_units(sheet) else []
    for line in range(len(sheet) - 1, 0, -1):
        first, *rest = (column.values[line : line + 1] for column in sheet.columns)
        if not (all(is_blank(cell)[0] for cell in rest) and _FOOTNOTE.match(str(first[0]))):
            break
        asides.append(line)
    for line in sorted(asides)[:5]:
        text = " ".join(str(column.values[line]) for column in sheet.columns[:8]).strip()
        sheet.notes.append(f'Skipped {sheet.where(line)}, which is not data: "{shortened(text)}".')
    return sheet.without(asides)


def _has_units(sheet: Sheet) -> bool:
    """Whether the line below the header names no node and holds no number."""
    if not sheet.has_header or len(sheet) < 2:
        return False
    texts = [column for column in sheet.columns if column.kind == "text"] or sheet.columns[:1]
    return is_blank(texts[0].values[:1])[0] and not any(
        Column(0, None, column.values[:1]).numbers.size for column in sheet.columns
    )


def _without_dropped_columns(sheet: Sheet, options: Options) -> tuple[Sheet, list[str]]:
    """The sheet without the columns in `drop`, and the rest of `drop`, which may be rows."""
    if options.drop is None:
        return sheet, []
    wanted = options.drop if pd.api.types.is_list_like(options.drop) else [options.drop]
    labels = {str(c.position + 1 if c.label is None else c.label): c for c in sheet.columns}
    dropped = [labels[str(name)] for name in wanted if str(name) in labels]
    if dropped:
        sheet.notes.append(f"Left out {', '.join(map(str, dropped))}, as asked.")
    kept = replace(sheet, columns=[column for column in sheet.columns if column not in dropped])
    return _with_data(kept), [str(name) for name in wanted if str(name) not in labels]


def _layout(sheet: Sheet, options: Options) -> str:
    if options.layout is not None:
        return options.layout
    if any(option is not None for option in (options.source, options.target, options.weight)):
        return "edges"
    if options.names is not None or len(sheet.columns) == 1:
        return "table"
    layout = _guess(sheet)
    if layout is None:
        labels = [column.label or column.values[0] for column in sheet.columns]
        raise InputError(
            f"The columns that start {listing(labels)} could be an edge list, with a pair on each "
            'line, or a table, with a node on each. Pass layout="edges" or layout="table".'
        )
    return layout


def _guess(sheet: Sheet) -> str | None:
    corner = sheet.columns[0] if sheet.columns[0].label == "" else None
    columns = [column for column in sheet.columns if column is not corner]
    is_wide = len(columns) > 12
    has_ticks = sum(column.kind == "mark" for column in columns) >= 3
    if not is_wide:
        columns = [c for c in columns if not is_aside(c)] if len(columns) > 2 else columns
    names = [c for c in columns if (c.kind == "text" if is_wide or has_ticks else is_name(c))]
    values = [column for column in columns if column not in names]
    ends = labelled_ends(columns)
    if ends and (len(values) <= 6 or any(column.kind == "text" for column in ends)):
        return "edges"
    if len(values) > 6:
        lists_pairs = len(names) >= 2 and all(c.distinct_share < _MOSTLY for c in names)
        return "edges" if lists_pairs and corner is None else "table"
    has_weight = any(column.is_called(vocabulary.WEIGHTS) for column in values)
    has_headings = len(columns) >= 2 and all(vocabulary.is_heading(c.label) for c in columns[:2])
    if corner is not None:
        if len(names) >= 2 and (len(values) <= 2 or has_weight):
            return "edges"
        return "edges" if corner.holds_integers and has_headings else "table"
    if has_weight or len(values) <= 1:
        return "edges"
    if len(names) >= 2:
        if all(column.distinct_share < _MOSTLY for column in names):
            return "edges"
        return "table" if len(values) >= 3 else None
    if has_headings and columns[0].distinct_share < 1:
        return "edges"
    if len(values) > 4:
        return "table"
    if names:
        if names[0].distinct_share >= _MOSTLY:
            could_be_pairs = len(columns) == 3 and all(c.numbers.all() for c in values)
            return None if could_be_pairs and not sheet.has_header else "table"
        return "edges" if len(columns) <= 3 or not sheet.has_header else None
    return _guess_for_numbers(sheet, columns)


def _guess_for_numbers(sheet: Sheet, columns: list[Column]) -> str | None:
    """Two to four columns of numbers: pairs of numbered nodes, or a narrow table."""
    ends = columns[:2]
    are_numbered = all(isinstance(c.label, Integral) for c in columns)
    if are_numbered and any(column.label != column.position for column in columns):
        return "table"
    if not all(column.holds_integers for column in ends):
        return "table"
    if max(column.numbers.max() for column in ends) <= 1:
        return "table"
    if len(columns) == 2:
        return "edges"
    if [vocabulary.is_heading(c.label) for c in ends] == [True, False] and (
        ends[0].distinct_share == 1 and not all(c.numbers.all() for c in columns[1:])
    ):
        return "table"
    labels = ["".join(column.words) for column in ends]
    is_usual = labels in (["i", "j"], ["u", "v"], ["u", "i"]) or columns[2].words == ["w"]
    is_long = len(columns) == 3 and len(sheet) >= _LONG
    if sheet.has_header and not is_usual and not is_long:
        return None
    # Nobody lists a pair to say that it has no edge, while tables are full of zeros.
    return None if np.any(columns[2].numbers == 0) else "edges"
