"""The inequalities between discrepancy and singular values, with both sides evaluated."""

from collections.abc import Callable
from typing import Any

import numpy as np
from jaxtyping import Float
from scipy.optimize import brentq

from bcvjax.discrepancy._measures import CUT, DISCREPANCY, Interval, cut_norm, measure, span
from bcvjax.discrepancy._partition import Group, Labelled, kept_groups, read_labelled, unsplit
from bcvjax.errors import InputError
from bcvjax.spectra._bound import Bound
from bcvjax.spectra._decompose import spectral_norm
from bcvjax.spectra._geometry import k_variance
from bcvjax.spectra._input import Kind, Part, checked_count, largest_part, real_matrix
from bcvjax.spectra._normalised import representatives

_CONVERSE = {"table": "Theorem 7", "undirected": "Theorem 9", "directed": "Theorem 11"}


def singular_value_ceiling(discrepancy: float, k: int) -> float:
    """Theorem 7's right side, 9α(k + 2 − 9k ln α), for a k-way discrepancy α in [0, 1]."""
    if not 0 <= discrepancy <= 1:
        raise InputError(f"Got a discrepancy of {discrepancy}. Give one between 0 and 1.")
    return float(9 * discrepancy * (k + 2 - 9 * k * np.log(discrepancy or 1)))


def discrepancy_floor(singular_value: float, k: int) -> float:
    """Theorem 7 turned round: the least k-way discrepancy that this value of s_k allows."""
    if not 0 <= singular_value <= 1:
        raise InputError(f"Got s_k={singular_value}. Give a singular value between 0 and 1.")
    k = checked_count("k", k, 10**9)
    return _inverse(lambda alpha: singular_value_ceiling(alpha, k), singular_value)


def threshold(k: int) -> float:
    """The k-way discrepancy above which Theorems 7, 9 and 11 are vacuous."""
    return discrepancy_floor(1.0, k)


def butler_threshold() -> float:
    """The discrepancy above which Butler's upper bound is vacuous."""
    return _inverse(_butler_ceiling, 1.0)


def mixing_lemma(table: Any, *, kind: Kind = "table") -> Bound:
    """Proposition 6, the expander mixing lemma: the one-group discrepancy is at most s_1."""
    return butler_bounds(table, kind=kind)[0]


def butler_bounds(table: Any, *, kind: Kind = "table") -> tuple[Bound, Bound]:
    """Equation 45: the one-group discrepancy and s_1 each bound the other."""
    labelled = unsplit(table, kind)
    part = largest_part(labelled.network, kind)
    found, value = measure(labelled, part, DISCREPANCY), nontrivial_value(part, 1)
    ceiling = _butler_ceiling(min(found.upper, 1.0))
    return (
        _bound("Expander mixing lemma", "md_1 ≤ s_1", found.lower, value, found, "lower"),
        _bound("Butler", "s_1 ≤ 150·md_1·(1 − 8 ln md_1)", value, ceiling, found, "upper"),
    )


def singular_value_bound(
    table: Any, row_labels: Any = None, column_labels: Any = None, *, kind: Kind = "table"
) -> Bound:
    """Theorems 7, 9 and 11: a partition of small discrepancy forces a small s_k.

    Any partition into k groups on both sides gives a bound, and the one from `minimum` the best.
    """
    labelled, part, k = _square_partition(table, row_labels, column_labels, kind)
    found = measure(labelled, part, DISCREPANCY)
    ceiling = singular_value_ceiling(min(found.upper, 1.0), k)
    statement = f"s_{k} ≤ 9·md·({k + 2} − {9 * k} ln md)"
    return _bound(_CONVERSE[kind], statement, nontrivial_value(part, k), ceiling, found, "upper")


def regularity_bound(
    table: Any, row_labels: Any = None, column_labels: Any = None, *, kind: Kind = "table"
) -> Bound:
    """Theorems 8 and 10: small k-variances and a small s_k force volume regularity.

    The proof holds for any partition into k groups on both sides; `spectral_clusters` aims at the
    best. Its constant c is 1 for one group of equal degrees, and at least k.
    """
    labelled, part, k = _square_partition(table, row_labels, column_labels, kind)
    found, spectrum = measure(labelled, part, CUT), representatives(part, k)
    constant, spread = 1.0, 0.0
    vectors = spectrum.left[:, : k - 1], spectrum.right[:, : k - 1]
    for side, points, volumes in zip(
        kept_groups(labelled, part), vectors, part.volumes, strict=True
    ):
        constant *= _side_constant(side, volumes)
        codes = np.empty(len(points), int)
        for code, group in enumerate(side):
            codes[group.members] = code
        spread += float(k_variance(points, codes, volumes)) ** 0.5
    ceiling = float(2 * constant * (np.sqrt(2 * k) * spread + abs(spectrum.values[-1])))
    name = "Theorem 10" if kind == "undirected" else "Theorem 8"
    statement = f"α ≤ 2c·(√{2 * k}·(S̃(X) + S̃(Y)) + s_{k}) with c = {constant:.3g}"
    return _bound(name, statement, found.lower, ceiling, found, "lower")


def cut_norm_bound(matrix: Any) -> Bound:
    """Lemma 6: the cut norm is at most √(mn) times the spectral norm."""
    entries = real_matrix(matrix)
    found = cut_norm(entries)
    ceiling = float(np.sqrt(np.prod(entries.shape, dtype=float))) * spectral_norm(entries)
    trivial = float(abs(entries).sum())
    return _bound("Lemma 6", "‖A‖□ ≤ √(mn)·‖A‖", found.lower, ceiling, found, "lower", trivial)


def nontrivial_value(part: Part, k: int) -> float:
    """s_k, or |μ_k|: the k-th value after the trivial 1."""
    return float(abs(representatives(part, k).values[-1]))


def _butler_ceiling(discrepancy: float) -> float:
    return float(150 * discrepancy * (1 - 8 * np.log(discrepancy or 1)))


def _inverse(ceiling: Callable[[float], float], value: float) -> float:
    # Both ceilings rise from 0 to past 1 on this range.
    return float(brentq(lambda alpha: ceiling(alpha) - value, 0, 0.1, xtol=1e-300, maxiter=2000))


def _square_partition(
    table: Any, row_labels: Any, column_labels: Any, kind: Kind
) -> tuple[Labelled, Part, int]:
    labelled = read_labelled(table, row_labels, column_labels, kind)
    part = largest_part(labelled.network, kind)
    rows, columns = map(len, kept_groups(labelled, part))
    if rows != columns:
        raise InputError(
            f"The theorem needs as many groups on both sides, and the largest part has {rows} and "
            f"{columns}. Use spectral_clusters(table, k), or multiway for the discrepancy alone."
        )
    return labelled, part, rows


def _side_constant(side: list[Group], volumes: Float[np.ndarray, " nodes"]) -> float:
    """√(c₁/K₁): c₁ is the most that a degree exceeds its group's mean, K₁ the least share."""
    dominance = max(volumes[members].max() / volumes[members].mean() for _, members in side)
    return float(np.sqrt(dominance * len(volumes) / min(len(members) for _, members in side)))


def _bound(
    name: str,
    statement: str,
    left: float,
    right: float,
    found: Interval,
    end: str,
    trivial: float = 1.0,
) -> Bound:
    note = f"{found.name} is {span(found.lower, found.upper)}"
    note += "." if found.exact else f"; this uses the {end} end."
    note += f" {found.set_aside}" if found.set_aside else ""
    return Bound(name, statement, left, right, right >= trivial * (1 - 1e-9), found.exact, note)
