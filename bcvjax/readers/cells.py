"""What the text in a cell means, as a name or as a number."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from bcvjax.network import as_index

Kind = Literal["blank", "unknown", "number", "mark", "text"]

_UNKNOWN = {"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "?"}
_WORDS = {"true": 1.0, "false": 0.0}
_INFINITE = {"inf": np.inf, "infinity": np.inf, "-inf": -np.inf}
PRESENT = {"x", "✓", "✔"}
_MARKS = PRESENT | {"y", "n", "yes", "no", "+", "-", ".", "*"}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_NUMBER = {
    point: re.compile(
        rf"[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+)(?:[{point}][0-9]*)?"
        rf"|[{point}][0-9]+)(?:e[+-]?[0-9]+)?"
    )
    for point, group in (".,", ",.")
}
_AS_PYTHON = {
    ".": str.maketrans("", "", ", '’"),
    ",": str.maketrans(",", ".", ". '’"),
}


def _plain(cell: Any) -> str:
    text = str(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    return text.strip().lower()


def number(cell: Any, decimal: str = ".") -> float | None:
    """The cell's value with this decimal mark, NaN for NA, or None if it is not a number."""
    text = _plain(cell)
    if _NUMBER[decimal].fullmatch(text):
        return float(text.translate(_AS_PYTHON[decimal]))
    return np.nan if text in _UNKNOWN else _WORDS.get(text, _INFINITE.get(text))


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> Kind:
    text = _plain(cell)
    if not text:
        return "blank"
    if text in _UNKNOWN:
        return "unknown"
    if text in _WORDS or any(pattern.fullmatch(text) for pattern in _NUMBER.values()):
        return "number"
    return "mark" if text in _MARKS else "text"


class DecimalMark(NamedTuple):
    """The mark that a set of cells uses, and a cell that is in doubt if they do not show it."""

    mark: str
    doubtful: int | None = None


def decimal_mark(cells: Sequence[Any], separator: str | None) -> DecimalMark:
    """1.5 and 1,5 each settle the mark. 1,234 does not, nor does 1.234 where commas are free."""
    comma, doubtful, whole = False, None, False
    for position, cell in enumerate(cells):
        if not isinstance(cell, str):
            continue
        if "." not in cell and "," not in cell:
            whole = whole or (cell.strip().isdigit() and cell.strip() != "0")
            continue
        with_point, with_comma = number(cell, "."), number(cell, ",")
        if with_comma is None and with_point is not None:
            return DecimalMark(".")
        if with_point is None:
            comma = comma or with_comma is not None
        elif kind_of(cell) == "number" and (doubtful is None or "," in cell):
            doubtful = position
    if comma or doubtful is None:
        return DecimalMark("," if comma else ".")
    commas_are_free = separator == ";" or (separator in ("\t", " ", "|") and whole)
    return DecimalMark(".", doubtful if "," in cells[doubtful] or commas_are_free else None)


def is_integer(text: str) -> bool:
    """Whether this is an integer as a program writes one, so that nothing is lost: not 007."""
    return _INTEGER.fullmatch(text) is not None


def tidy(text: str) -> str:
    """A name without the differences that nobody can see."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\ufeff", "")
    return text.strip()


def names_from_text(texts: Sequence[str] | np.ndarray) -> pd.Index:
    """Names as a file gives them: integers if every one is, otherwise text."""
    names = [tidy(text) for text in texts]
    if all(name.endswith(".0") and is_integer(name[:-2]) for name in names):
        names = [name[:-2] for name in names]  # Numbers that passed through a column of floats.
    if all(map(is_integer, names)):
        return as_index(np.array(names, dtype=np.int64))
    return pd.Index(names, dtype=object)


def lookalikes(names: pd.Index) -> list[str]:
    """The first two names that differ only in case, width or a final point, if there are any."""
    if names.dtype.kind != "O":
        return []
    keys = [_plain(name).rstrip(".") for name in names.to_numpy()]
    if len(set(keys)) == len(keys):
        return []
    second = int(pd.Index(keys).duplicated().argmax())
    return [names[keys.index(keys[second])], names[second]]
