"""Properties that an estimator of groups should have."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import jax
import numpy as np
from hypothesis import HealthCheck, Phase, given, note, settings
from hypothesis import strategies as st
from jaxtyping import Float

from bcvjax.metrics import misclustering
from bcvjax.network import Network
from bcvjax.simulate import Draw
from bcvjax.testing._strategies import networks, planted_networks

Estimator = Callable[[Network], Any]
Labels = tuple[np.ndarray, np.ndarray]

_SIDES = ("row", "column")


def check_labels(estimator: Estimator, network: Network) -> None:
    """Each node has one label, the labels are 0 to K − 1 with none unused, and `k` agrees."""
    answer = estimator(deepcopy(network))
    for axis, labels in enumerate(_labels_of(answer)):
        side, nodes = _SIDES[axis], network.shape[axis]
        _demand(labels.shape == (nodes,), f"{nodes} {side}s got labels of shape {labels.shape}.")
        _demand(labels.dtype.kind in "iu", f"The {side} labels are {labels.dtype}, not integers.")
        used = np.unique(labels).tolist()
        count = answer.k[axis] if hasattr(answer, "k") else max(used) + 1
        _demand(
            used == list(range(count)), f"Of {count} {side} groups, the labels in use are {used}."
        )


def check_input_unchanged(estimator: Estimator, network: Network) -> None:
    """The estimator leaves its input as it found it."""
    lent = deepcopy(network)
    estimator(lent)
    same = (
        np.array_equal(_dense(lent), _dense(network), equal_nan=True)
        and np.array_equal(lent.row_names, network.row_names)
        and np.array_equal(lent.column_names, network.column_names)
    )
    _demand(same, "The estimator changed the network that it was given.")


def check_repeatable(estimator: Estimator, network: Network) -> None:
    """A second call gives the same groups."""
    _demand_same(_run(estimator, network), _run(estimator, network), "on a second call")


def check_order_invariant(estimator: Estimator, network: Network, seed: int = 0) -> None:
    """Listing the same named nodes in another order gives the same groups."""
    rng = np.random.default_rng(seed)
    i, j = map(rng.permutation, network.shape)
    names = network.row_names[i], network.column_names[j]
    shuffled = Network(network.matrix[i][:, j], *names, missing=network.missing[i][:, j])
    rows, columns = _run(estimator, network)
    _demand_same((rows[i], columns[j]), _run(estimator, shuffled), "when the nodes are reordered")


def check_scale_invariant(estimator: Estimator, network: Network, factor: float = 1024.0) -> None:
    """Weights in another unit give the same groups. A power of two adds no rounding error."""
    names = network.row_names, network.column_names
    scaled = Network(network.matrix * factor, *names, missing=network.missing)
    change = f"when the weights are multiplied by {factor:g}"
    _demand_same(_run(estimator, network), _run(estimator, scaled), change)


def check_recovers(estimator: Estimator, planted: Draw, tolerance: float = 0.0) -> None:
    """The planted K is found, with at most a share `tolerance` of each side misplaced."""
    truth, found = (planted.row_labels, planted.column_labels), _run(estimator, planted.network)
    true_k, k = (tuple(len(np.unique(side)) for side in sides) for sides in (truth, found))
    _demand(k == true_k, f"K = {true_k} was planted, and {k} was found.")
    _demand_same(truth, found, "from the planted ones", tolerance)


def check_no_leak(fit: Callable[[Any, Any], Any], network: Network, seed: int = 0) -> None:
    """Held-out entries do not reach a fold's fit.

    `fit(matrix, held_out)` takes a dense matrix and a boolean mask, and returns an array, or a
    tuple or dict of arrays. It must return the same when only the held-out entries change.
    """
    matrix, rng = _dense(network), np.random.default_rng(seed)
    held_out = rng.random(matrix.shape) < 0.2
    held_out.flat[rng.choice(np.flatnonzero(~np.isnan(matrix)))] = True
    changed = np.where(held_out & ~np.isnan(matrix), matrix == 0, matrix)
    before, after = (jax.tree.leaves(fit(each, held_out.copy())) for each in (matrix, changed))
    _demand(bool(before), "fit returned nothing. Return what it learned from the training part.")
    message = "The fit changed when only held-out entries did."
    _demand(len(before) == len(after), message)
    for first, second in zip(before, after, strict=True):
        np.testing.assert_array_equal(first, second, message)


def check_estimator(
    estimator: Estimator,
    *,
    ordinary: st.SearchStrategy[Network] | None = None,
    planted: st.SearchStrategy[Draw] | None = None,
    examples: int = 25,
) -> None:
    """Search for a network that breaks a property, and raise on the smallest one found.

    Labels, repeatability and an unchanged input are checked on `ordinary` (`networks()`), and
    recovery and the order of nodes on `planted` (`planted_networks()`), which has one right answer.
    """
    search = settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate, Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=[HealthCheck.too_slow, HealthCheck.differing_executors],
    )

    @search
    @given(networks() if ordinary is None else ordinary)
    def on_any_network(network: Network) -> None:
        note(f"Matrix:\n{_dense(network)}")
        for check in (check_labels, check_input_unchanged, check_repeatable):
            check(estimator, network)

    @search
    @given(planted_networks() if planted is None else planted)
    def on_planted_groups(draw: Draw) -> None:
        check_recovers(estimator, draw)
        check_order_invariant(estimator, draw.network)

    on_any_network()
    on_planted_groups()


def _dense(network: Network) -> Float[np.ndarray, "rows columns"]:
    return np.where(network.missing.toarray(), np.nan, network.matrix.toarray())


def _run(estimator: Estimator, network: Network) -> Labels:
    return _labels_of(estimator(deepcopy(network)))


def _labels_of(answer: Any) -> Labels:
    if hasattr(answer, "row_labels"):
        answer = answer.row_labels, answer.column_labels
    is_pair = isinstance(answer, tuple | list) and len(answer) == 2
    _demand(is_pair, f"The estimator returned {type(answer).__name__}, not a pair of labellings.")
    return np.array(answer[0]), np.array(answer[1])


def _demand_same(first: Labels, second: Labels, when: str, tolerance: float = 0.0) -> None:
    for side, a, b in zip(_SIDES, first, second, strict=True):
        share = misclustering(a, b)
        _demand(share <= tolerance, f"The {side} groups differ {when}, in {share:.0%} of nodes.")


def _demand(condition: bool, message: str) -> None:
    # Not `assert`, which python -O removes.
    if not condition:
        raise AssertionError(message)
