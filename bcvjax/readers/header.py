"""Where the data begin below any title, and whether they have a header."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bcvjax.errors import InputError
from bcvjax.network import listing, shortened
from bcvjax.readers import cells, vocabulary
from bcvjax.readers.options import Options
from bcvjax.readers.sheet import Column, Sheet

HEAD = 300
"""How many filled lines are looked at."""
_MOST_TITLES = 30
_RARE = 0.05
_NAME_IT = "Pass header=True if it names the columns, or header=False if it is data."


class Line(NamedTuple):
    """A line that is not empty: its number from 1, and its cells."""

    number: int
    cells: Sequence[str]

    @property
    def filled(self) -> list[int]:
        return [at for at, cell in enumerate(self.cells) if cell.strip()]


class Start(NamedTuple):
    """The header, if the first lines show one, and the first line of data, as an index."""

    header: list[str] | None
    body: int
    notes: list[str]


def find_start(lines: list[Line], options: Options) -> Start:
    if not lines:
        raise InputError("There are no data: it is empty, or holds only comments.")
    kinds = _kinds(lines)
    numeric = _numeric_columns(kinds)
    first = 0 if options.skip is not None else _first_line(lines, kinds, numeric)
    notes = []
    if first:
        title = " ".join(lines[0].cells).strip()
        notes.append(f'Skipped {first} line(s) above the data, starting "{shortened(title)}".')
    labels = [cells.tidy(cell) for cell in lines[first].cells]
    below = lines[first + 1 :]
    if options.header is False:
        return Start(None, first, notes)
    if _is_one_short(lines[first], below):
        return Start(["", *labels], first + 1, notes)
    is_wordy = _is_wordy(kinds[first], numeric) and not _recurs(labels, below)
    heads_numbered_nodes = numeric[0] and vocabulary.is_heading(labels[0])
    if options.header or is_wordy or heads_numbered_nodes or _has_headings(labels):
        return Start(labels, first + 1, notes)
    return Start(None, first, notes)


def _kinds(lines: list[Line]) -> np.ndarray:
    width = max(len(line.cells) for line in lines)
    kinds = np.full((len(lines), width), "blank", dtype=object)
    for at, line in enumerate(lines):
        kinds[at, : len(line.cells)] = [cells.kind_of(cell) for cell in line.cells]
    # x and y are ticks in a table, and ordinary names in a short edge list.
    kinds[kinds == "mark"] = "number" if (kinds == "mark").any(0).sum() >= 3 else "text"
    return kinds


def _numeric_columns(kinds: np.ndarray) -> np.ndarray:
    """Columns that, once their numbers start, hold little else."""
    numbers, text = kinds == "number", kinds == "text"
    started = np.cumsum(numbers, axis=0) > 0
    stray, above = (text & started).sum(0), (text & ~started).sum(0)
    return numbers.any(0) & (stray <= numbers.sum(0) // 10 + 1) & (above <= 10)


def _is_wordy(kinds: np.ndarray, numeric: np.ndarray) -> bool:
    """Whether a line has words where the lines below it have numbers."""
    words, numbers = (kinds[numeric] == "text").sum(), (kinds[numeric] == "number").sum()
    return bool(words > numbers and 2 * (kinds[numeric] != "blank").sum() >= numeric.sum())


def _first_line(lines: list[Line], kinds: np.ndarray, numeric: np.ndarray) -> int:
    """The header, or else the first line of data."""
    filled = kinds != "blank"
    used = np.flatnonzero(filled[len(lines) // 2 :].any(0) | numeric)
    counts = filled.sum(1)
    is_wordy = [_is_wordy(line, numeric) for line in kinds[: _MOST_TITLES + 1]]
    is_header = [w or _has_headings(line.cells) for w, line in zip(is_wordy, lines, strict=False)]
    first = 0
    for at, line in enumerate(lines[:-1][:_MOST_TITLES]):
        labels = [line.cells[column] for column in line.filled]
        # A lone cell is a title, unless it heads the only column of a table.
        if counts[at] == 1 and not (len(used) == 2 and filled[at, used[1]]):
            first += first == at
            continue
        has_gap = lines[at + 1].number > line.number + 1
        is_partial = (has_gap or counts[at] < counts[at + 1]) and not filled[at, used].all()
        heads_groups = is_header[at] and numeric.sum() >= 3 and len(set(labels)) < len(labels)
        is_sparse = 2 * counts[at] <= counts[at : at + _MOST_TITLES].max()
        if is_header[at + 1] and (is_partial or heads_groups):
            first = at + 1
        elif has_gap and _has_headings(lines[at + 1].cells):
            return at + 1
        elif is_header[at] or not (is_sparse or labels[0].rstrip().endswith(":")):
            break
    # Lines such as "Site:,Kew" are a preamble only if a much fuller header follows them.
    header = next((at for at in range(first, len(is_header)) if is_header[at]), first)
    return header if np.all(2 * counts[first:header] <= counts[header]) else first


def _has_headings(labels: Sequence[str]) -> bool:
    filled = [label for label in labels[:12] if label.strip()]
    known = sum(map(vocabulary.is_heading, filled))
    return known >= 2 and 2 * known >= len(filled)


def _is_one_short(header: Line, below: list[Line]) -> bool:
    """R's write.table gives the row names no heading."""
    if not below or any(len(line.cells) <= len(header.cells) for line in below[:5]):
        return False
    names = [line.cells[0] for line in below]
    one_more = max(line.filled[-1] for line in below) == header.filled[-1] + 1
    return one_more and len(set(names)) > 0.8 * len(names)


def _recurs(labels: list[str], below: list[Line]) -> bool:
    """Whether a supposed heading is also a name in its column, as a node's would be."""
    if any(map(vocabulary.is_heading, labels[:12])):
        return False
    return any(
        label and label == cell.strip() and [c.strip() for c in line.cells] != labels
        for line in below
        for label, cell in zip(labels[:2], line.cells, strict=False)
    )


def settle_edge_header(sheet: Sheet) -> Sheet:
    """Decide whether the first line of an edge list with no numbers is a header."""
    columns = [column for column in sheet.columns if column.kind != "blank"]
    first = [str(column.values[0]) for column in columns]
    if len(sheet) == 1:
        return sheet.with_first_line_as_header()
    counts = [np.bincount(column.factorized[0])[column.factorized[0]] for column in columns[:2]]
    if any(count[0] > 1 for count in counts):
        return sheet
    styles = [Counter(map(_style, column.factorized[1][1:HEAD])) for column in columns[:2]]
    shares = [s[_style(cell)] / s.total() for s, cell in zip(styles, first, strict=False)]
    if min(shares) >= _RARE and any(re.search(r"\d", cell) for cell in first[:2]):
        return sheet
    stands_out = max(shares) < _RARE or (min(shares) == 0 and len(sheet) > 10)
    if stands_out or any(map(vocabulary.is_heading, first)):
        return sheet.with_first_line_as_header()
    # An edge whose two nodes have no other edge looks just like a header.
    if np.all([count[1:] == 1 for count in counts], axis=0).mean() > _RARE:
        raise InputError(f"{sheet.where(0)}: {listing(first)} could be an edge. {_NAME_IT}")
    sheet.notes.append(
        f"Took {listing(first)} as the header, since neither name occurs again "
        "(header=False makes it an edge)."
    )
    return sheet.with_first_line_as_header()


def _style(name: str) -> tuple[bool, ...]:
    text = str(name).strip()
    return bool(re.search(r"\d", text)), " " in text, text[:1].isupper(), len(text) == 1


def settle_table_header(sheet: Sheet, counts: list[Column]) -> Sheet:
    """Decide whether a table's first line, which holds numbers, names its columns."""
    first = [str(column.values[0]).strip() for column in counts]
    corner = sheet.columns[0]
    if corner in counts and cells.kind_of(first[0]) == "text":
        return sheet.with_first_line_as_header()
    if "" in first or len(set(first)) < len(first) or len(sheet) == 1:
        return sheet
    values = np.array([cells.number(cell) for cell in first], dtype=float)
    whole = values[~np.isnan(values)]
    if np.any(whole != np.round(whole)):
        return sheet
    if corner not in counts and vocabulary.is_heading(corner.values[0]):
        return sheet.with_first_line_as_header()
    steps = np.diff(whole)
    counts_up = len(whole) >= 4 and np.all(steps == steps[0])
    are_years = np.all((whole >= 1800) & (whole <= 2100)) and np.all(steps > 0)
    if counts_up or are_years:
        return sheet.with_first_line_as_header()
    # Below site1 come site2 and site3, so it is no heading.
    is_named_alike = corner not in counts and all(_style(name)[0] for name in corner.values[:5])
    if is_named_alike or (0 in whole and np.any(steps < 0)):
        return sheet
    raise InputError(
        f"{sheet.where(0)}: the numbers {listing(first)} could be counts or names. {_NAME_IT}"
    )
