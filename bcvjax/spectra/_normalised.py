"""The normalised modularity matrix of a graph, and correspondence analysis of a table."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float

from bcvjax.errors import InputError
from bcvjax.spectra._bound import Bound
from bcvjax.spectra._decompose import Triplets, leading
from bcvjax.spectra._input import Part, SetAside, checked_count, read_part

_DENSE_VERTICES = 10_000


@dataclass(frozen=True, eq=False)
class ModularitySpectrum:
    """Signed eigenvalues by falling magnitude, and the representatives D^(−1/2)·u by vertex."""

    eigenvalues: Float[np.ndarray, " count"]
    representatives: pd.DataFrame
    set_aside: SetAside


@dataclass(frozen=True, eq=False)
class Correspondence:
    """The singular values of the normalised table, without the trivial 1, and the coordinates.

    The representatives are the standard coordinates, a line for each name that was kept.
    `total_inertia`, the sum of all the squared singular values, is χ² over the table's total.
    """

    singular_values: Float[np.ndarray, " rank"]
    row_representatives: pd.DataFrame
    column_representatives: pd.DataFrame
    total_inertia: float
    set_aside: SetAside

    @property
    def row_coordinates(self) -> pd.DataFrame:
        """Principal coordinates, in which distances between rows approximate χ² distances."""
        return self.row_representatives * self.singular_values

    @property
    def column_coordinates(self) -> pd.DataFrame:
        return self.column_representatives * self.singular_values

    def __repr__(self) -> str:
        return (
            f"Correspondence analysis of {len(self.row_representatives):,} rows and "
            f"{len(self.column_representatives):,} columns.\n"
            f"Singular values: {self.singular_values.round(4)}\n{self.set_aside}"
        )


def representatives(part: Part, count: int) -> Triplets:
    """The leading non-trivial values of the normalised table, and its vectors over √volume."""
    rows, columns = (np.sqrt(volumes)[:, None] for volumes in part.volumes)
    found = leading(part.normalised(), count, part.kind == "undirected", minus=(rows, columns))
    return Triplets(found.left / rows, found.values.clip(-1, 1), found.right / columns)


def correspondence(table: Any, rank: int = 2) -> Correspondence:
    """Correspondence analysis of the table's largest connected part. Sparse input stays sparse."""
    part = read_part(table, "table")
    if min(part.matrix.shape) == 1:
        raise InputError(
            "The table's largest connected part is one row or column, so it has no association "
            "to analyse. Give a part with at least two of each."
        )
    found = representatives(part, checked_count("rank", rank, min(part.matrix.shape) - 1))
    return Correspondence(
        found.values,
        pd.DataFrame(found.left, part.network.row_names[part.rows]),
        pd.DataFrame(found.right, part.network.column_names[part.columns]),
        max(float(np.square(part.normalised().data).sum()) - 1, 0.0),
        part.set_aside,
    )


def modularity_spectrum(weights: Any, count: int) -> ModularitySpectrum:
    """The leading eigenpairs of the normalised modularity matrix of a graph's largest part."""
    part = read_part(weights, "undirected")
    found = representatives(part, checked_count("count", count, len(part.rows)))
    vertices = pd.DataFrame(found.left, part.network.row_names[part.rows])
    return ModularitySpectrum(found.values, vertices, part.set_aside)


def modularity_eigenvalues(weights: Any, count: int) -> Float[np.ndarray, " count"]:
    """Signed eigenvalues of the normalised modularity matrix, by falling absolute value."""
    spectrum = modularity_spectrum(weights, count)
    _report(spectrum.set_aside)
    return spectrum.eigenvalues


def modularity_matrix(weights: Any) -> Float[np.ndarray, "vertices vertices"]:
    """M_D = D^(−1/2) (W − d dᵀ) D^(−1/2), with W scaled to sum to 1. It is dense."""
    part = read_part(weights, "undirected")
    if len(part.rows) > _DENSE_VERTICES:
        raise InputError(
            f"The modularity matrix is dense, so it is formed only up to {_DENSE_VERTICES:,} "
            "vertices. Use modularity_spectrum, which never forms it."
        )
    _report(part.set_aside)
    roots = np.sqrt(part.volumes[0])
    return part.normalised() - np.outer(roots, roots)


def two_cluster_bound(weights: Any) -> Bound:
    """The least weighted 2-variance of the first representatives, against the spectral gap."""
    part = read_part(weights, "undirected")
    if len(part.rows) < 3:
        raise InputError("The two-cluster bound needs a connected graph of at least 3 vertices.")
    found = representatives(part, 2)
    order = found.left[:, 0].argsort()
    points, volumes = found.left[order, 0], part.volumes[0][order]
    # On a line the best two clusters are the two sides of a cut, so every cut is tried.
    below, above = volumes.cumsum()[:-1], volumes[::-1].cumsum()[-2::-1]
    explained = (volumes * points).cumsum()[:-1] ** 2 / (below * above)
    first, second = abs(found.values)
    ceiling = float((1 - first) / (1 - second)) if second < 1 else 1.0
    return Bound(
        "Two-cluster bound",
        "S̃₂² ≤ (1 − |μ₁|)/(1 − |μ₂|)",
        max(float(volumes @ points**2 - explained.max()), 0.0),
        ceiling,
        vacuous=ceiling >= 1 - 1e-9,
        note=repr(part.set_aside) if part.set_aside else "",
    )


def _report(set_aside: SetAside) -> None:
    """A bare array cannot say what was set aside, so a warning does."""
    if set_aside:
        message = f"This is the graph's largest part. {set_aside} modularity_spectrum names them."
        warnings.warn(message, stacklevel=3)
