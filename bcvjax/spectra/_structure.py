"""Structural values, what noise does to them, and the blown-up skeleton of a noisy matrix."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from bcvjax.errors import InputError
from bcvjax.spectra._bound import Bound
from bcvjax.spectra._clusters import cluster_points
from bcvjax.spectra._decompose import Triplets, leading, spectral_norm
from bcvjax.spectra._geometry import align, k_variance, subspace_distance
from bcvjax.spectra._input import HostMatrix, checked_count, group_counts, real_matrix
from bcvjax.spectra._patterns import checked_blow_up


@dataclass(frozen=True, eq=False)
class Structure:
    """The leading values, of which the first `count` stand clear of the estimated noise edge.

    A blown-up matrix has rank at most min(K1, K2), so `count` estimates a lower bound on that.
    The representatives are the rows of the structural vectors.
    """

    values: Float[np.ndarray, " computed"]
    count: int
    noise_edge: float
    row_representatives: Float[np.ndarray, "rows count"]
    column_representatives: Float[np.ndarray, "columns count"]

    @property
    def gap(self) -> float:
        """From the last structural value down to the next; NaN if either is absent."""
        if not 0 < self.count < len(self.values):
            return np.nan
        return float(abs(self.values[self.count - 1]) - abs(self.values[self.count]))

    def __repr__(self) -> str:
        more = " Ask for more to find the gap." if self.count == len(self.values) else ""
        return (
            f"{self.count} of the {len(self.values)} leading values stand above the noise edge, "
            f"{self.noise_edge:.4g}.{more}\n{self.values.round(3)}"
        )


@dataclass(frozen=True, eq=False)
class Skeleton:
    """A blown-up matrix B near A. `error` has ‖A − B‖ on its left."""

    pattern: Float[np.ndarray, "k1 k2"]
    row_labels: Int[np.ndarray, " rows"]
    column_labels: Int[np.ndarray, " columns"]
    error: Bound

    def to_dense(self) -> Float[np.ndarray, "rows columns"]:
        return self.pattern[np.ix_(self.row_labels, self.column_labels)]

    def __repr__(self) -> str:
        return f"A skeleton with the pattern\n{self.pattern.round(3)}\n{self.error}"


class Perturbation(NamedTuple):
    """ε = ‖A − B‖, Δ = B's least non-zero value, and the bounds that follow from them."""

    noise_norm: float
    least_structural: float
    structural_shift: Bound
    bulk: Bound
    row_distance: Bound
    column_distance: Bound
    row_variance: Bound
    column_variance: Bound

    def __repr__(self) -> str:
        sizes = f"ε = {self.noise_norm:.4g}, Δ = {self.least_structural:.4g}"
        return "\n".join([sizes, *dict.fromkeys(map(repr, self[2:]))])


def structural_values(matrix: Any, most: int = 16, *, symmetric: bool = False) -> Structure:
    """Up to `most` leading singular values, or signed eigenvalues, and how many are structural."""
    entries = real_matrix(matrix, symmetric)
    most = min(checked_count("most", most, 1000), *entries.shape)
    found = leading(entries, most, symmetric)
    edges = _noise_edges(entries, found)
    count = int(np.flatnonzero(np.r_[True, abs(found.values) > edges[1:]])[-1])
    return Structure(
        found.values, count, float(edges[count]), found.left[:, :count], found.right[:, :count]
    )


def _noise_edges(entries: HostMatrix, found: Triplets) -> Float[np.ndarray, " ranks"]:
    """For r = 0, 1, ...: the norm of noise as large as what the first r values leave over.

    That is the length of the longest row plus that of the longest column, which is σ(√m + √n)
    when the variances are equal and errs upwards when they are not.
    """
    height, width = entries.shape
    ranks = np.arange(len(found.values) + 1)
    edges = np.zeros(len(ranks))
    for axis, vectors in ((1, found.left), (0, found.right)):
        explained = np.pad(np.square(vectors * found.values).cumsum(axis=1), ((0, 0), (1, 0)))
        residual = (entries * entries).sum(axis=axis)[:, None] - explained
        edges += np.sqrt(residual.max(axis=0).clip(0))
    # Fitting r values uses up degrees of freedom, and past half of them no noise can be told.
    freedom = (1 - ranks / height) * (1 - ranks / width)
    # The largest value of pure noise strays above the edge by a share of order n^(−2/3).
    margin = 1 + min(height, width) ** (-2 / 3)
    return np.where(freedom >= 0.25, edges * margin / np.sqrt(freedom.clip(0.25)), np.inf)


def perturbation(
    noisy: Any, pattern: Any, row_sizes: Any, column_sizes: Any = None
) -> Perturbation:
    """Theorems 1, 2, 5 and 6 and Propositions 2 and 5, for a noisy blow-up in group order."""
    model = checked_blow_up(pattern, row_sizes, column_sizes)
    entries = real_matrix(noisy, model.symmetric)
    if entries.shape != model.shape:
        raise InputError(
            f"The matrix has shape {entries.shape}, but the sizes add up to {model.shape}. "
            "Give the sizes that it was blown up with."
        )
    clean = model.expanded()
    rank, least = len(clean.values), float(abs(clean.values[-1]))
    found = leading(entries, min(rank + 1, *model.shape), model.symmetric)
    noise = spectral_norm(entries, minus=model.factors())
    # With a gap, signed values pair up in order. Without one, only their magnitudes do.
    paired = np.sort if least > 2 * noise else abs
    shift = float(abs(paired(found.values[:rank]) - paired(clean.values)).max())
    bulk = float(abs(found.values[rank:]).sum())
    ceiling = rank * (noise / (least - noise)) ** 2 if least > noise else np.inf

    theorem, proposition, variance = (1, 2, 2) if model.symmetric else (5, 5, 6)
    distances, variances = [], []
    for side, labels in zip((0, 2), model.labels, strict=True):
        vectors = found[side][:, :rank]
        distance, spread = subspace_distance(vectors, clean[side]), k_variance(vectors, labels)
        sides = "≤ rε²/(Δ − ε)²", ceiling, ceiling >= rank
        distances.append(
            Bound(f"Proposition {proposition}", f"Σ dist² {sides[0]}", float(distance), *sides[1:])
        )
        variances.append(
            Bound(f"Theorem {variance}", f"planted S² {sides[0]}", float(spread), *sides[1:])
        )
    no_gap, scale = least <= 2 * noise, float(abs(clean.values[0]))
    return Perturbation(
        noise,
        least,
        Bound(f"Theorem {theorem}", "structural shift ≤ ε", shift, noise, no_gap, scale=scale),
        Bound(f"Theorem {theorem}", "largest other value ≤ ε", bulk, noise, no_gap, scale=scale),
        *distances,
        *variances,
    )


def skeleton(
    matrix: Any,
    k: int | tuple[int, int],
    *,
    rank: int | None = None,
    symmetric: bool = False,
    seed: int = 0,
) -> Skeleton:
    """Theorem 3: cluster the representatives, and turn the leading vectors into step vectors.

    `rank` is the number of structural values, min(k) unless given.
    """
    entries = real_matrix(matrix, symmetric)
    counts = group_counts(k, entries.shape, symmetric)
    rank = min(counts) if rank is None else checked_count("rank", rank, min(counts))
    found = leading(entries, min(rank + 1, *entries.shape), symmetric)
    rank = max(int(np.count_nonzero(found.values[:rank])), 1)
    values, rest = found.values[:rank], float(abs(found.values[rank:]).sum())
    rows = _step_vectors(found.left[:, :rank], counts[0], seed)
    columns = rows if symmetric else _step_vectors(found.right[:, :rank], counts[1], seed)
    factors = (rows.steps[rows.labels] * values, columns.steps[columns.labels])
    # A − B is the rest of A plus Σ s (x yᵀ − v wᵀ), and Lemma 2 bounds ‖x − v‖ and ‖y − w‖.
    ceiling = rest + float(np.sqrt(2 * values @ values)) * (rows.spread + columns.spread)
    error = Bound(
        "Theorem 3",
        "‖A − B‖ ≤ s_(r+1) + √(2 Σ s²)·(S(rows) + S(columns))",
        spectral_norm(entries, minus=factors),
        ceiling,
        vacuous=bool(ceiling >= abs(values[0])),
        scale=float(abs(values[0])),
    )
    return Skeleton((rows.steps * values) @ columns.steps.T, rows.labels, columns.labels, error)


class _Steps(NamedTuple):
    labels: Int[np.ndarray, " nodes"]
    steps: Float[np.ndarray, "k rank"]
    spread: float


def _step_vectors(vectors: Float[np.ndarray, "nodes rank"], k: int, seed: int) -> _Steps:
    labels, variance = cluster_points(vectors, k, np.ones(len(vectors)), seed)
    _, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
    basis = np.diag(sizes**-0.5)[labels]
    return _Steps(labels, np.asarray(align(vectors, basis), float)[firsts], variance**0.5)
