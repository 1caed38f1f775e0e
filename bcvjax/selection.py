"""`select` and `fit`: from the user's data to a result."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Int
from tqdm import tqdm

from bcvjax.errors import InputError
from bcvjax.groups import Groups, fill_empty
from bcvjax.inputs import as_network
from bcvjax.kernels import split
from bcvjax.methods.blockmodel import PRIOR_EDGES
from bcvjax.methods.degrees import EQUAL
from bcvjax.methods.saturation import mean_of
from bcvjax.network import Network, name_order
from bcvjax.options import K, Options
from bcvjax.prediction import memberships_given
from bcvjax.results import Fit, Selection, Stability
from bcvjax.search import refined
from bcvjax.search.driver import Progress, Search
from bcvjax.search.folds import Folds
from bcvjax.search.paper import PaperMethod
from bcvjax.search.parallel import Workers
from bcvjax.search.refined import RefinedMethod

# Weights further than this from the typical one would leave float32 as they are tamed.
WEIGHT_RANGE = 1e18


def select(data: Any, *, progress: bool | Progress = False, **options: Any) -> Selection:
    """Choose the number of groups on each side of a bipartite network, and find the groups.

    Args:
        data: A Network, a path, a NumPy, JAX or SciPy array, a DataFrame or a networkx graph.
        progress: True for a bar on stderr, or a function of (candidates scored, best so far).
        method: "refined" (the default), or "paper" for Yang, Chen and Yang's Algorithm 1.
        seed: Fixes the splits and the starts.
        k: Fixes a side's number of groups, as in (2, None).
        max_k: Caps the search: a number, or one for each side.
        candidates: The (K1, K2) to score, in place of a search.
        folds: The parts of one partition of the entries (10).
        splits, train_share: That many independent splits in place of a partition, each training
            on this share (0.9).
        split: "exact" draws each pair's fold separately even on a large network.
        repeats: Selections on new splits, for `k_frequencies` and `co_assignment`.
        thorough: Take no shortcut on a large network. The refined method runs every fold with no
            limit on work, and the paper's restarts k-means on every node, to a tighter tolerance.
        degree_correction: Refined only. True or False in place of learning it for each side.
        likelihood: Refined only. "poisson" or "bernoulli" in place of choosing by held-out loss.
        patience: Paper only. Steps without improvement that end the search (3).
        penalty_constant, penalty_factor, complexity: Paper only. C of equation 4.1 (0.01), or λ
            itself, and the function d(K1, K2) (their product).
        restarts: Paper only. Restarts of each k-means (3).
        binary, missing, ...: Every other option is passed to `read`.
    """
    network, checked = _prepare(data, options)
    with _reporter(progress) as report:
        first = _select_once(network, checked, report)
        if checked.repeats == 1:
            return first
        runs = [(first.k, first.row_labels, first.column_labels)]
        for seed in np.random.SeedSequence(checked.seed).generate_state(checked.repeats - 1):
            again = _select_once(network, replace(checked, seed=int(seed)), report)
            runs.append((again.k, again.row_labels, again.column_labels))
    return replace(first, stability=Stability(*map(np.array, zip(*runs, strict=True))))


def fit(data: Any, k: int | K, **options: Any) -> Fit:
    """Find a known number of groups on each side. The options are those of `select`."""
    network, checked = _prepare(data, options | {"k": k})
    if None in checked.k or checked.repeats > 1:
        raise InputError(
            "fit needs both numbers of groups, and has no splits to repeat. "
            "To choose one side's number, or to repeat, use select with the same k."
        )
    return fit_network(network, checked)


def fit_network(network: Network, options: Options) -> Fit:
    """`fit` for checked options whose `k` fixes both sides."""
    options.check_against(network)
    with Workers() as workers:
        job = _Job(network, options, workers)
        return job.final_fit(options.bounds(network.shape)[0])


def _prepare(data: Any, given: dict[str, Any]) -> tuple[Network, Options]:
    names = {field.name for field in fields(Options)}
    options = Options(**{name: value for name, value in given.items() if name in names})
    network = as_network(
        data, **{name: value for name, value in given.items() if name not in names}
    )
    options.check_against(network)
    return network, options


def _select_once(network: Network, options: Options, progress: Progress) -> Selection:
    search = Search(*options.bounds(network.shape), progress)
    with Workers() as workers:
        job = _Job(network, options, workers)
        job.folds.split()
        reason = job.method.run(search)
        final = job.final_fit(search.best)
    for axis in search.sides_at_limit():
        if search.high[axis] < network.shape[axis]:
            reason += f"; the {('row', 'column')[axis]} groups reached max_k, and there may be more"
    return Selection(
        **vars(final),
        losses=search.table(),
        stop_reason=reason,
        split="exact" if job.folds.is_exact else "hashed",
        folds_run=job.method.folds_run,
        penalty_factor=job.method.penalty_factor,
    )


class _Job:
    """A method at work on a network with its nodes sorted by name and its weights near 1."""

    def __init__(self, network: Network, options: Options, workers: Workers) -> None:
        self._network, self._options = network, options
        self._orders = name_order(network.row_names), name_order(network.column_names)
        weights = network.matrix.data
        self._scale = float(weights[0] if network.is_binary else np.exp(np.log(weights).mean()))
        matrix, missing = (self._sorted(part) for part in (network.matrix, network.missing))
        scaled = (matrix.data / self._scale).clip(1 / WEIGHT_RANGE, WEIGHT_RANGE)
        matrix = sp.csr_array((scaled, matrix.indices, matrix.indptr), matrix.shape)
        self.method: PaperMethod | RefinedMethod
        if options.method == "paper":
            self.folds = Folds(matrix, missing, options, workers, split.CLASSES)
            self.method = PaperMethod(self.folds)
        else:
            self.folds = Folds(matrix, missing, options, workers, refined.CLASSES)
            self.method = RefinedMethod(self.folds, network.is_binary)

    def _sorted(self, matrix: sp.csr_array) -> sp.csr_array:
        if all(np.all(np.diff(order) > 0) for order in self._orders):
            return matrix
        return matrix[self._orders[0]][:, self._orders[1]].sorted_indices()

    def final_fit(self, k: K) -> Fit:
        """Fit all entries, and put nodes in the input's order and groups in order of size."""
        network, likelihood, unit, rates = self._network, "bernoulli", self._scale, None
        if isinstance(self.method, PaperMethod):
            sides = list(map(_hard_groups, self.method.labels(k), k))
            # The paper's block means are plain; the trace of a prior only fills unobserved blocks.
            prior = 1e-12
        else:
            sides, likelihood, density, rates = self.method.final_fit(k)
            unit = unit if network.is_binary else network.mean_entry / density
            prior = PRIOR_EDGES
        rows, columns = (
            side.rearranged(np.argsort(order), side.by_size())
            for side, order in zip(sides, self._orders, strict=True)
        )
        exposed = [rows, columns]
        if rates is not None:
            rates = rates[np.ix_(*(side.by_size() for side in sides))] * unit
            # These activities go with the rates before saturation, not with the edges.
            exposed = [replace(side, activity=side.memberships) for side in exposed]
        block_matrix = _block_matrix(network, exposed[0], exposed[1], prior * unit)
        if rates is None and network.is_binary and likelihood == "poisson":
            rates = mean_of(block_matrix / unit) * unit
        fit = Fit(
            network,
            self._options,
            rows,
            columns,
            block_matrix,
            likelihood,
            unit,
            unsaturated_rates=rates,
        )
        return _with_posteriors(fit) if isinstance(self.method, PaperMethod) else fit


def _hard_groups(labels: Int[np.ndarray, " nodes"], k: int) -> Groups:
    one_hot = np.eye(k, dtype=np.float32)
    labels = fill_empty(labels, one_hot[labels])
    return Groups(labels, one_hot[labels], one_hot[labels], EQUAL)


def _block_matrix(
    network: Network, rows: Groups, columns: Groups, prior: float
) -> Float[np.ndarray, "k1 k2"]:
    """Each block's weight over its exposure, in float64 and in the network's own unit."""
    t, u = rows.activity.astype(float), columns.activity.astype(float)
    weights = rows.memberships.T @ (network.matrix @ columns.memberships)
    exposures = np.outer(t.sum(0), u.sum(0)) - t.T @ (network.missing @ u)
    return (weights + prior) / (exposures.clip(0) + prior / network.mean_entry)


def _with_posteriors(fit: Fit) -> Fit:
    """k-means gives no probabilities, so take them from the block model of its labels."""
    edges, missing = fit.network.matrix / fit.unit, fit.network.missing
    return replace(
        fit,
        rows=replace(fit.rows, memberships=memberships_given(fit, 0, edges, missing)),
        columns=replace(fit.columns, memberships=memberships_given(fit, 1, edges.T, missing.T)),
    )


@contextmanager
def _reporter(progress: bool | Progress) -> Iterator[Progress]:
    if callable(progress):
        yield progress
        return
    if not progress:
        yield lambda *_: None
        return
    with tqdm(desc="Scoring", unit=" candidates", leave=False) as bar:

        def report(count: int, best: K) -> None:
            bar.n = count
            bar.set_postfix_str(f"best so far {best}")

        yield report
