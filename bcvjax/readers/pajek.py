"""Pajek's two-mode networks. networkx reads Pajek, but not the count that divides the sides."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from bcvjax.errors import InputError
from bcvjax.limits import check_size
from bcvjax.network import listing, shortened
from bcvjax.readers import cells
from bcvjax.readers.draft import Draft, from_pairs
from bcvjax.readers.matrices import numbered
from bcvjax.readers.options import Options, is_none

_VERTEX = re.compile(r'(\d+)(?:\s+(?:"([^"]*)"|(\S+)))?')
_LINKS = ("*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")


class _Section(NamedTuple):
    keyword: str
    arguments: list[str]
    lines: list[tuple[int, str]]


def read_pajek(text: str, options: Options) -> Draft:
    options.allow("Pajek", "encoding", "weight", "sheet")
    notes = ["Read as Pajek."]
    vertices, *sections = _network(text, options, notes)
    count, rows = _counts(vertices, options)
    links = [section for section in sections if section.keyword in _LINKS and section.lines]
    relations = {s.arguments[0] for s in links if s.arguments and s.arguments[0].startswith(":")}
    if len(relations) > 1:
        notes.append(f"Its {len(relations)} relations are added together.")
    edges = [edge for section in links for edge in _edges(section, count, rows)]
    numbers, i, j, weights = np.array(edges, dtype=float).reshape(-1, 4).T
    if rows:
        i, j = np.minimum(i, j), np.maximum(i, j)
    wrong = (np.minimum(i, j) < 1) | (np.maximum(i, j) > count)
    if rows:
        wrong |= (i > rows) | (j <= rows)
    if wrong.any():
        at = wrong.argmax()
        sides = (
            f"1 to {rows} are rows and {rows + 1} to {count} columns" if rows else f"1 to {count}"
        )
        raise InputError(
            f"line {int(numbers[at]):,}: the edge joins {int(i[at])} and {int(j[at])}, but the "
            f"vertices are {sides}. Correct it, or the *Vertices line."
        )
    labels = _labels(vertices, count)
    return from_pairs(
        i.astype(int) - 1,
        j.astype(int) - rows - 1,
        None if is_none(options.weight) else weights,
        _names(labels, 0, rows or count, notes),
        _names(labels, rows, count, notes),
        notes,
    )


def _network(text: str, options: Options, notes: list[str]) -> list[_Section]:
    """The sections of the wanted network. A project file may hold several, and partitions."""
    networks: list[list[_Section]] = []
    section, previous = _Section("", [], []), ""
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        if line.startswith("*"):
            keyword, *arguments = line.lower().split()
            section = _Section(keyword, arguments, [])
            if keyword == "*vertices" and previous in ("", "*net", "*network"):
                networks.append([])
            if networks:
                networks[-1].append(section)
            previous = keyword
        elif line and not line.startswith("%"):
            section.lines.append((number, line))
    if not networks:
        raise InputError("A Pajek network starts with a *Vertices line, and this has none.")
    wanted = str(options.sheet or 1)
    if wanted not in map(str, range(1, len(networks) + 1)):
        raise InputError(f"sheet= is the position of a network, from 1 to {len(networks)}.")
    if len(networks) > 1:
        notes.append(f"Read network {wanted} of {len(networks)} (sheet= chooses another).")
    return networks[int(wanted) - 1]


def _counts(vertices: _Section, options: Options) -> tuple[int, int]:
    """How many vertices there are, and how many are rows: 0 if all are on both sides."""
    counts = [int(word) for word in vertices.arguments[:2] if re.fullmatch("[0-9]{1,30}", word)]
    if len(counts) == 1 and options.same_nodes:
        check_size(counts[0], counts[0], 0)
        return counts[0], 0
    if len(counts) < 2 or not 0 < counts[1] < counts[0]:
        raise InputError(
            'A two-mode Pajek file starts "*Vertices N R", where the first R of N vertices are '
            "rows. Add or correct R or, for flows among one set of nodes, pass same_nodes=True."
        )
    check_size(counts[1], counts[0] - counts[1], 0)
    return counts[0], counts[1]


def _edges(section: _Section, count: int, rows: int) -> Iterator[tuple[float, ...]]:
    """Line number, the two vertices, and the weight."""
    if section.keyword == "*matrix":
        yield from _matrix(section, count, rows)
        return
    both_ways = not rows and section.keyword.startswith("*edges")
    for number, line in section.lines:
        words = line.split()
        try:
            if section.keyword.endswith("list"):
                ends, weight = [int(word) for word in words], 1.0
            else:
                ends = [int(words[0]), int(words[1])]
                # What follows the weight, or stands in its place, says how to draw the edge.
                weight = float(words[2]) if words[2:] and words[2][0] in "0123456789.+-" else 1.0
        except (ValueError, IndexError) as error:
            raise InputError(
                f'line {number:,}: "{shortened(line)}" is not an edge. '
                "Write two vertex numbers and, if there is one, a weight."
            ) from error
        for other in ends[1:]:
            yield number, ends[0], other, weight
            if both_ways:
                yield number, other, ends[0], weight


def _matrix(section: _Section, count: int, rows: int) -> Iterator[tuple[float, ...]]:
    first = section.lines[0][0]
    height, width = rows or count, count - rows
    try:
        values = np.array([word for _, line in section.lines for word in line.split()], dtype=float)
        matrix = values.reshape(height, width)
    except ValueError as error:
        raise InputError(
            f"line {first:,}: the matrix that starts here must hold {height} × {width} numbers, "
            "and nothing else. Correct it, or the *Vertices line."
        ) from error
    for i, j in np.argwhere(matrix):
        yield first + i, i + 1, rows + j + 1, matrix[i, j]


def _labels(vertices: _Section, count: int) -> dict[int, str]:
    labels = {}
    for number, line in vertices.lines:
        match = _VERTEX.match(line)
        if not match or not 1 <= int(match[1]) <= count:
            raise InputError(
                f'line {number:,}: "{shortened(line)}" is not a vertex. '
                f"Write its number, from 1 to {count}, and its label."
            )
        labels[int(match[1])] = cells.tidy(match[2] or match[3] or "") or match[1]
    return labels


def _names(labels: dict[int, str], after: int, last: int, notes: list[str]) -> pd.Index:
    if not labels:
        return numbered(last)[after:]
    return distinct_names([labels.get(v, str(v)) for v in range(after + 1, last + 1)], after, notes)


def distinct_names(labels: list[str], after: int, notes: list[str]) -> pd.Index:
    """Numbered nodes are distinct even where their labels are not, so the number is added."""
    names = cells.names_from_text(labels)
    repeated = names.duplicated(keep=False)
    if not repeated.any():
        return names
    notes.append(f"Nodes that share a label ({listing(names[repeated].unique())}) are numbered.")
    return cells.names_from_text(
        [f"{x} ({after + at + 1})" if repeated[at] else str(x) for at, x in enumerate(names)]
    )
