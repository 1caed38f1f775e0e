"""From a draft to a Network: the options that apply to every kind of input."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bcvjax.errors import InputError
from bcvjax.network import Network, as_index, listing
from bcvjax.readers.draft import Draft
from bcvjax.readers.node_lists import node_list, pair_list, positions
from bcvjax.readers.options import Options


class _Growing:
    """A matrix whose nodes can be put in another order, added to, and pairs of them hidden."""

    def __init__(self, draft: Draft) -> None:
        self.matrix = draft.matrix
        self.names = [
            as_index(np.arange(count)) if names is None else names
            for names, count in zip(
                (draft.row_names, draft.column_names), draft.matrix.shape, strict=True
            )
        ]

    def arrange(self, axis: int, names: pd.Index, at: np.ndarray) -> None:
        """Give a side these names, with its present nodes at the positions `at`."""
        entries = self.matrix.tocoo()
        coordinates = list(entries.coords)
        coordinates[axis] = at[coordinates[axis]]
        self.names[axis] = names
        shape = tuple(map(len, self.names))
        self.matrix = sp.csr_array((entries.data, tuple(coordinates)), shape)

    def extend(self, axis: int, names: pd.Index) -> None:
        present = self.names[axis]
        self.arrange(axis, as_index([*present, *names]), np.arange(len(present)))

    def hide(self, rows: np.ndarray, columns: np.ndarray) -> tuple[int, int]:
        """Make pairs unobserved. Returns how many they are, and how many had an edge."""
        mask = sp.csr_array((np.ones(len(rows), dtype=bool), (rows, columns)), self.matrix.shape)
        edges = np.count_nonzero(self.matrix.multiply(mask).data > 0)
        self.matrix = self.matrix + mask * np.nan
        return mask.nnz, int(edges)


def complete(draft: Draft, options: Options) -> Network:
    network, notes = _Growing(draft), list(draft.notes)
    if not {"rows", "columns", "same_nodes", "missing", "binary"}.isdisjoint(options.given()):
        _check_names(network)
    lists = [options.rows, options.columns]
    if options.same_nodes:
        lists = [lists[axis] if lists[axis] is not None else lists[1 - axis] for axis in (0, 1)]
    for axis, given in enumerate(lists):
        if given is not None:
            notes.append(_take_nodes(network, axis, given, draft, options))
    if options.same_nodes:
        notes.append(_share_nodes(network, draft))
    elif _look_like_flows(*network.names):
        notes.append(
            "Most names are on both sides, as separate nodes. For flows among one set of nodes, "
            "same_nodes=True makes the diagonal unobserved."
        )
    if options.missing is not None:
        can_add = [
            not (draft.lists_every_node or options.same_nodes) and given is None for given in lists
        ]
        notes += _hide_pairs(network, can_add, options)
    if options.binary:
        weights = network.matrix.data
        is_edge = (weights > 0) & np.isfinite(weights)
        if np.any(weights[is_edge] != 1):
            notes.append("Weights are dropped: every edge counts 1.")
        weights[is_edge] = 1
    return Network(network.matrix, *network.names, notes=notes)


def _check_names(network: _Growing) -> None:
    """Names are about to be looked up, so let Network refuse those that it would not take."""
    shape = network.matrix.shape
    if shape != tuple(map(len, network.names)) or not all(n.is_unique for n in network.names):
        Network(network.matrix, *network.names)


def _take_nodes(network: _Growing, axis: int, given: Any, draft: Draft, options: Options) -> str:
    side, present = ("rows", "columns")[axis], network.names[axis]
    names = node_list(given, present, options)
    if not names.is_unique:
        raise InputError(f"{side}= repeats {listing(names[names.duplicated()])}. List each once.")
    at = positions(names, present)
    is_unnamed = (draft.row_names, draft.column_names)[axis] is None
    is_numbered = draft.lists_every_node and present.dtype.kind == "i" and np.all(at < 0)
    if len(names) == len(present) and (is_unnamed or is_numbered):
        network.names[axis] = names
        return f"The {side} are named, in order, from {side}=."
    if np.any(at < 0):
        raise InputError(
            f"{side}= has {len(names):,} names and lacks {listing(present[at < 0])}. "
            f"It must list all the {side}, spelled as in the network."
        )
    network.arrange(axis, names, at)
    added = np.delete(names.to_numpy(), at)
    return f"Took {len(names):,} {side} from {side}=" + (
        f", which adds {listing(added)}." if len(added) else "."
    )


def _share_nodes(network: _Growing, draft: Draft) -> str:
    rows, columns = network.names
    if draft.row_names is None and draft.column_names is None and len(rows) != len(columns):
        raise InputError(
            f"same_nodes=True needs a square matrix, and this is {len(rows):,} × {len(columns):,}."
        )
    at = positions(rows, columns)
    if np.all(at < 0):
        raise InputError(
            f"same_nodes=True needs names that are on both sides, but the rows are {listing(rows)} "
            f"and the columns {listing(columns)}. Spell them alike, or leave the option out."
        )
    network.extend(0, columns[at < 0])
    everyone = network.names[0]
    network.arrange(1, everyone, positions(everyone, columns))
    diagonal = np.arange(len(everyone))
    _, loops = network.hide(diagonal, diagonal)
    note = f"Both sides have the same {len(everyone):,} nodes, and the diagonal is unobserved"
    return note + (f", which hides {loops:,} edge(s) from a node to itself." if loops else ".")


def _look_like_flows(rows: pd.Index, columns: pd.Index) -> bool:
    if rows.dtype.kind != "O" or columns.dtype.kind != "O":
        return False
    return bool(rows[:1000].isin(columns).mean() > 0.8 and columns[:1000].isin(rows).mean() > 0.8)


def _hide_pairs(network: _Growing, can_add: list[bool], options: Options) -> list[str]:
    notes, found = [], []
    pairs = pair_list(options.missing, network.names[0], network.names[1], options)
    for axis, (side, wanted) in enumerate(zip(("row", "column"), pairs, strict=True)):
        at = positions(network.names[axis], wanted)
        if len(new := wanted[at < 0].unique()):
            if not can_add[axis] or np.all(at < 0):
                raise InputError(
                    f"missing= has the {side} {listing(new)}, but the network's {side}s are "
                    f"{listing(network.names[axis])}. Give each pair as a row name, then a "
                    f"column name, and list nodes that have no edge with {side}s=."
                )
            network.extend(axis, new)
            notes.append(f"missing= adds the {side}(s) {listing(new)}, with no edge.")
            at = positions(network.names[axis], wanted)
        found.append(at)
    count, edges = network.hide(*found)
    note = f"{count:,} pair(s) from missing= are unobserved"
    return [*notes, note + (f", which hides {edges:,} edge(s)." if edges else ".")]
