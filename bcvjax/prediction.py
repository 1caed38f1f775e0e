"""Using a fit: expected entries, likely links and labels for new nodes."""

from typing import TYPE_CHECKING, Any

import jax
import numpy as np
import pandas as pd
import scipy.sparse as sp
from jaxtyping import Float, Int
from scipy.special import softmax

from bcvjax.errors import InputError
from bcvjax.inputs import as_network
from bcvjax.kernels.arrays import ArrayLike, padded_groups
from bcvjax.kernels.loss import Totals
from bcvjax.kernels.sparse import padded_nodes
from bcvjax.limits import check_memory
from bcvjax.methods.blockmodel import posterior
from bcvjax.methods.saturation import counts_per_edge, lift
from bcvjax.network import as_index, listing

if TYPE_CHECKING:
    from bcvjax.results import Fit

_SIDES = ("row", "column")
_PAIRS_AT_ONCE = 1 << 16
_IMPUTATIONS = 30

_posterior = jax.jit(posterior)


def predict(fit: "Fit", rows: Any, columns: Any) -> Float[np.ndarray, "..."]:
    i, j = _positions(fit, 0, rows), _positions(fit, 1, columns)
    try:
        i, j = np.broadcast_arrays(i, j)
    except ValueError as error:
        raise InputError(
            f"predict pairs {i.size:,} rows with {j.size:,} columns one to one, so their numbers "
            "must agree. For every row against every column, use predict(*np.ix_(rows, columns))."
        ) from error
    return _expected(fit, i.ravel(), j.ravel()).reshape(i.shape)[()]


def _expected(
    fit: "Fit", i: Int[np.ndarray, " pairs"], j: Int[np.ndarray, " pairs"]
) -> Float[np.ndarray, " pairs"]:
    means = np.empty(len(i))
    for first in range(0, len(i), _PAIRS_AT_ONCE):
        part = slice(first, first + _PAIRS_AT_ONCE)
        left = fit.rows.activity[i[part]] @ fit.rates
        means[part] = np.einsum("pk,pk->p", left, fit.columns.activity[j[part]])
    if not fit.network.is_binary:
        return means
    means /= fit.unit
    if fit.likelihood == "poisson":
        means /= counts_per_edge(means)
    return means.clip(0, 1) * fit.unit


def likely_links(fit: "Fit", row: Any, column: Any, top: int) -> pd.DataFrame:
    if (row is None) == (column is None) or top < 1:
        raise InputError("Name one node, as row= or as column=, and use a top of 1 or more.")
    axis, network = int(row is None), fit.network
    node = _positions(fit, axis, column if axis else row)
    if node.ndim:
        raise InputError(f"likely_links takes one {_SIDES[axis]}'s name, not a list.")
    edges, missing = ((m.T if axis else m)[[node]].toarray()[0] for m in _matrices(network))
    others = np.flatnonzero(edges == 0)
    pairs = np.full(others.size, node), others
    expected = _expected(fit, pairs[axis], pairs[1 - axis])
    order = np.argsort(-expected, kind="stable")[:top]
    return pd.DataFrame(
        {"expected": expected[order], "unobserved": missing[others[order]]},
        index=as_index(_names(fit, 1 - axis)[others[order]]).rename(_SIDES[1 - axis]),
    )


def label_new(fit: "Fit", axis: int, data: Any, read_options: dict[str, Any]) -> pd.DataFrame:
    new = as_network(data, **read_options)
    names = new.row_names, new.column_names
    known = _positions(fit, 1 - axis, names[1 - axis])
    if fit.network.is_binary and not new.is_binary:
        raise InputError("The model is binary and the new nodes have weights. Pass binary=True.")
    size = fit.network.shape[1 - axis]
    sides = names[1 - axis], _names(fit, 1 - axis)
    if len(known) != size and all(np.array_equal(side, np.arange(len(side))) for side in sides):
        raise InputError(
            f"The new {_SIDES[axis]}s have {len(known):,} entries each, and the network has "
            f"{size:,} {_SIDES[1 - axis]}s. Give every entry, with NaN for the unobserved."
        )
    placed = sp.csr_array((np.ones(len(known)), (np.arange(len(known)), known)), (len(known), size))
    edges, missing = ((m.T if axis else m) @ placed for m in _matrices(new))
    edges = edges.sign() if fit.network.is_binary else edges / fit.unit
    memberships = memberships_given(fit, axis, edges, missing)
    table = {"label": memberships.argmax(1), "confidence": memberships.max(1)}
    return pd.DataFrame(table, index=as_index(names[axis]).rename(_SIDES[axis]))


def memberships_given(
    fit: "Fit", axis: int, edges: sp.sparray, missing: sp.sparray
) -> Float[np.ndarray, "nodes k"]:
    """One E-step for nodes whose entries, in the fit's unit, are the rows of `edges`."""
    own, other = (fit.rows, fit.columns)[axis], (fit.rows, fit.columns)[1 - axis]
    is_bernoulli = fit.likelihood == "bernoulli"
    activity = other.activity.astype(float)
    density = fit.network.mean_entry / fit.unit
    rates = (fit.rates.T if axis else fit.rates) / fit.unit
    nodes, width = edges.shape[0], padded_groups(max(fit.k))

    def padded(array: Any, *shape: int) -> Float[ArrayLike, "..."]:
        extra = [(0, size - given) for size, given in zip(shape, array.shape, strict=True)]
        return np.pad(array, extra).astype(np.float32)

    totals = (
        edges @ (activity if is_bernoulli else other.memberships),
        activity.sum(0) - missing @ activity,
    )
    found = _posterior(
        Totals(*(padded(part, padded_nodes(nodes), width) for part in totals)),
        padded(edges.sum(1), padded_nodes(nodes)),
        np.maximum(padded(rates, width, width), np.float32(1e-6 * density)),
        padded(np.log(own.memberships.mean(0) + 1e-30), width),
        np.float32(own.degree_shape),
        np.bool_(is_bernoulli),
        np.float32(density),
    )
    log_joint, theta, _, expected, _ = (np.array(x, float)[:nodes, : own.k] for x in found)
    if fit.unsaturated_rates is not None:
        for group, partners in enumerate(rates @ activity.T):
            exposure = own.degree_shape + expected[:, group]
            log_joint[:, group] += _saturation_gain(edges, partners, theta[:, group], exposure)
    return softmax(log_joint, axis=1)


def _saturation_gain(
    edges: sp.sparray,
    partners: Float[np.ndarray, " others"],
    theta: Float[np.ndarray, " nodes"],
    exposure: Float[np.ndarray, " nodes"],
) -> Float[np.ndarray, " nodes"]:
    """What saturation adds to the log joint with one group, once each node's θ is refitted.

    `theta` is the Poisson estimate, (a + degree) / `exposure`.
    """
    nodes, others = edges.nonzero()
    growth, means = np.ones(len(theta)), theta[nodes] * partners[others]
    counts = theta * exposure
    for _ in range(_IMPUTATIONS):
        unseen = counts_per_edge(growth[nodes] * means) - 1
        growth = 1 + np.bincount(nodes, unseen, len(theta)) / counts
    lifts = np.bincount(nodes, lift(counts_per_edge(growth[nodes] * means)), len(theta))
    return lifts + counts * (np.log(growth) - growth + 1)


def co_assignment(
    fit: "Fit", axis: int, labels: Int[np.ndarray, "repeats nodes"], names: Any
) -> pd.DataFrame:
    nodes = np.arange(labels.shape[1]) if names is None else _positions(fit, axis, names).ravel()
    check_memory(17.0 * nodes.size**2, f"a table of {nodes.size:,} nodes (names= picks fewer)")
    together = sum(run[nodes, None] == run[nodes] for run in labels) / len(labels)
    index = as_index(_names(fit, axis)[nodes])
    return pd.DataFrame(together, index=index, columns=index)


def _matrices(network: Any) -> tuple[sp.csr_array, sp.csr_array]:
    return network.matrix, network.missing


def _names(fit: "Fit", axis: int) -> np.ndarray:
    return fit.column_names if axis else fit.row_names


def _positions(fit: "Fit", axis: int, names: Any) -> Int[np.ndarray, "..."]:
    """Where names stand on one side, in an array of the names' shape."""
    index = as_index(_names(fit, axis))
    shape: tuple[int, ...]
    is_one = isinstance(names, str) or not np.iterable(names)
    if hasattr(names, "__array__"):
        wanted, shape = as_index(np.asarray(names).ravel()), np.shape(names)
    elif is_one or (type(names) is tuple and names in index):
        wanted, shape = as_index([names]), ()
    else:
        wanted = as_index(names)
        shape = wanted.shape
    found = index.get_indexer(wanted)
    if (found < 0).any():
        kind = type(index[:1].tolist()[0]).__name__
        raise InputError(
            f"The network has no {_SIDES[axis]} named {listing(wanted[found < 0].unique())}. "
            f"Its {_SIDES[axis]}s are {listing(index)}, of type {kind}."
        )
    return found.reshape(shape)
