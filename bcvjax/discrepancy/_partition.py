"""A table with its labels, cut into blocks."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from jaxtyping import Int, Shaped

from bcvjax.errors import InputError
from bcvjax.network import Network
from bcvjax.results import Fit
from bcvjax.spectra._input import HostMatrix, Kind, Part, whole_table

_DENSE_ENTRIES = 2**14
_MOST_BLOCKS = 250_000


class Labelled(NamedTuple):
    network: Network
    row_labels: Shaped[np.ndarray, " rows"]
    column_labels: Shaped[np.ndarray, " columns"]


class Group(NamedTuple):
    label: Any
    members: Int[np.ndarray, " members"]


def read_labelled(table: Any, row_labels: Any, column_labels: Any, kind: Kind) -> Labelled:
    """Labels may also come inside a result of `select`, `fit` or `spectral_clusters`."""
    if isinstance(table, Fit) and row_labels is None:
        row_labels = table
    if hasattr(row_labels, "row_labels"):
        row_labels, column_labels = row_labels.row_labels, row_labels.column_labels
    network = whole_table(table, kind)
    if column_labels is None and kind != "table":
        column_labels = row_labels
    if row_labels is None or column_labels is None:
        raise InputError("Give row_labels and column_labels, or a result that holds them.")
    rows = _aligned(row_labels, network.row_names, "row")
    columns = _aligned(column_labels, network.column_names, "column")
    if kind == "undirected" and not np.array_equal(rows, columns):
        raise InputError('An undirected graph has one partition. Give one, or use kind="table".')
    return Labelled(network, rows, columns)


def unsplit(table: Any, kind: Kind) -> Labelled:
    """The partition with one group on each side."""
    network = whole_table(table, kind)
    return Labelled(network, np.zeros(network.shape[0], int), np.zeros(network.shape[1], int))


def groups(labels: Shaped[np.ndarray, " nodes"]) -> list[Group]:
    if pd.isna(labels).any():
        raise InputError("Some labels are missing. Give every row and column a group.")
    codes, names = pd.factorize(labels, sort=True)
    members = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return [Group(*group) for group in zip(names.tolist(), members, strict=True)]


def kept_groups(labelled: Labelled, part: Part) -> tuple[list[Group], list[Group]]:
    return groups(labelled.row_labels[part.rows]), groups(labelled.column_labels[part.columns])


def cut_up(
    matrix: sp.csr_array, row_groups: list[Group], column_groups: list[Group], kind: Kind
) -> Iterator[tuple[Group, Group, HostMatrix]]:
    """Every block; in an undirected graph those with a ≤ b, since the rest mirror them."""
    if len(row_groups) * len(column_groups) > _MOST_BLOCKS:
        raise InputError(
            f"The labels make {len(row_groups):,} × {len(column_groups):,} blocks, past the limit "
            f"of {_MOST_BLOCKS:,}. Check that they name groups, and not nodes."
        )
    for a, rows in enumerate(row_groups):
        band = matrix[rows.members].tocsc()
        for columns in column_groups[a if kind == "undirected" else 0 :]:
            yield rows, columns, quickest_form(band[:, columns.members])


def quickest_form(entries: HostMatrix) -> HostMatrix:
    cells = entries.shape[0] * entries.shape[1]
    if sp.issparse(entries) and cells <= max(_DENSE_ENTRIES, 8 * entries.size):
        return sp.coo_array(entries).toarray()
    return entries


def _aligned(labels: Any, names: Shaped[np.ndarray, " nodes"], side: str) -> np.ndarray:
    if isinstance(labels, dict | pd.Series):
        by_name = pd.Series(labels)
        is_named = by_name.index.is_unique and pd.Index(names).isin(by_name.index).all()
        if is_named:
            return by_name.loc[names].to_numpy()
        if isinstance(labels, dict) or by_name.index.isin(names).any():
            raise InputError(f"The {side} labels' index lacks or repeats a name. Name each once.")
    values = np.asarray(labels)
    if values.shape != names.shape:
        raise InputError(
            f"The table has {len(names):,} {side}s, but the {side} labels have shape "
            f"{values.shape}. Give one label for each."
        )
    return values
