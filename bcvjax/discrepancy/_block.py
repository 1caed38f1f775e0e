"""One block of a table less its homogeneous part, and proven bounds on its norm.

Blocks all differ in shape, and a proof needs double precision, so this runs on the host.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Shaped

_TILE = 2048
_MOST_TILES = 4
_PERRON_STEPS = 30
_EPSILON = float(np.finfo(float).eps)


class Block(NamedTuple):
    """The residual F = entries − density · row_volumes · column_volumesᵀ, never formed.

    Entries may be negative only if the density is 0.
    """

    entries: Float[np.ndarray, "rows columns"] | sp.sparray
    row_volumes: Float[np.ndarray, " rows"]
    column_volumes: Float[np.ndarray, " columns"]
    density: float

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.row_volumes), len(self.column_volumes)

    def transposed(self) -> "Block":
        return Block(self.entries.T, self.column_volumes, self.row_volumes, self.density)

    def column_sums(
        self, subsets: Shaped[np.ndarray, "subsets rows"]
    ) -> Float[np.ndarray, "subsets columns"]:
        """The column sums of F over each subset, or weighting, of the rows."""
        weights = subsets.astype(float)
        expected = np.outer(weights @ self.row_volumes, self.density * self.column_volumes)
        return weights @ self.entries - expected

    def normalised(self) -> "Block":
        """F divided by the square roots of the volumes on both sides."""
        rows, columns = np.sqrt(self.row_volumes), np.sqrt(self.column_volumes)
        entries = sp.diags_array(1 / rows) @ self.entries @ sp.diags_array(1 / columns)
        return Block(entries, rows, columns, self.density)


def centred_block(
    entries: Float[np.ndarray, "rows columns"] | sp.sparray,
    row_volumes: Float[np.ndarray, " rows"],
    column_volumes: Float[np.ndarray, " columns"],
) -> Block:
    """The block with its relative density ρ(R, C), at which F sums to zero."""
    density = float(entries.sum() / row_volumes.sum() / column_volumes.sum())
    return Block(entries, row_volumes, column_volumes, density)


def norm_ceilings(block: Block, norm_estimate: float) -> tuple[float, float]:
    """Proven bounds on |xᵀFy| over non-negative unit vectors, and over all unit vectors.

    An iterative SVD approaches the norm from below, so it proves nothing. Its `norm_estimate`
    only tells when the costlier of two proofs could not improve on the cheaper.
    """
    if block.shape[1] > block.shape[0]:
        block = block.transposed()
    perron = _perron_bound(block)
    width = block.shape[1]
    if width > _TILE * _MOST_TILES or (width > _TILE // 4 and norm_estimate > 0.9 * perron):
        return perron, 2 * perron
    # With the columns cut into tiles, ‖F‖² ≤ Σ ‖tile‖². One tile gives the norm itself.
    tiles = np.array_split(np.arange(width), -(-width // _TILE))
    squared = sum(_squared_norm(block, tile) for tile in tiles)
    rounding = 16 * sum(block.shape) * _EPSILON * perron**2
    norm = float(np.sqrt(squared + rounding))
    return min(perron, norm), norm


def _squared_norm(block: Block, columns: Shaped[np.ndarray, " tile"]) -> float:
    entries = block.entries[:, columns]
    expected = block.density * block.column_volumes[columns]
    cross = np.outer(block.row_volumes @ entries, expected)
    mean = np.outer(expected, expected) * (block.row_volumes @ block.row_volumes)
    gram = entries.T @ entries - cross - cross.T + mean
    return max(float(np.linalg.eigvalsh(gram)[-1]), 0.0)


def _perron_bound(block: Block) -> float:
    """Collatz and Wielandt: ‖N‖² ≤ max (NᵀNx)/x for N ≥ 0 and any x > 0.

    It bounds F too: xᵀFy is the difference of two numbers between 0 and ‖N‖.
    """
    magnitudes = abs(block.entries)
    flipped, vector = magnitudes.T, block.column_volumes
    squared = np.inf
    for _ in range(_PERRON_STEPS):
        image = flipped @ (magnitudes @ vector)
        if not image.any():
            return 0.0
        squared = min(squared, (image / vector).max())
        vector = np.maximum(image / image.max(), 1e-100)
    return float(np.sqrt(squared) * (1 + sum(magnitudes.shape) * _EPSILON))
