"""Networks from files, as people have them. docs/formats.md describes each format."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal

from bcvjax.network import Network
from bcvjax.readers.completion import complete
from bcvjax.readers.files import naming, read_file
from bcvjax.readers.options import Options

__all__ = ["read"]


def read(
    path: str | PathLike[str],
    *,
    layout: Literal["edges", "table"] | None = None,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    skip: int | None = None,
    header: bool | None = None,
    source: str | int | None = None,
    target: str | int | None = None,
    weight: str | int | None = None,
    names: str | int | None = None,
    drop: str | Sequence[str] | None = None,
    totals: Literal["drop", "keep"] | None = None,
    blank: Literal["zero", "missing"] | None = None,
    side: str | None = None,
    binary: bool = False,
    same_nodes: bool = False,
    rows: Any = None,
    columns: Any = None,
    missing: Any = None,
) -> Network:
    """Read a network from a file, whose format is told by its content.

    It takes edge lists and tables in CSV, TSV or a workbook, KONECT, MatrixMarket, Pajek,
    UCINET DL, GML, GraphML and npz, compressed or not. Most files need no option: the result's
    `notes` say how the file was read, and a file that can be read two ways raises an InputError
    that names the option to give. A column is given by its label, or its position from 1.

    Args:
        layout: "edges" for a pair on each line, "table" for a row node on each line.
        sheet: The worksheet, or the matrix of a file with several, by name or position from 1.
        separator: The character between cells, or "tab" or "space".
        decimal: The decimal mark, "." or ",".
        encoding: The text's encoding, if it is not UTF-8 and has no byte-order mark.
        skip: The number of lines above the header or the data.
        header: Whether the first line names the columns.
        source: The column of an edge list that names the rows.
        target: The column of an edge list that names the columns.
        weight: The column or the edge attribute that holds the weights, or "none".
        names: The column of a table that names the rows, or "none".
        drop: Labels of columns, or of a table's rows, to leave out.
        totals: Whether to "drop" or "keep" rows and columns that look like totals.
        blank: What an empty cell means: "zero", or "missing" for not observed.
        side: The node attribute that tells the two sides of a graph apart.
        binary: Drop the weights, so that every edge counts 1.
        same_nodes: Put every node on both sides, for flows. The diagonal is unobserved.
        rows: All the row names, those with no edge too: a list, a table or a file.
        columns: All the column names, likewise.
        missing: The unobserved (row name, column name) pairs: a list, a table or a file.
    """
    options = Options(**{name: value for name, value in locals().items() if name != "path"})
    with naming(path):
        return complete(read_file(path, options), options)
