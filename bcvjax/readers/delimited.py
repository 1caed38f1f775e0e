"""CSV, TSV and other text with a separator, as a sheet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from bcvjax.errors import InputError
from bcvjax.limits import check_memory
from bcvjax.readers import bulk, cells, vocabulary
from bcvjax.readers.header import HEAD, Line, find_start
from bcvjax.readers.options import Options
from bcvjax.readers.sheet import Column, Sheet

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_HINT = re.compile(rb'"?sep=(.)"?[ ,;\t]*\n', re.IGNORECASE)
_PREAMBLE = re.compile(rb"(?:[ \t]*\n|[#%](?:[#%= \t-][^\n]*)?\n)*+")
_COMMENT = re.compile(rb"\n#(?: [^\n]*)?(?=\n)")
_QUOTED = re.compile(r'"[^"]*"')
_HEAD_BYTES = 400_000
_BYTES_PER_CELL = 32


def read_sheet(data: bytes, options: Options) -> Sheet:
    """`data` is UTF-8, with \\n after each line."""
    data, separator, notes = without_preamble(_in_plain_form(data), options)
    head = list(islice((line for line in lines(data, separator) if line.filled), _head(data)))
    header, body, skipped = find_start(head, options)
    if body == len(head):
        raise InputError("There are no data, only a header. A network needs at least one edge.")
    first = head[body].number
    width = _width(header, head[body:])
    check_memory(_BYTES_PER_CELL * width * data.count(b"\n") if width > 8 else 0, "this table")
    values = _parse(data, separator, head[body:], width, options)
    labels = [None] * width if header is None else (header + [""] * width)[:width]

    def place(record: int) -> str:
        # Found only when a message needs it, because pandas does not count empty lines.
        below = (line for line in lines(data, separator) if line.number >= first)
        kept = (line for line in below if len(line.cells) > 1 or line.filled)
        return f"line {next(islice(kept, record, None), head[-1]).number:,}"

    return Sheet(
        [Column(at, label, values[at]) for at, label in enumerate(labels)],
        range(len(values[0])),
        place,
        notes + skipped,
        separator,
    )


def _in_plain_form(data: bytes) -> bytes:
    """Two usual kinds of edge list that no CSV parser takes as they are."""
    if re.match(rb"\d+::\d+", data):  # MovieLens
        return data.replace(b"::", b"\t")
    if re.match(rb"\S+ \S+ \{('.*)?\}\n", data):  # networkx.write_edgelist
        weight = rb" \{.*'weight': (?:np\.\w+\()?([^,)}]+).*\}$"
        data, weighted = re.subn(weight, rb" \1", data, flags=re.MULTILINE)
        return re.sub(rb" \{.*\}$", b" 1" if weighted else b"", data, flags=re.MULTILINE)
    return data


def _head(data: bytes) -> int:
    """How many lines to look at: fewer where they are very long."""
    return min(HEAD, max(data.count(b"\n", 0, _HEAD_BYTES), 40))


def without_preamble(data: bytes, options: Options) -> tuple[bytes, str, list[str]]:
    """The text with its comments emptied, so that lines keep their numbers, and its separator."""
    data = data if data.endswith(b"\n") else data + b"\n"
    separator, start, notes = options.separator, _offset(data, options.skip or 0), []
    if hint := _HINT.match(data, start):
        separator, start = separator or hint[1].decode(), hint.end()
    preamble = _PREAMBLE.match(data, start)
    end = preamble.end() if preamble else start
    separator = separator or guess_separator(data[end : end + _HEAD_BYTES].decode(errors="ignore"))
    comments = data[start:end].strip().splitlines()
    if comments and _is_header(comments[-1], data[end : data.find(b"\n", end)], separator):
        end = data.rindex(comments.pop(), 0, end)
    if end:
        data = b"\n" * data.count(b"\n", 0, end) + data[end:]
    later = 0
    if b"#" in data:
        body = data.find(b"\n", len(data) - len(data.lstrip(b"\n")))
        rest, later = _COMMENT.subn(b"\n", data[body:])
        data = data[:body] + rest
    if comments or later:
        notes.append(f"Skipped {len(comments) + later:,} comment line(s).")
    if separator != ",":
        notes.append(f"Cells are separated by {_SEPARATORS.get(separator, repr(separator))}.")
    return data, separator, notes


def _is_header(comment: bytes, below: bytes, separator: str) -> bool:
    """Whether a line such as "% cover,oak,ash" heads the numbers below it."""
    labels, values = (line.decode().split(separator) for line in (comment, below))
    fits = separator != " " and len(labels) == len(values) > 2
    return fits and cells.kind_of(values[-1]) == "number"


def _offset(data: bytes, count: int) -> int:
    """Where the text goes on after `count` lines."""
    return sum(map(len, islice(io.BytesIO(data), count)))


def guess_separator(text: str) -> str:
    """The separator that most lines hold equally often. Spaces are the last resort."""
    sample = [line for line in _QUOTED.sub("q", text).split("\n", HEAD)[:HEAD] if line.strip()]
    sample = [line for line in sample if line[0] not in "#%"] or sample
    scores = {}
    for separator in "\t;|,":
        counts = Counter(line.count(separator) for line in sample)
        if counts[0] <= len(sample) / 2 and counts[0] < len(sample):
            scores[separator] = max(times for count, times in counts.items() if count)
    best = max(scores, key=lambda separator: scores[separator], default=" ")
    if best == " " and sample and len(sample[0].split()) == 1 and vocabulary.is_heading(sample[0]):
        return ","  # One column under one heading: the spaces are inside the names.
    if best == "," and all(len(line.split()) > 2 for line in sample):
        words = (word for line in sample for word in line.split() if "," in word)
        if all(re.fullmatch(r"\d+,\d+", word) for word in words):
            return " "
    return best


def lines(data: bytes, separator: str) -> Iterator[Line]:
    """Every line's cells. A quoted cell may run over several lines."""
    text: Iterator[str] = (line.decode() for line in io.BytesIO(data))
    if separator == " ":
        text = (line.replace("\t", " ").strip() for line in text)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for row in reader:
            yield Line(number, row)
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {number:,}: a cell is far too long. Look for an unclosed quotation mark."
        ) from error


def _width(header: list[str] | None, body: list[Line]) -> int:
    usual = Counter(len(line.cells) for line in body).most_common(1)[0][0]
    width = usual if header is None else len(header)
    for line in body:
        if line.filled[-1] >= width:
            raise _too_many_cells(line, width)
    return max(width, *(len(line.cells) for line in body))


def _too_many_cells(line: Line, width: int) -> InputError:
    return InputError(
        f"line {line.number:,}: there are {len(line.cells)} cells where {width} are expected. "
        "Put quotes around a cell that holds the separator, or set separator=, or skip= for "
        "lines above the header."
    )


def _parse(
    data: bytes, separator: str, head: list[Line], width: int, options: Options
) -> list[np.ndarray]:
    start = _offset(data, head[0].number - 1)
    try:
        return bulk.parse(data, start, separator, head, width, options)
    except pd.errors.ParserError as error:
        last = head[0]
        for last in lines(data, separator):
            if last.number >= head[0].number and len(last.cells) > width:
                raise _too_many_cells(last, width) from error
        raise InputError(
            f"line {last.number:,}: a quotation mark is never closed. Close it or remove it."
        ) from error
