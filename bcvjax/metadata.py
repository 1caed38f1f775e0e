"""Groups against what else is known of the nodes: enrichment, and agreement with known labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from bcvjax.errors import InputError
from bcvjax.limits import check_memory
from bcvjax.metrics import adjusted_rand_index, misclustering
from bcvjax.network import as_index, listing
from bcvjax.sides import Side


@dataclass(frozen=True, eq=False)
class Agreement:
    """How the groups compare with known labels, over the `nodes` that have one.

    `matched` nodes agree under the best one-to-one matching, and `misclustering` is the share of
    the rest. `table` counts the nodes of each group (its index) with each known label.
    """

    adjusted_rand_index: float
    misclustering: float
    matched: int
    nodes: int
    table: pd.DataFrame = field(repr=False)


def agreement(side: Side, labels: Any) -> Agreement:
    columns = _by_node(side, labels)
    if columns.shape[1] != 1:
        raise InputError(f"The labels have the columns {listing(columns.columns)}. Pass one.")
    known = columns.iloc[:, 0].dropna()
    if known.map(_is_collection).any():
        raise InputError("Agreement takes one label a node. For several, use enrichment.")
    found, (codes, values) = side.groups.labels[known.index], pd.factorize(known)
    check_memory(8.0 * side.groups.k * len(values), f"a table of {len(values):,} known labels")
    counts = np.zeros((side.groups.k, len(values)), np.int64)
    np.add.at(counts, (found, codes), 1)
    table = pd.DataFrame(counts, columns=as_index(values)).rename_axis("group")
    wrong, nodes = misclustering(found, codes), len(known)
    matched = round(nodes * (1 - wrong))
    return Agreement(adjusted_rand_index(found, codes), wrong, matched, nodes, table)


def enrichment(side: Side, metadata: Any) -> pd.DataFrame:
    tables = [
        _enrichment_of(values.dropna(), side).assign(attribute=str(attribute))
        for attribute, values in _by_node(side, metadata).items()
        if values.notna().any()
    ]
    table = pd.concat(tables).sort_values(["group", "p_value"], ignore_index=True)
    table.insert(1, "attribute", table.pop("attribute"))
    return table


def _enrichment_of(values: pd.Series, side: Side) -> pd.DataFrame:
    """One attribute's table. `values` is indexed by node position, and has no gaps."""
    from scipy.stats import false_discovery_control, hypergeom  # Slow to import.

    nodes = len(values)
    sizes = np.bincount(side.groups.labels[values.index], minlength=side.groups.k)
    held = _categories(values)
    codes, names = pd.factorize(held)
    holders = pd.DataFrame({"node": held.index, "code": codes}).drop_duplicates()
    cells = holders.groupby([side.groups.labels[holders.node], "code"]).size()
    group, code = (cells.index.get_level_values(level).to_numpy() for level in (0, 1))
    count, size, total = cells.to_numpy(), sizes[group], np.bincount(holders.code)[code]
    # Most cells of a many-valued attribute have the same figures, and each tail is slow to sum.
    cases, case = np.unique(np.stack([count, total, size]), axis=1, return_inverse=True)
    p_value = hypergeom.sf(cases[0] - 1, nodes, cases[1], cases[2])[case.ravel()].clip(0, 1)
    # Values absent from a group get no line, but they were tested too, with a p-value of 1.
    tests = np.count_nonzero(sizes) * len(names)
    return pd.DataFrame(
        {
            "group": group,
            "category": pd.Series(names.take(code), dtype=object),
            "count": count,
            "share": count / size,
            "overall_share": total / nodes,
            "enrichment": count / size / (total / nodes),
            "p_value": p_value,
            "q_value": np.minimum(false_discovery_control(p_value) * tests / max(len(cells), 1), 1),
        }
    )


def _categories(values: pd.Series) -> pd.Series:
    """A line for each value that a node holds. Measurements are cut at their quartiles."""
    if values.dtype.kind == "f" and values.nunique() > 4 and (values % 1 > 0).any():
        # Quantiles of the finite values, as an infinite end has no interpolation.
        finite = values[np.isfinite(values)]
        return pd.qcut(values.clip(finite.min(), finite.max()), 4, duplicates="drop").astype(str)
    if values.dtype != object:
        return values
    return (
        values.map(lambda held: list(held) if _is_collection(held) else [held]).explode().dropna()
    )


def _is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset | np.ndarray)


def _by_node(side: Side, data: Any) -> pd.DataFrame:
    """The lines of `data` that belong to nodes, indexed by the nodes' positions."""
    table = _named_table(side, data)
    index = as_index(table.index)
    if not index.is_unique:
        raise InputError(
            f"These names have several lines: {listing(index[index.duplicated()].unique())}. "
            "Give each node one line, with a list where it holds several values."
        )
    positions = side.names.get_indexer(index)
    table = table.set_axis(positions)[positions >= 0].sort_index()
    if not table.notna().to_numpy().any():
        raise InputError(
            f"No {side.noun} has a value. The {side.noun}s are {_typed(side.names)}, and the "
            f"values are for {_typed(index)}. Check side=, and index the values by name."
        )
    return table


def _named_table(side: Side, data: Any) -> pd.DataFrame:
    if isinstance(data, Mapping):
        data = pd.Series(list(data.values()), as_index(data.keys()))
    if not isinstance(data, pd.Series | pd.DataFrame) and nw.dependencies.is_into_dataframe(data):
        data = pd.DataFrame(nw.from_native(data, eager_only=True).to_dict(as_series=False))
    if not isinstance(data, pd.Series | pd.DataFrame):
        values = list(data) if np.iterable(data) and not isinstance(data, str) else []
        if len(values) != len(side.names):
            raise InputError(
                f"Give a value for each of the {len(side.names):,} {side.noun}s, in order, or a "
                "Series, DataFrame or dict by name. For the other side, pass side=."
            )
        values = np.asarray(data).tolist() if hasattr(data, "__array__") else values
        return pd.Series(values, side.names).to_frame("value")
    table = data.to_frame(data.name or "value") if isinstance(data, pd.Series) else data
    if not (isinstance(table.index, pd.RangeIndex) and table.index.name is None):
        return table
    if isinstance(data, pd.DataFrame) and "name" in table:
        return table.set_index("name")
    # Line numbers 0, 1, ... would match most of the names 1, 2, ..., each to the wrong node.
    if not side.names.isin(table.index).all() and table.index.start == 0:
        raise InputError(
            f"The values are indexed 0, 1, 2, ..., and the {side.noun}s are {_typed(side.names)}. "
            f"Use set_index to name them, or pass a list in the order of {side.noun}_names."
        )
    return table


def _typed(names: pd.Index) -> str:
    return f"{listing(names)} ({names.inferred_type})"
