"""Lemma 1's population SVD, and the constants of Assumptions 1 and 2."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float

from bcvjax.errors import InputError
from bcvjax.spectra._patterns import BlownUp, checked_blow_up


@dataclass(frozen=True, eq=False)
class PopulationSVD:
    """N1^(1/2) B N2^(1/2) = left · diag(values) · rightᵀ, without its zero singular values.

    The mean matrix P has the same values, and the vectors `row_vectors` and `column_vectors`.
    """

    left: Float[np.ndarray, "k1 rank"]
    values: Float[np.ndarray, " rank"]
    right: Float[np.ndarray, "k2 rank"]
    model: BlownUp

    @property
    def row_vectors(self) -> Float[np.ndarray, "rows rank"]:
        """Z̄1·U, with the nodes in group order."""
        return self.model.expanded().left

    @property
    def column_vectors(self) -> Float[np.ndarray, "columns rank"]:
        return self.model.expanded().right

    @property
    def balance(self) -> float:
        """π0: the least share that a group has of its side."""
        sides = self.model.row_sizes, self.model.column_sizes
        return min(float(sizes.min() / sizes.sum()) for sizes in sides)

    @property
    def incoherences(self) -> tuple[float, float]:
        """Each side's β. It is 1 on a side with no more groups than the rank."""
        return _incoherence(self.left), _incoherence(self.right)


def population_svd(block_matrix: Any, row_sizes: Any, column_sizes: Any) -> PopulationSVD:
    """Lemma 1: the SVD of the mean matrix, from a K1 × K2 problem."""
    if row_sizes is None or column_sizes is None:
        raise InputError("Give the block matrix with the group sizes of both sides.")
    model = checked_blow_up(block_matrix, row_sizes, column_sizes)
    return PopulationSVD(*model.reduced(), model)


def _incoherence(vectors: Float[np.ndarray, "k rank"]) -> float:
    """1 − max ‖(VVᵀ − I)_I‖ over pairs I, which is the least eigenvalue of any such (VVᵀ)_I."""
    if vectors.shape[0] == vectors.shape[1]:
        return 1.0
    gram = vectors @ vectors.T
    a, b = np.triu_indices(len(gram), 1)
    least = (gram[a, a] + gram[b, b]) / 2 - np.hypot((gram[a, a] - gram[b, b]) / 2, gram[a, b])
    return float(least.min()) if least.min() > 1e-12 else 0.0
