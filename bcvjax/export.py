"""Labels by name: as DataFrames, CSV and JSON, and on a networkx graph."""

import csv
import json
import math
import re
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bcvjax.errors import InputError, require
from bcvjax.network import Network, listing
from bcvjax.sides import SIDES, Side, sides

if TYPE_CHECKING:
    from bcvjax.results import Fit, Selection

# Text that already has the apostrophe gets another, so that distinct names stay distinct.
_FORMULA = re.compile(r"['\s]*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def label_table(side: Side) -> pd.DataFrame:
    table = {
        "label": side.groups.labels,
        "confidence": side.groups.confidence.astype(float).round(6),
        "degree": side.degrees,
        "weight": side.weights,
    }
    return pd.DataFrame(table, index=side.names.rename("name"))


def all_labels(fit: "Fit") -> pd.DataFrame:
    # As objects, so that one side's integer names are not cast to the other's floats.
    tables = {
        side.noun: label_table(side).reset_index().astype({"name": object}) for side in sides(fit)
    }
    return pd.concat(tables, names=["side"]).reset_index("side").reset_index(drop=True)


def csv_text(table: pd.DataFrame) -> str:
    """A table as CSV in which no cell is a formula to a spreadsheet."""
    text = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(
        **{
            name: pd.Series([_inert(cell) for cell in cells], cells.index, dtype=object)
            for name, cells in text.items()
        }
    )
    # Quoted, since a spreadsheet that splits at semicolons would find new cells inside a name.
    return safe.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def _inert(cell: Any) -> Any:
    if isinstance(cell, int | float | np.number):
        return cell
    text = str(cell)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def network_record(network: Network) -> dict[str, Any]:
    """The size of a network, and how it was read."""
    return {
        "rows": network.shape[0],
        "columns": network.shape[1],
        "edges": network.n_edges,
        "weight_sum": network.weight_sum,
        "unobserved": network.n_missing,
        "binary": network.is_binary,
        "notes": list(network.notes),
    }


def fit_record(fit: "Fit") -> dict[str, Any]:
    record = {
        "k": fit.k,
        "method": fit.method,
        "seed": fit.options.seed,
        "likelihood": fit.likelihood,
        "network": network_record(fit.network),
        "block_matrix": fit.block_matrix,
        "rates": fit.rates,
    }
    for name, side in zip(SIDES, sides(fit), strict=True):
        record[name] = label_table(side).reset_index()
    return _plain(record)


def search_record(result: "Selection") -> dict[str, Any]:
    record = {
        "plausible": result.plausible,
        "has_structure": result.has_structure,
        "stop_reason": result.stop_reason,
        "split": result.split,
        "folds_run": result.folds_run,
        "penalty_factor": result.penalty_factor,
        "losses": result.losses,
        "k_frequencies": None if result.stability is None else result.k_frequencies,
    }
    return _plain(record)


def json_text(record: dict[str, Any]) -> str:
    return json.dumps(record, allow_nan=False) + "\n"


def _plain(value: Any) -> Any:
    """The nearest value that strict JSON has."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, pd.DataFrame):
        return _plain(value.to_dict("records"))
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    return str(value)


def to_networkx(fit: "Fit", graph: Any, prefix: str) -> Any:
    graph = _new_graph(fit) if graph is None else graph
    # Both sides are found before either is written, so that an error leaves the graph as it was.
    for side, nodes in [(side, _nodes_in(graph, side)) for side in sides(fit)]:
        for node, line in zip(nodes, label_table(side).to_dict("records"), strict=True):
            graph.nodes[node].update(
                {f"{prefix}{side.noun}_{name}": value for name, value in line.items()}
            )
    return graph


def _new_graph(fit: "Fit") -> Any:
    graph = require("networkx", "formats").Graph()
    rows, columns = (side.names.tolist() for side in sides(fit))
    if not set(rows).isdisjoint(columns):
        rows, columns = [("row", name) for name in rows], [("column", name) for name in columns]
    graph.add_nodes_from(rows, bipartite=0)
    graph.add_nodes_from(columns, bipartite=1)
    edges = fit.network.matrix.tocoo()
    graph.add_weighted_edges_from(
        (rows[i], columns[j], weight)
        for i, j, weight in zip(edges.row, edges.col, edges.data.tolist(), strict=True)
    )
    return graph


def _nodes_in(graph: Any, side: Side) -> list[Any]:
    nodes = [(side.noun, name) if (side.noun, name) in graph else name for name in side.names]
    if absent := [node for node in nodes if node not in graph]:
        raise InputError(
            f"The graph has no node for the {side.noun}s {listing(absent)}. Pass the graph that "
            "the network came from, or none to get a new one."
        )
    return nodes
