"""Columns of cells under an optional header: what a CSV file, a worksheet and a DataFrame share."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from bcvjax.errors import InputError
from bcvjax.network import listing, shortened
from bcvjax.readers import cells, vocabulary

_SAMPLE = 64
_STEP = 1 << 16
_YEARS = (1800, 2100)
_UNIX_SECONDS = (5e8, 2.5e9)


@dataclass(eq=False)
class Column:
    """`label` is None without a header, and "" where the header is empty."""

    position: int
    label: Any
    values: np.ndarray

    def __str__(self) -> str:
        if self.label is None or self.label == "":
            return f"column {self.position + 1}" if self.position >= 0 else "the index"
        return f'column "{shortened(self.label)}"'

    @cached_property
    def words(self) -> list[str]:
        return vocabulary.words(self.label)

    def is_called(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.words)

    @cached_property
    def factorized(self) -> tuple[Int[np.ndarray, " lines"], np.ndarray]:
        values = self.values
        if (
            values.dtype.kind == "i"
            and len(values)
            and 0 <= values.min() <= values.max() < 2 * len(values)
        ):
            return _factorize_small_integers(values)
        try:
            codes, distinct = pd.factorize(values)
        except TypeError as error:
            raise InputError(
                f"The cells of {self} hold lists or the like. Give each value its own line, "
                "for instance with explode()."
            ) from error
        if codes.min(initial=0) < 0:
            codes[codes < 0] = len(distinct)
            distinct = np.append(distinct, np.nan)
        return codes, distinct

    @cached_property
    def blank_codes(self) -> Bool[np.ndarray, " distinct"]:
        return is_blank(self.factorized[1])

    @property
    def distinct_share(self) -> float:
        return len(self.factorized[1]) / len(self.values)

    @property
    def is_parsed(self) -> bool:
        """Whether the values are numbers already, and not text to be read."""
        return self.values.dtype.kind in "biuf"

    @cached_property
    def sample(self) -> np.ndarray:
        """Filled cells, spread over the whole column."""
        sample = self.values[:: len(self.values) // _SAMPLE + 1]
        sample = sample[~is_blank(sample)]
        if len(sample) < _SAMPLE / 2:
            distinct = self.factorized[1][:_SAMPLE]
            sample = np.concatenate([sample, distinct[~is_blank(distinct)]])
        return sample

    @cached_property
    def kind(self) -> cells.Kind:
        """What most of the filled cells are."""
        if self.is_parsed:
            return "number"
        kinds = Counter(cells.kind_of(str(cell)) for cell in self.sample)
        if not kinds:
            return "blank"
        if kinds["number"] >= kinds["text"] + kinds["mark"]:
            return "number"
        return "mark" if kinds["mark"] > kinds["text"] and not kinds["number"] else "text"

    @cached_property
    def numbers(self) -> Float[np.ndarray, " sample"]:
        """The numbers in the sample, which is enough to guess the column's role."""
        values = np.array([cells.number(cell) for cell in self.sample], dtype=float)
        return values[~np.isnan(values)]

    @property
    def holds_integers(self) -> bool:
        whole = self.numbers.size > 0 and bool(np.all(self.numbers == np.round(self.numbers)))
        return self.kind == "number" and whole and self.values.dtype != bool

    @property
    def holds_years(self) -> bool:
        return self._lies_in(*_YEARS)

    @property
    def holds_timestamps(self) -> bool:
        low, high = _UNIX_SECONDS
        return self._lies_in(low, high) or self._lies_in(1000 * low, 1000 * high)

    def _lies_in(self, low: float, high: float) -> bool:
        return self.holds_integers and low <= self.numbers.min() and self.numbers.max() <= high


def _factorize_small_integers(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As pandas.factorize, at several times its speed: a look-up table needs no hashing."""
    table = np.full(int(values.max()) + 1, -1, dtype=np.int32)
    codes = np.empty(len(values), dtype=np.int32)
    distinct, count = [], 0
    for start in range(0, len(values), _STEP):
        part, found = values[start : start + _STEP], codes[start : start + _STEP]
        table.take(part, out=found, mode="clip")
        unseen = np.flatnonzero(found < 0)
        distinct.append(pd.unique(part[unseen]))
        table[distinct[-1]] = count + np.arange(len(distinct[-1]))
        count += len(distinct[-1])
        found[unseen] = table[part[unseen]]
    return codes, np.concatenate(distinct)


def is_blank(values: np.ndarray) -> Bool[np.ndarray, " cells"]:
    if values.dtype.kind != "O":
        return pd.isna(values)
    spaces = [isinstance(value, str) and not value.strip() for value in values]
    return pd.isna(values) | np.array(spaces, dtype=bool)


class Values(NamedTuple):
    """Numbers, with NaN for NA and for empty cells, and which cells were empty."""

    numbers: Float[np.ndarray, "columns lines"]
    blank: Bool[np.ndarray, "columns lines"]


@dataclass
class Sheet:
    """`place` turns an entry of `records` into words for a message, such as "line 41"."""

    columns: list[Column]
    records: range | Int[np.ndarray, " lines"]
    place: Callable[[int], str]
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    frame_index: pd.Index | None = None

    def __len__(self) -> int:
        return len(self.records)

    @property
    def is_frame(self) -> bool:
        return self.frame_index is not None

    @property
    def has_header(self) -> bool:
        return self.columns[0].label is not None

    def where(self, line: Any, column: Column | None = None) -> str:
        place = self.place(int(self.records[line]))
        return place if column is None else f"{place}, {column}"

    def without(self, lines: Any) -> "Sheet":
        if not len(lines):
            return self
        return replace(
            self,
            columns=[replace(c, values=np.delete(c.values, lines)) for c in self.columns],
            records=np.delete(self.records, lines),
            frame_index=None if self.frame_index is None else self.frame_index.delete(lines),
        )

    def with_first_line_as_header(self) -> "Sheet":
        columns = [replace(c, label=cells.tidy(str(c.values[0]))) for c in self.columns]
        return replace(self, columns=columns).without([0])

    def blank_lines(self, columns: Sequence[Column]) -> Int[np.ndarray, " found"]:
        """The lines on which all these columns are empty."""
        if any(column.values.dtype.kind in "biu" for column in columns):
            return np.arange(0)
        if not columns:
            return np.arange(len(self))
        codes, empty = columns[0].factorized[0], columns[0].blank_codes
        lines = np.flatnonzero(empty[codes]) if empty.any() else np.arange(0)
        for column in columns[1:]:
            lines = lines[is_blank(column.values[lines])] if lines.size else lines
        return lines

    def find(self, wanted: Any, option: str) -> Column:
        """The column with this label, or else at this position from 1."""
        for same in (str, lambda label: str(label).strip().casefold()):
            for column in self.columns:
                if column.label is not None and same(column.label) == same(wanted):
                    return column
        for column in self.columns:
            if str(column.position + 1) == str(wanted):
                return column
        labels = [column.label or column.position + 1 for column in self.columns]
        raise InputError(
            f'{option}="{wanted}" is not a column. Give a position from 1, or one of '
            f"{listing(labels, 12)}."
        )

    def names(self, column: Column) -> tuple[Int[np.ndarray, " lines"], pd.Index]:
        """Each line's node, and the nodes' names. A DataFrame's names stay as they are."""
        codes, distinct = column.factorized
        if (empty := column.blank_codes).any():
            raise InputError(
                f"{self.where(empty[codes].argmax(), column)}: the name is empty. "
                "Fill it in, or remove the line."
            )
        if self.is_frame or column.is_parsed:
            return codes, pd.Index(distinct, dtype=distinct.dtype, tupleize_cols=False)
        if self.separator is not None and "\n" in "".join(distinct):
            for code, name in enumerate(distinct):
                if self.separator.strip(" ") in name.partition("\n")[2] and "\n" in name:
                    raise InputError(
                        f"{self.where((codes == code).argmax(), column)}: a quotation mark opens "
                        "here and takes in the lines after it. Close it or remove it."
                    )
        names = cells.names_from_text(distinct)
        if names.is_unique:
            return codes, names
        merged, names = pd.factorize(names)
        return merged[codes], names

    def values(self, columns: Sequence[Column], decimal: str | None, remedy: str) -> Values:
        """These columns as numbers. `remedy` ends the message about a cell that is not one."""
        numbers = np.empty((len(columns), len(self)))
        blank = np.zeros(numbers.shape, dtype=bool)
        for at, column in enumerate(columns):
            if column.is_parsed:
                numbers[at] = column.values
        unread = [at for at, column in enumerate(columns) if not column.is_parsed]
        if unread:
            numbers[unread], blank[unread] = self._read(
                [columns[at] for at in unread], decimal, remedy
            )
        if (wrong := (numbers < 0) | np.isinf(numbers)).any():
            line, at = np.argwhere(wrong.T)[0]
            raise InputError(
                f"{self.where(line, columns[at])}: {numbers[at, line]:g} is "
                f"{'infinite' if np.isinf(numbers[at, line]) else 'negative'}. Weights are finite "
                f"and 0 or more, and NA marks a pair that was not observed. {remedy}"
            )
        return Values(numbers, blank)

    def _read(self, columns: list[Column], decimal: str | None, remedy: str) -> Values:
        codes, distinct = Column(0, None, np.concatenate([c.values for c in columns])).factorized
        codes = codes.reshape(len(columns), len(self))

        def cell(among: Any) -> str:
            line, at = np.argwhere(np.isin(codes, among).T)[0]
            return f'{self.where(line, columns[at])}: "{shortened(distinct[codes[at, line]])}"'

        if decimal is None:
            decimal, doubtful = cells.decimal_mark(distinct.tolist(), self.separator)
            if doubtful is not None:
                raise InputError(
                    f"{cell(doubtful)} could have a decimal mark or a thousands mark. "
                    'Say which is the decimal mark with decimal="." or decimal=",".'
                )
        if decimal == ",":
            self.notes.append("Numbers have a decimal comma.")
        empty = is_blank(distinct)
        parsed = [cells.number(v, decimal if isinstance(v, str) else ".") for v in distinct]
        wrong = [code for code, v in enumerate(parsed) if v is None and not empty[code]]
        ticks = all(str(distinct[code]).strip().lower() in cells.PRESENT for code in wrong)
        if wrong and (not ticks or any(v is not None and v > 0 for v in parsed)):
            raise InputError(
                f"{cell(wrong)} is not a number. Use 1 or a weight for an edge, 0 for none, and "
                f"NA if it was not observed. {remedy}"
            )
        numbers = np.array(parsed, dtype=float)
        if wrong:
            numbers[wrong] = 1
            self.notes.append(f"Cells marked {listing(distinct[wrong])} are edges of weight 1.")
        return Values(numbers[codes], (empty & ~pd.isna(distinct))[codes])
