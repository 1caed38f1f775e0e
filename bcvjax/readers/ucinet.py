"""UCINET's DL files."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bcvjax.errors import InputError
from bcvjax.limits import check_size
from bcvjax.network import as_weights, listing, shortened
from bcvjax.readers import cells
from bcvjax.readers.draft import Draft, from_pairs
from bcvjax.readers.matrices import numbered
from bcvjax.readers.options import Options
from bcvjax.readers.pajek import distinct_names

_SECTION = re.compile(r"\b(?:(row|col(?:umn)?|level|matrix)\s+)?labels\s*:(?!\s*embedded)", re.I)
_EMBEDDED = re.compile(r"\b(?:(row|col(?:umn)?)\s+)?labels\s*[:=]?\s*embedded:?", re.I)
_SETTING = re.compile(r"\b(n|nr|nc|nm|format|diagonal)\b[\s=:]+(\w+)", re.I)
_WORD = re.compile(r'"([^"]*)"|([^\s,]+)')
_FORMATS = {"fm": "fullmatrix", "el1": "edgelist1", "el2": "edgelist2"} | {
    "nl1": "nodelist1",
    "nl2": "nodelist2",
}


@dataclass
class _Side:
    """One side's nodes, which the data give by number or by label."""

    count: int
    labels: list[str]
    embedded: bool
    positions: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.labels and len(self.labels) != self.count:
            raise InputError(
                f"There are {len(self.labels):,} labels for {self.count:,} nodes, starting "
                f"{listing(self.labels)}. Give one each, in quotes if it holds a space."
            )
        self.positions = {label.casefold(): at for at, label in enumerate(self.labels)}

    def position(self, word: str) -> int:
        if not self.embedded and cells.is_integer(word):
            at = int(word) - 1
        elif (at := self.positions.setdefault(word.casefold(), len(self.labels))) == len(
            self.labels
        ):
            self.labels.append(word)
        if not 0 <= at < self.count:
            raise InputError(
                f'The node "{shortened(word)}" is not among the {self.count:,} that the header '
                "declares. Correct it, or NR and NC."
            )
        return at

    def names(self, notes: list[str]) -> pd.Index:
        if not self.labels:
            return numbered(self.count)
        unnamed = [str(at + 1) for at in range(len(self.labels), self.count)]
        return distinct_names(self.labels + unnamed, 0, notes)


def read_dl(text: str, options: Options) -> Draft:
    options.allow("UCINET DL", "encoding", "sheet")
    parts = re.split(r"\bdata\s*:", text, maxsplit=1, flags=re.IGNORECASE)
    if len(parts) < 2:
        raise InputError('A DL file has its values after "DATA:", and this has no such line.')
    head, data = parts
    embedded = {side[:3].lower() for side in _EMBEDDED.findall(head)}
    head = _EMBEDDED.sub(" ", head)
    settings = {key.lower(): value.lower() for key, value in _SETTING.findall(head)[::-1]}
    form = settings.get("format", "fullmatrix")
    form = _FORMATS.get(form, form)
    if form not in _FORMATS.values():
        raise InputError(f'The DL format "{form}" is not read. Export it as FULLMATRIX.')
    rows, columns = _sides(head, settings, embedded, options)
    layers = _count(settings, "nm") or 1
    wanted = str(options.sheet or 1)
    if not wanted.isdecimal() or not 1 <= int(wanted) <= layers:
        raise InputError(f"sheet= is the position of a matrix, from 1 to {layers}.")
    notes = ["Read as UCINET DL."]
    if layers > 1:
        notes.append(f"Read matrix {wanted} of {layers} (sheet= chooses another).")
    if form == "fullmatrix":
        diagonal = settings.get("diagonal") != "absent" or rows is not columns
        matrix = _full_matrix(_words(data), rows, columns, layers, int(wanted) - 1, diagonal)
        return Draft(as_weights(matrix), rows.names(notes), columns.names(notes), notes)
    blocks = re.split(r"^\s*!\s*$", data, flags=re.MULTILINE) + [""] * (layers > 1) * int(wanted)
    i, j, weights = _lists(blocks[int(wanted) - 1], rows, columns, form.startswith("nodelist"))
    return from_pairs(i, j, weights, rows.names(notes), columns.names(notes), notes)


def _count(settings: dict[str, str], key: str) -> int:
    return int(settings[key]) if cells.is_integer(settings.get(key, "")) else 0


def _words(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in _WORD.findall(text)]


def _sides(
    head: str, settings: dict[str, str], embedded: set[str], options: Options
) -> tuple[_Side, _Side]:
    height, width = (_count(settings, key) or _count(settings, "n") for key in ("nr", "nc"))
    if not height or not width:
        raise InputError("A two-mode DL file gives its size as NR= and NC=. Add them.")
    check_size(height, width, 0)
    _, *sections = _SECTION.split(head)
    labels = {}
    for side, block in zip(sections[::2], sections[1::2], strict=True):
        block = re.sub(r"\b(format|diagonal)\s*=.*", "", block, flags=re.IGNORECASE)
        lines = [line.strip().strip('"') for line in block.split("\n") if line.strip()]
        side = (side or "")[:3].lower()
        # UCINET writes one label a line, and does not always quote those with spaces.
        one_a_line = len(lines) == (width if side == "col" else height)
        labels[side] = [x.rstrip(",") for x in lines] if one_a_line else _words(block)
    rows, columns = (
        _Side(count, list(labels.get(side) or labels.get("", [])), bool({side, ""} & embedded))
        for side, count in (("row", height), ("col", width))
    )
    if "nr" in settings or "nc" in settings:
        return rows, columns
    if not options.same_nodes:
        raise InputError(
            "The header gives N= and not NR= and NC=, so there is one set of nodes and not two. "
            "For flows among them, pass same_nodes=True."
        )
    return rows, rows


def _full_matrix(
    words: list[str], rows: _Side, columns: _Side, layers: int, layer: int, diagonal: bool
) -> np.ndarray:
    top = columns.count * columns.embedded
    width = rows.embedded + columns.count - (not diagonal)
    size = top + rows.count * width
    if len(words) != size * layers:
        raise InputError(
            f"The header calls for {size * layers:,} entries after DATA:, and there are "
            f"{len(words):,}. Correct NR and NC, or the data."
        )
    words = words[size * layer : size * (layer + 1)]
    grid = np.array(words[top:], dtype=object).reshape(rows.count, width)
    if columns.embedded:
        columns.labels = words[:top]
    if rows.embedded:
        rows.labels = grid[:, 0].tolist()
    values = _numbers(grid[:, int(rows.embedded) :].ravel())
    if diagonal:
        return values.reshape(rows.count, columns.count)
    matrix = np.zeros((rows.count, rows.count))
    matrix[~np.eye(rows.count, dtype=bool)] = values
    return matrix


def _lists(
    data: str, rows: _Side, columns: _Side, is_node_list: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    i, j, weights = [], [], []
    for line in data.split("\n"):
        if not (words := _words(line)):
            continue
        if not is_node_list and len(words) > 3:
            raise InputError(
                f'"{shortened(line)}" is not an edge. Write a row, a column and, if there is one, '
                "a weight, with quotes around a label that holds a space."
            )
        row = rows.position(words[0])
        for other in words[1:] if is_node_list else words[1:2]:
            i.append(row)
            j.append(columns.position(other))
            weights.append(words[2] if not is_node_list and len(words) > 2 else "1")
    return np.array(i, dtype=int), np.array(j, dtype=int), _numbers(np.array(weights, dtype=object))


def _numbers(words: np.ndarray) -> np.ndarray:
    codes, distinct = pd.factorize(words)
    values = [np.nan if word == "." else cells.number(word) for word in distinct]
    if None in values:
        raise InputError(
            f'"{shortened(distinct[values.index(None)])}" in the data is not a number. '
            "If it is a label, add LABELS EMBEDDED to the header."
        )
    # UCINET stores a missing value as 1E38.
    numbers = np.array(values, dtype=float)
    return np.where(numbers >= 1e37, np.nan, numbers)[codes]
