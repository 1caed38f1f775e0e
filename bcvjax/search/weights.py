"""Estimates, from a fold's pilot fits, the `Taming` that makes its weights behave as counts."""

from typing import Any, cast

import numpy as np
from jaxtyping import Float

from bcvjax.kernels.sparse import Sparse
from bcvjax.methods.blockmodel import Problem
from bcvjax.methods.problem import Taming
from bcvjax.search.degrees import has_separate_modes

# More counts than this would drown the gaps between candidates in float32 rounding.
MOST_COUNTS = 3e6
_BINS = 6

Nodes = Float[np.ndarray, " nodes"]


def untamed(shape: tuple[int, ...]) -> Taming:
    """Leaves weights as they are."""
    return _taming([np.ones(nodes) for nodes in shape], [np.full(nodes, 1e12) for nodes in shape])


def first_taming(problem: Problem) -> Taming:
    """From the untamed problem: the geometric mean counts as 1, which no giant weight can move."""
    weights = np.asarray(cast(Sparse, problem.entries.values).by_row.weight)
    weights = weights[weights > 0]
    unit = np.exp(np.log(weights, dtype=float).mean()) if weights.size else 1
    rows, columns = (np.ones(nodes) for nodes in problem.entries.values.shape)
    return _taming([unit * rows, columns], [0 * rows, columns])


def with_new_knees(problem: Problem, taming: Taming) -> Taming:
    """Move each knee to the count that the degrees, as tamed so far, predict."""
    return _retamed(problem, taming, [np.ones(nodes) for nodes in problem.entries.values.shape], 1)


def next_taming(
    problem: Problem, taming: Taming, dispersions: list[Any], parameters: int, may_level: bool
) -> Taming:
    """Rescale so that the pilot's dispersion is 1, on busy and quiet nodes alike."""
    pairs = problem.margins(0)[1].sum()
    levels, unit = [], 0.0
    for axis, (residuals, expected) in enumerate(np.asarray(side, float) for side in dispersions):
        degrees, seen = problem.margins(axis)
        theta = _activity(problem, axis)
        # Levelling the degrees would erase groups that differ by nothing else.
        is_levelled = may_level and not has_separate_modes(degrees, seen)
        levels.append(theta ** (_growth(theta, residuals, expected) if is_levelled else 0))
        unit += residuals.sum() / max(expected.sum(), 1e-12) / 2
    return _retamed(problem, taming, levels, unit * pairs / max(pairs - parameters, pairs / 4, 1))


def _activity(problem: Problem, axis: int) -> Nodes:
    degrees, pairs = problem.margins(axis)
    return (degrees + 1) / (float(problem.density) * pairs + 1)


def _growth(theta: Nodes, residuals: Nodes, expected: Nodes) -> float:
    """The power of a node's activity by which its dispersion grows: 0 for counts, 1 for scales."""
    nodes = np.flatnonzero(expected > 0)
    if nodes.size < 2 * _BINS:
        return 0
    bins = np.array_split(nodes[np.argsort(theta[nodes])], _BINS)
    x = np.array([np.log(theta[part]).mean() for part in bins])
    y = np.log([max(residuals[part].sum() / expected[part].sum(), 1e-12) for part in bins])
    x -= x.mean()
    # The ridge keeps near-equal degrees, whose slope is all noise, as they are.
    return float(np.clip(x @ y / (x @ x + 0.1), -0.5, 1))


def _retamed(problem: Problem, taming: Taming, levels: list[Nodes], unit: float) -> Taming:
    total, pairs = (x.sum() for x in problem.margins(0))
    unit = max(unit, total / np.clip(pairs, MOST_COUNTS, 10 * MOST_COUNTS)) if total else 1
    divisors = [taming.divisors[axis] * levels[axis] for axis in (0, 1)]
    means = [_activity(problem, axis) / levels[axis] for axis in (0, 1)]
    return _taming(
        [divisors[0] * unit, divisors[1]], [means[0] * float(problem.density) / unit, means[1]]
    )


def _taming(divisors: list[Nodes], means: list[Nodes]) -> Taming:
    return Taming(
        *((rows.astype("f4"), columns.astype("f4")) for rows, columns in (divisors, means))
    )
