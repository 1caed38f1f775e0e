"""A worksheet of an Excel or OpenDocument workbook, as a sheet."""

import io
from itertools import islice
from typing import Any

import numpy as np

from bcvjax.errors import InputError, require
from bcvjax.limits import check_memory
from bcvjax.network import listing, shortened
from bcvjax.readers import vocabulary
from bcvjax.readers.header import HEAD, Line, find_start
from bcvjax.readers.options import Options
from bcvjax.readers.sheet import Column, Sheet

_BYTES_PER_CELL = 120


def read_sheet(data: bytes, options: Options) -> Sheet:
    name, lines, notes = worksheet(data, options.sheet)
    lines = [line for line in lines if line.number > (options.skip or 0)]
    header, body, skipped = find_start(list(islice(lines, HEAD)), options)
    width = len(lines[0].cells)
    grid = np.array([line.cells for line in lines[body:]], dtype=object).reshape(-1, width)
    return Sheet(
        [Column(at, None if header is None else header[at], grid[:, at]) for at in range(width)],
        np.array([line.number for line in lines[body:]]),
        lambda number: f'sheet "{shortened(name)}", row {number:,}',
        notes + skipped,
    )


def worksheet(data: bytes, wanted: str | int | None) -> tuple[str, list[Line], list[str]]:
    """The wanted sheet, or the first that holds data: its name, its filled lines, and notes."""
    calamine = require("python_calamine", "formats")
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        visible = calamine.SheetVisibleEnum.Visible
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
        candidates = (shown or names) if wanted is None else [_find(names, wanted)]
        candidates = sorted(candidates, key=_is_about_the_data)
        for name in [*candidates, candidates[0]]:
            lines = _lines(book.get_sheet_by_name(name, load_merged_cells=False))
            if sum(len(line.filled) - 1 for line in lines[:HEAD]) > 1:
                break
    except calamine.CalamineError as error:
        raise InputError(
            f"The workbook cannot be opened ({error}). Save it again, with no password and no "
            "stray cell far from the data."
        ) from error
    note = f'Read the sheet "{shortened(name)}"'
    if others := [other for other in names if other != name]:
        note += f", and not {listing(others, 8)} (sheet= chooses another)"
    return name, lines, [f"{note}."]


def _is_about_the_data(name: str) -> bool:
    return not vocabulary.ABOUT_SHEETS.isdisjoint(vocabulary.words(name))


def _find(names: list[str], wanted: str | int) -> str:
    if isinstance(wanted, str) and wanted in names:
        return wanted
    for number, name in enumerate(names, 1):
        if str(wanted).casefold() in (str(number), name.casefold()):
            return name
    raise InputError(
        f'There is no sheet "{wanted}". Give a position from 1, or one of {listing(names, 20)}.'
    )


def _lines(sheet: Any) -> list[Line]:
    last_row, last_column = sheet.end or (0, 0)
    check_memory(
        _BYTES_PER_CELL * (last_row + 1) * (last_column + 1), f'the sheet "{shortened(sheet.name)}"'
    )
    # An error such as #DIV/0! would otherwise pass for an empty cell.
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    lines = (Line(number, list(map(_text, row))) for number, row in enumerate(rows, 1))
    return [line for line in lines if any(map(str.strip, line.cells))]


def _text(cell: Any) -> str:
    """A workbook keeps every number as a float, plot 12 included."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(getattr(cell, "value", cell))  # Only an error has a value.
