"""The lines of a delimited file as columns, through pandas' parser."""

import io
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pandas as pd

from bcvjax.readers import cells
from bcvjax.readers.header import Line
from bcvjax.readers.options import Options

_LONG = 100_000
_PIECE = 4_000_000
_THREADS = 4


def parse(
    data: bytes, start: int, separator: str, head: list[Line], width: int, options: Options
) -> list[np.ndarray]:
    """Each column from `start` on as text or, in a long list, as numbers if that loses nothing."""
    numeric = _plain_numbers(head, width, options) if len(data) > _LONG and width <= 8 else {}
    if "i" in numeric.values() and _has_zero_padding(data, start, separator):
        numeric = {at: kind for at, kind in numeric.items() if kind != "i"}

    def piece(bounds: tuple[int, int]) -> pd.DataFrame:
        frame = pd.read_csv(
            io.BytesIO(data[slice(*bounds)]),
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            dtype={at: object for at in range(width) if at not in numeric},
            na_filter=False,
            skipinitialspace=True,
            low_memory=not numeric,
        )
        if not frame.index.equals(pd.RangeIndex(len(frame))):
            raise pd.errors.ParserError("pandas took the extra cells of a line for an index")
        return frame

    # A cut at a line's end could fall inside quotes.
    cuts = [] if data.find(b'"', start) >= 0 else range(start + _PIECE, len(data), _PIECE)
    bounds = sorted({start, *(data.index(b"\n", cut) + 1 for cut in cuts), len(data)})
    while True:
        # The parser lets go of the GIL for numbers, but not for text.
        with ThreadPoolExecutor(_THREADS if len(numeric) == width else 1) as pool:
            frames = [frame for frame in pool.map(piece, pairwise(bounds)) if len(frame)]
        failed = [
            at
            for at, kind in numeric.items()
            if any(f[at].dtype.kind not in ("i", kind) for f in frames)
        ]
        if not failed:
            return [np.concatenate([f[at].to_numpy() for f in frames]) for at in range(width)]
        numeric = {at: kind for at, kind in numeric.items() if at not in failed}


def _plain_numbers(head: list[Line], width: int, options: Options) -> dict[int, str]:
    """The columns that pandas may parse, each with the kind of dtype that it must then have."""
    # As names, 1.1 and 1.10 are two nodes, so only what must be a weight is read as a float.
    may_be_named = {"source", "target", "names", "decimal"}.intersection(options.given())
    numeric = {}
    for at in range(width):
        column = [line.cells[at].strip() if at < len(line.cells) else "" for line in head]
        if all(map(cells.is_integer, column)):
            numeric[at] = "i"
        elif at >= 2 and not may_be_named and _has_decimal_points(column):
            numeric[at] = "f"
    return numeric


def _has_decimal_points(column: list[str]) -> bool:
    is_plain = all(re.fullmatch(r"[0-9.e+-]+", cell) for cell in column)
    return is_plain and any(cells.number(cell, ",") is None for cell in column)


def _has_zero_padding(data: bytes, start: int, separator: str) -> bool:
    """Whether a cell starts like 007, which is not the same name as 7."""
    codes = np.frombuffer(data, dtype=np.uint8, offset=max(start - 1, 0))
    openers = np.frombuffer(f'{separator}\n\t "'.encode(), dtype=np.uint8)
    step = 1 << 18
    for at in range(0, len(codes), step):
        part = codes[at : at + step + 2]
        before, is_digit = part[:-2], part[2:] - np.uint8(ord("0")) < 10
        in_number = before - np.uint8(ord(".")) < 12
        found = (part[1:-1] == ord("0")) & is_digit & ~in_number
        if found.any() and np.isin(before[found], openers).any():
            return True
    return False
