"""A sheet with one pair of nodes on each line."""

import re

import numpy as np
import pandas as pd

from bcvjax.errors import InputError
from bcvjax.network import listing
from bcvjax.readers import cells, vocabulary
from bcvjax.readers.draft import Draft, from_pairs
from bcvjax.readers.options import Options, is_none
from bcvjax.readers.sheet import Column, Sheet, is_blank

_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}|\d{4}/\d\d?/\d\d?")


def read_edge_list(sheet: Sheet, options: Options) -> Draft:
    sheet = _without_stray_lines(sheet, options)
    source, target = _ends(sheet, options)
    others = [column for column in sheet.columns if column not in (source, target)]
    weight = _weight(sheet, others, options)
    notes = sheet.notes
    notes.append(
        f"Read as an edge list{'' if sheet.has_header else ' with no header'}: rows from "
        f"{source}, columns from {target}, {f'weights from {weight}' if weight else 'no weights'}."
    )
    if unused := [str(column) for column in others if column is not weight]:
        more = f" and {len(unused) - 6} more" if len(unused) > 6 else ""
        notes.append(f"Did not use {', '.join(unused[:6])}{more}.")
    (rows, row_names), (columns, column_names) = sheet.names(source), sheet.names(target)
    weights = None if weight is None else _weights(sheet, weight, options)
    for column, names in ((source, row_names), (target, column_names)):
        notes += _doubts_about_names(column, names)
    draft = from_pairs(rows, columns, weights, row_names, column_names, notes)
    draft.lists_every_node = False
    return draft


def is_aside(column: Column) -> bool:
    """Whether a column says when or remarks, and so is neither a side nor a weight."""
    if column.is_called(vocabulary.WEIGHTS):
        return False
    if column.words and column.words[-1] in vocabulary.TIMES | vocabulary.REMARKS:
        return column.kind != "number" or column.words[0] in vocabulary.HEADINGS or _is_time(column)
    if column.kind == "text":
        return all(_DATE.match(str(cell)) for cell in column.sample)
    return column.position >= 2 and not is_name(column) and column.holds_timestamps


def _is_line_number(column: Column) -> bool:
    """R and pandas write their index as a first column with no label."""
    return column.label == "" and column.position <= 0 and column.distinct_share == 1


def _is_time(column: Column) -> bool:
    return column.holds_years or column.holds_timestamps


def is_name(column: Column) -> bool:
    """Whether a column's cells or its label show that it names nodes."""
    if column.words and column.words[-1] in vocabulary.WEIGHTS:
        return False
    return column.kind in ("text", "mark") or _is_identifier(column)


def _is_identifier(column: Column) -> bool:
    return (
        bool(column.words)
        and column.words[-1].endswith("id")
        and (vocabulary.is_heading(column.label))
    )


def labelled_ends(columns: list[Column]) -> list[Column]:
    """The two columns called source and target, or the like, in that order."""
    by_label = {" ".join(column.words): column for column in reversed(columns)}
    for first, second in vocabulary.ENDS:
        if first in by_label and second in by_label:
            return [by_label[first], by_label[second]]
    return []


def _ends(sheet: Sheet, options: Options) -> tuple[Column, Column]:
    source = None if options.source is None else sheet.find(options.source, "source")
    target = None if options.target is None else sheet.find(options.target, "target")
    if source and target:
        if source is target:
            raise InputError(f"source= and target= are both {source}. Give two columns.")
        return source, target
    columns = sheet.columns
    if options.weight is not None and not is_none(options.weight):
        columns = [c for c in columns if c is not sheet.find(options.weight, "weight")]
    ends = labelled_ends(columns) or _likely_ends(columns)
    if given := source or target:
        ends = [column for column in ends if column is not given]
        ends.insert(0 if source else len(ends), given)
    if len(ends) != 2:
        labels = [column.label or column.position + 1 for column in ends or columns]
        raise InputError(
            "An edge list needs two columns of names, and it is not clear which of "
            f"{listing(labels, 8)} they are. Name them with source= (rows) and target= (columns)."
        )
    for end in ends:
        if end is not given and not is_name(end) and end.is_called(vocabulary.WEIGHTS):
            raise InputError(
                f"An edge list needs two columns of names, and {end} seems to hold weights. "
                "Add the other column or, if it does name nodes, pass source= and target=."
            )
    return ends[0], ends[1]


def _likely_ends(columns: list[Column]) -> list[Column]:
    """The columns that could name nodes, narrowed down to two where that is safe."""
    for is_wanted in (
        lambda c: c.kind != "blank" and not _is_line_number(c),
        lambda c: is_name(c) or not c.is_called(vocabulary.WEIGHTS),
        lambda c: not is_aside(c),
        lambda c: is_name(c) or c.holds_integers,
        lambda c: not (c.words == ["id"] and c.distinct_share == 1),
        lambda c: c.position < 2 or not is_name(c) or len(c.factorized[1]) > 1,
    ):
        if len(columns) > 2 and len(kept := list(filter(is_wanted, columns))) >= 2:
            columns = kept
    names = [column for column in columns if is_name(column)]
    identifiers = [column for column in names if _is_identifier(column)]
    if len(columns) == 2 or all(column in columns[:2] for column in names):
        return columns[:2]
    if len(identifiers) == 2 and identifiers == columns[:2]:
        return identifiers
    # Numbered nodes may come before the text, as in user, item, colour, size.
    numbered = [c for c in columns[: columns.index(names[-1])] if c not in names]
    could_be_ends = len(numbered) >= 2 or any(vocabulary.is_heading(c.label) for c in numbered)
    return names if len(names) == 2 and not could_be_ends else columns


def _weight(sheet: Sheet, others: list[Column], options: Options) -> Column | None:
    if options.weight is not None:
        return None if is_none(options.weight) else sheet.find(options.weight, "weight")
    for column in others:
        if {str(cell).strip().lower() for cell in column.sample} in ({"yes", "no"}, {"y", "n"}):
            raise InputError(
                f"It is not clear whether a no in {column} means that there is no edge. If so, "
                'write 1 and 0; if every line is an edge, pass weight="none".'
            )
    others = [c for c in others if c.kind != "blank" and not is_aside(c) and not is_name(c)]
    others = [c for c in others if not _is_line_number(c)]
    exact = [column for column in others if column.words == ["weight"]]
    labelled = exact or [column for column in others if column.is_called(vocabulary.WEIGHTS)]
    candidates = labelled or others
    if not candidates:
        return None
    if len(candidates) > 1:
        labels = [column.label or column.position + 1 for column in candidates]
        doubt = f"Any of the columns {listing(labels, 8)} could hold the weights."
    elif not labelled and candidates[0].holds_years:
        doubt = f"The numbers in {candidates[0]} could be years or weights."
    elif not labelled and _counts_up(candidates[0]):
        doubt = f"The numbers in {candidates[0]} could be line numbers or weights."
    else:
        return candidates[0]
    if options.binary and all(column.numbers.all() for column in candidates):
        return None
    raise InputError(f'{doubt} Name the weights with weight=, or pass weight="none".')


def _counts_up(column: Column) -> bool:
    start = np.array([cells.number(cell) for cell in column.values[:20]], dtype=float)
    return len(start) == 20 and bool(np.all(np.diff(start) == 1))


def _weights(sheet: Sheet, column: Column, options: Options) -> np.ndarray:
    if column.values.dtype == float and 0 <= column.values.min() <= column.values.max() < np.inf:
        return column.values
    remedy = 'If these are not weights, choose another column with weight=, or weight="none".'
    (weights,), (blank,) = sheet.values([column], options.decimal, remedy)
    if blank.any():
        if options.blank is None:
            raise InputError(
                f"{sheet.where(blank.argmax(), column)}: the weight is empty ({blank.sum():,} such "
                'in all). Pass blank="zero" if that means no edge, or blank="missing" if the pair '
                "was not observed."
            )
        weights[blank] = 0 if options.blank == "zero" else np.nan
        sheet.notes.append(f"{blank.sum():,} empty weights are taken as {options.blank}.")
    return weights


def _without_stray_lines(sheet: Sheet, options: Options) -> Sheet:
    """Without a line of totals, or the header again where files were joined."""
    first = sheet.columns[0]
    if sheet.has_header and not sheet.is_frame and not first.is_parsed:
        codes, distinct = first.factorized
        found = np.flatnonzero(distinct == first.label)
        lines = np.flatnonzero(codes == found[0]) if found.size else found
        for column in sheet.columns[1:]:
            lines = lines[column.values[lines].astype(str) == column.label]
        if 0 < lines.size < len(sheet):
            sheet.notes.append(f"Skipped {lines.size:,} line(s) that repeat the header.")
            sheet = sheet.without(lines)
    if options.totals != "keep" and len(sheet) > 1 and _ends_with_total(sheet):
        sheet.notes.append(f'Left out the total on {sheet.where(-1)} (totals="keep" keeps it).')
        sheet = sheet.without([len(sheet) - 1])
    return sheet


def _ends_with_total(sheet: Sheet) -> bool:
    last = np.array([column.values[-1] for column in sheet.columns], dtype=object)
    if not any(map(vocabulary.is_total, last)):
        return False
    sides = [at for at, column in enumerate(sheet.columns) if is_name(column)]
    if is_blank(last[sides if len(sides) >= 2 else slice(2)]).any():
        return True
    for column, cell in zip(sheet.columns, last, strict=True):
        if column.kind == "number" and (total := cells.number(cell)) and len(sheet) > 3:
            above = pd.to_numeric(pd.Series(column.values[:-1]), errors="coerce").sum()
            if np.isclose(above, total, rtol=1e-4):
                return True
    return False


def _doubts_about_names(column: Column, names: pd.Index) -> list[str]:
    doubts = []
    if alike := cells.lookalikes(names):
        doubts.append(f"In {column}, names as alike as {listing(alike)} are separate nodes.")
    if names.dtype.kind == "O" and (names.to_numpy() == "NA").any():
        doubts.append(f'In {column}, "NA" is the name of a node.')
    return doubts
