"""A sheet with one row node on each line and one column node in each column."""

from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from bcvjax.errors import InputError
from bcvjax.network import as_index, as_weights, listing, shortened
from bcvjax.readers import cells, vocabulary
from bcvjax.readers.draft import Draft
from bcvjax.readers.options import Options, is_none
from bcvjax.readers.sheet import Column, Sheet

_NOT_A_NODE = "If the column is not a node, leave it out with drop=."


def read_table(sheet: Sheet, options: Options, dropped_rows: list[str]) -> Draft:
    names = _name_column(sheet, options)
    sheet.notes.append(_description(sheet, names))
    if dropped_rows:
        sheet = _without_rows(sheet, names, dropped_rows)
        names = next(c for c in sheet.columns if names and c.position == names.position)
    counts = _count_columns(sheet, names, options)
    numbers, blank = sheet.values(counts, options.decimal, _NOT_A_NODE)
    row_labels = None if names is None else names.values
    if names is None and sheet.frame_index is not None:
        row_labels = sheet.frame_index.to_numpy()
    column_labels = [column.label for column in counts] if sheet.has_header else None
    if lines := _totals(numbers.T, row_labels, "row", options, sheet.notes):
        numbers, blank = np.delete(numbers, lines, axis=1), np.delete(blank, lines, axis=1)
        sheet = sheet.without(lines)
    if sums := _totals(numbers, column_labels, "column", options, sheet.notes):
        numbers, blank = np.delete(numbers, sums, axis=0), np.delete(blank, sums, axis=0)
        counts = [column for at, column in enumerate(counts) if at not in sums]
    _fill_blanks(numbers, blank, sheet, counts, options)
    return Draft(
        as_weights(numbers.T), _row_names(sheet, names), _column_names(sheet, counts), sheet.notes
    )


def _description(sheet: Sheet, names: Column | None) -> str:
    rows = f"row names from {names or 'the index'}" if names or sheet.is_frame else "no row names"
    return f"Read as a table with {'a' if sheet.has_header else 'no'} header and {rows}."


def _name_column(sheet: Sheet, options: Options) -> Column | None:
    if options.names is not None:
        return None if is_none(options.names) else sheet.find(options.names, "names")
    first = sheet.columns[0]
    texts = [column for column in sheet.columns if column.kind == "text"]
    if first.kind == "mark" and sum(column.kind == "mark" for column in sheet.columns) < 3:
        texts.insert(0, first)
    if first.label == "" and (first.distinct_share > 0.8 or first.kind == "text"):
        return next((c for c in [first, *texts] if c.label == "" and c.distinct_share == 1), first)
    if not sheet.is_frame and sheet.columns[-1].label == "":
        texts.insert(0, sheet.columns[-1])
    is_distinct = first.holds_integers and first.distinct_share == 1
    is_heading = first.kind != "blank" and vocabulary.is_heading(first.label)
    if is_heading and first.distinct_share == 1 and first.values.dtype.kind not in "bf":
        return first
    if distinct := [column for column in texts if column.distinct_share == 1]:
        return distinct[0]
    if first.kind in ("text", "mark") and len(first.factorized[1]) > 2:
        return first
    if not is_distinct or len(sheet) < 3 or len(sheet.columns) == 1:
        return next((column for column in texts if column.distinct_share > 0.8), None)
    numbers = np.array([cells.number(cell) for cell in first.values], dtype=float)
    if sheet.has_header and len(sheet) >= 5 and np.all(np.diff(numbers) == 1):
        if not sheet.is_frame:
            return first
    elif sheet.is_frame or (len(sheet) < 10 and np.any(np.diff(numbers) < 0)):
        return None
    raise InputError(
        f"The numbers in {first} are all different, so they could be row names or counts. "
        'Pass names=1 if they are names, or names="none" if they are counts.'
    )


def _without_rows(sheet: Sheet, names: Column | None, dropped: list[str]) -> Sheet:
    labels = [] if names is None else [cells.tidy(str(name)) for name in names.values]
    if absent := [name for name in dropped if name not in labels]:
        raise InputError(f"drop= has {listing(absent)}, but no row or column is called that.")
    sheet.notes.append(f"Left out the row(s) {listing(dropped)}, as asked.")
    return sheet.without(np.flatnonzero(np.isin(labels, dropped)))


def _count_columns(sheet: Sheet, names: Column | None, options: Options) -> list[Column]:
    others = [column for column in sheet.columns if column is not names]
    texts = [column for column in others if column.kind == "text" and not column.numbers.size]
    counts = [column for column in others if column not in texts]
    if not counts:
        raise InputError('No column holds numbers. If each line is a pair, pass layout="edges".')
    if texts:
        labels = [column.label or column.position + 1 for column in texts]
        sheet.notes.append(f"Left out the column(s) of text {listing(labels)}.")
    for column in counts[:4] + counts[-4:]:
        is_place = len(column.words) <= 2 and column.is_called(vocabulary.COORDINATES)
        is_time = column.is_called(vocabulary.TIMES) and column.holds_years
        is_second_name = column.words[-1:] == ["id"] and column.distinct_share == 1
        if options.layout is None and (is_time or is_second_name or is_place):
            raise InputError(
                f"The numbers in {column} seem to describe the rows, and not to count anything. "
                f'Pass drop="{shortened(column.label)}", or layout="table" to keep it as a node.'
            )
    return counts


def _totals(
    numbers: Float[np.ndarray, "nodes others"],
    labels: Any,
    side: str,
    options: Options,
    notes: list[str],
) -> list[int]:
    """The rows of `numbers` that add up the rest, as their values and their labels show."""
    count = len(numbers)
    if options.totals == "keep" or count < 2:
        return []
    called = [] if labels is None else [i for i, x in enumerate(labels) if vocabulary.is_total(x)]
    found: list[int] = []
    for at in sorted({0, count - 1, *called[:50]}):
        label = "" if labels is None else labels[at]
        words = vocabulary.words(label)
        is_summary = at in called or (len(words) == 1 and words[0] in vocabulary.SUMMARIES)
        name = f'the {side} "{shortened(label)}"' if words else f"{side} {at + 1}"
        adds_up = _adds_up(numbers, at, found[-1] + 1 if found else 0)
        # In a small or sparse table a sum can come about by chance.
        is_telling = count > 3 and (np.count_nonzero(numbers > 0, axis=0) > 2).sum() >= 3
        if adds_up and (is_summary or (is_telling and labels is not None and not words)):
            found.append(at)
        elif (adds_up and is_telling) or (is_summary and at == count - 1):
            if options.totals is None:
                doubt = "is the sum of the others" if adds_up else "is named like a summary"
                raise InputError(
                    f"It is not clear whether {name}, which {doubt}, is a node. "
                    'Pass totals="drop" to leave it out, or totals="keep".'
                )
            found.append(at)
        elif is_summary and options.totals == "drop":
            found.append(at)
        elif at in called:
            notes.append(f"Kept {name} as a node, since it is not the sum of the others.")
        if at in found:
            notes.append(f'Left out {name} as totals (totals="keep" keeps it).')
    return found


def _adds_up(numbers: Float[np.ndarray, "nodes others"], at: int, since: int) -> bool:
    """Whether a row is the sum of all the others, or of those since the last subtotal."""
    stated = numbers[at]
    known = ~np.isnan(stated)
    if not np.any(stated > 0):
        return False
    rest = np.nansum(numbers, axis=0) - np.nan_to_num(stated)
    sums = [rest, rest / 2, np.nansum(numbers[since:at], axis=0)] if since else [rest]
    if 1 < at < len(numbers) - 1:
        sums.append(np.nansum(numbers[:at], axis=0))
    return any(
        np.allclose(total[known], stated[known], rtol=2e-3, atol=0)
        and known[total > 0].mean() > 0.6
        for total in sums
    )


def _fill_blanks(
    numbers: Float[np.ndarray, "columns lines"],
    blank: Bool[np.ndarray, "columns lines"],
    sheet: Sheet,
    counts: list[Column],
    options: Options,
) -> None:
    meaning, zeros = options.blank, np.count_nonzero(numbers == 0)
    if sheet.is_frame and not blank.any():
        # NaN is unobserved, but pivot() also leaves it where a pair has no edge.
        blank = np.isnan(numbers)
        filled = numbers[~blank]
        if meaning is None and (zeros or np.any(filled != filled[:1])):
            meaning = "missing"
    elif meaning is None and not zeros:
        meaning = "zero"
    if not (empty := np.count_nonzero(blank)):
        return
    if meaning is None and zeros <= empty:
        line, at = np.argwhere(blank.T)[0]
        raise InputError(
            f"{sheet.where(line, counts[at])}: the cell is empty. With {empty:,} empty cells and "
            f"{zeros:,} zeros, it could mean either no edge or not observed. "
            'Pass blank="zero" or blank="missing".'
        )
    if meaning == "zero":
        numbers[blank] = 0
        sheet.notes.append(f'{empty:,} empty cell(s) are zeros (blank="missing" changes that).')
    else:
        sheet.notes.append(f'{empty:,} empty cell(s) are unobserved (blank="zero" changes that).')


def _row_names(sheet: Sheet, names: Column | None) -> pd.Index | None:
    if names is None:
        return None if sheet.frame_index is None else as_index(sheet.frame_index)
    column = next(column for column in sheet.columns if column.position == names.position)
    codes, distinct = sheet.names(column)
    if len(distinct) < len(codes):
        line = pd.Index(codes).duplicated().argmax()
        raise InputError(
            f'{sheet.where(line)}: the row name "{shortened(distinct[codes[line]])}" is repeated. '
            "Give each row its own name, choose the column of names with names=, or pass "
            'layout="edges" if each line is a pair.'
        )
    return distinct


def _column_names(sheet: Sheet, counts: list[Column]) -> pd.Index | None:
    if not sheet.has_header:
        return None
    for column in counts:
        if column.label == "":
            raise InputError(f"The header has no name for {column}. Name it, or remove it.")
    labels = [column.label for column in counts]
    return as_index(labels) if sheet.is_frame else cells.names_from_text(labels)
