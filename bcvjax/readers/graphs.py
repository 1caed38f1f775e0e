"""networkx graphs, and the GML and GraphML files that networkx reads."""

import io
import re
from collections import Counter
from numbers import Real
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np

from bcvjax.errors import InputError, require
from bcvjax.network import as_index, listing, shortened
from bcvjax.readers import cells
from bcvjax.readers.draft import Draft, from_pairs
from bcvjax.readers.options import Options, is_none

_SIDE_ATTRIBUTES = ("bipartite", "type", "side", "mode", "kind")
_WEIGHT_ATTRIBUTES = ("weight", "Weight", "value")


def read_gml(text: str, options: Options) -> Draft:
    networkx = require("networkx", "formats")
    # Other programs repeat an edge without declaring a multigraph, which networkx refuses.
    if not re.search(r"^\s*multigraph\s+1", text, re.MULTILINE):
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    try:
        graph = networkx.parse_gml(text, label=None)
    except (networkx.NetworkXError, RecursionError, TypeError, AttributeError) as error:
        raise InputError(f"The GML is not valid ({error}). Export it again.") from error
    return _read_file_graph(graph, "GML", options)


def read_graphml(data: bytes, options: Options) -> Draft:
    networkx = require("networkx", "formats")
    try:
        graph = networkx.read_graphml(io.BytesIO(data))
    except (networkx.NetworkXError, ParseError, LookupError, ValueError) as error:
        raise InputError(f"The GraphML is not valid ({error}). Export it again.") from error
    for _, attributes in graph.nodes(data=True):
        attributes.update(graph.graph.get("node_default", {}) | attributes)
    for *_, attributes in graph.edges(data=True):
        attributes.update(graph.graph.get("edge_default", {}) | attributes)
    return _read_file_graph(graph, "GraphML", options)


def _read_file_graph(graph: Any, kind: str, options: Options) -> Draft:
    draft = read_graph(graph, options, kind)
    sides = [side for side in (draft.row_names, draft.column_names) if side is not None]
    names = [cells.names_from_text([str(node) for node in side]) for side in sides]
    for attribute in ("name", "label", "Label"):
        if all(attribute in attributes for _, attributes in graph.nodes(data=True)):
            labels = [[str(graph.nodes[node][attribute]) for node in side] for side in sides]
            named = [cells.names_from_text(side) for side in labels]
            if all(side.is_unique for side in named):
                names = named
                break
            draft.notes.append(f'The attribute "{attribute}" repeats, so it is not used as names.')
    draft.row_names, draft.column_names = names
    return draft


def read_graph(graph: Any, options: Options, kind: str = "a networkx graph") -> Draft:
    options.allow(kind, "side", "weight", *(["encoding"] if kind == "GML" else []))
    if not graph.number_of_edges():
        raise InputError("The graph has no edges. A network needs at least one.")
    rows, columns, how = _sides(graph, options)
    row_at, column_at = ({node: at for at, node in enumerate(side)} for side in (rows, columns))
    edges = list(graph.edges(data=True))
    pairs = []
    for u, v, _ in edges:
        u, v = (u, v) if u in row_at else (v, u)
        if u not in row_at or v not in column_at:
            raise InputError(
                f"The edge between {listing([u, v])} joins two nodes of one side ({how}). Remove "
                "it, name another attribute with side=, or pass same_nodes=True for flows."
            )
        pairs.append((row_at[u], column_at[v]))
    attribute, weights = _weights(edges, options)
    if options.same_nodes and not graph.is_directed():
        pairs += [(j, i) for i, j in pairs]
        weights = None if weights is None else np.tile(weights, 2)
    weighting = f'weights from "{attribute}"' if attribute else "no weights"
    i, j = np.array(pairs).T
    notes = [f"Read as {kind}: {how}, {weighting}."]
    return from_pairs(i, j, weights, as_index(rows), as_index(columns), notes)


def _sides(graph: Any, options: Options) -> tuple[list[Any], list[Any], str]:
    nodes = dict(graph.nodes(data=True))
    if options.same_nodes:
        return list(nodes), list(nodes), "every node is on both sides"
    for attribute in _SIDE_ATTRIBUTES if options.side is None else [options.side]:
        values = {node: attributes.get(attribute) for node, attributes in nodes.items()}
        kinds = list(Counter(str(value) for value in values.values() if value is not None))
        unmarked = [node for node, value in values.items() if value is None]
        if len(kinds) == 2 and not unmarked:
            # By convention 0 or False marks the rows; otherwise the first node is a row.
            numbered = all(cells.kind_of(kind) == "number" for kind in kinds)
            first = min(kinds, key=lambda kind: cells.number(kind) or 0) if numbered else kinds[0]
            rows = [node for node, value in values.items() if str(value) == first]
            columns = [node for node, value in values.items() if str(value) != first]
            return rows, columns, f'rows have {attribute} "{shortened(first)}"'
        if options.side is not None or (attribute == "bipartite" and kinds):
            problem = f"{listing(unmarked)} lack it" if unmarked else f"it has {listing(kinds)}"
            raise InputError(
                f'The attribute "{attribute}" must give every node one of two values, but '
                f"{problem}. Correct it, or name another with side=."
            )
    return _sides_from_edges(graph)


def _sides_from_edges(graph: Any) -> tuple[list[Any], list[Any], str]:
    networkx = require("networkx", "formats")
    if graph.is_directed():
        rows = [node for node, degree in graph.out_degree if degree]
        columns = [node for node, degree in graph.in_degree if degree]
        if len(rows) + len(columns) == len(graph) and set(rows).isdisjoint(columns):
            return rows, columns, "edges point from rows to columns"
    graph = graph.to_undirected(as_view=True)
    if not networkx.is_bipartite(graph):
        raise InputError(
            "The graph is not bipartite: its nodes cannot be split so that every edge joins the "
            "two sides. For flows among one set of nodes, pass same_nodes=True."
        )
    if not networkx.is_connected(graph):
        raise InputError(
            "The graph is in several parts, so its edges do not show which side each node is on. "
            'Give the nodes a "bipartite" attribute of 0 or 1, or name an attribute with side=.'
        )
    colours = networkx.bipartite.color(graph)
    first = next(iter(graph))
    rows = [node for node in graph if colours[node] == colours[first]]
    columns = [node for node in graph if colours[node] != colours[first]]
    return rows, columns, f'the sides follow from the edges, with "{shortened(first)}" a row'


def _weights(edges: list[Any], options: Options) -> tuple[str | None, np.ndarray | None]:
    if is_none(options.weight):
        return None, None
    present = {name for *_, attributes in edges for name in attributes}
    if options.weight is not None and options.weight not in present:
        raise InputError(
            f'No edge has the attribute "{options.weight}". Edges have: '
            f"{listing(sorted(present, key=str), 12) or 'none'}."
        )
    wanted = _WEIGHT_ATTRIBUTES if options.weight is None else [options.weight]
    attribute = next((name for name in wanted if name in present), None)
    if attribute is None:
        return None, None
    weights = np.empty(len(edges))
    for at, (u, v, attributes) in enumerate(edges):
        value = attributes.get(attribute, 1)
        weight = value if isinstance(value, Real) else cells.number(value)
        if weight is None:
            raise InputError(
                f'The edge between {listing([u, v])} has the {attribute} "{shortened(value)}", '
                'which is not a number. Correct it, or pass weight="none".'
            )
        weights[at] = float(weight)
    return attribute, weights
