"""What a simulator draws from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float

from bcvjax.errors import InputError

FAMILIES = ("bernoulli", "poisson", "negative-binomial")


@dataclass(frozen=True, eq=False)
class BlockModel:
    """Entry (i, j) has mean θ_i φ_j B[z_i, w_j], capped at 1 in the Bernoulli family.

    Labels are multinomial, with equal proportions unless given. θ and φ are log-normal with mean 1
    and log-scale `degree_sigma`. A negative-binomial entry has variance mean + `overdispersion` x
    mean². Each pair is unobserved with probability `missing`.
    """

    block_matrix: Any
    shape: tuple[int, int]
    row_proportions: Any = None
    column_proportions: Any = None
    degree_sigma: float = 0.0
    family: str = "bernoulli"
    overdispersion: float = 0.5
    missing: float = 0.0

    def __post_init__(self) -> None:
        rates = np.asarray(self.block_matrix, float)
        if rates.ndim != 2 or rates.size == 0 or not np.all(np.isfinite(rates) & (rates >= 0)):
            raise InputError("block_matrix must be a 2-D table of finite, non-negative means.")
        if self.family not in FAMILIES:
            raise InputError(f"Unknown family {self.family!r}. Use one of {', '.join(FAMILIES)}.")
        if self.family == "bernoulli" and rates.max() > 1:
            raise InputError(
                f'block_matrix holds {rates.max():g}, which is no probability. Use family="poisson".'
            )
        if len(self.shape) != 2 or any(n < 1 or n != int(n) for n in self.shape):
            raise InputError(f"shape is {self.shape}. Give two positive whole numbers.")
        if not (0 <= self.missing < 1 and self.degree_sigma >= 0 and self.overdispersion > 0):
            raise InputError("Use 0 ≤ missing < 1, degree_sigma ≥ 0 and overdispersion > 0.")
        object.__setattr__(self, "block_matrix", rates)
        object.__setattr__(self, "shape", tuple(map(int, self.shape)))
        for name, k in zip(("row_proportions", "column_proportions"), rates.shape, strict=True):
            object.__setattr__(self, name, _proportions(getattr(self, name), k, name))

    @property
    def k(self) -> tuple[int, int]:
        return self.block_matrix.shape

    @property
    def proportions(self) -> tuple[Float[np.ndarray, " k1"], Float[np.ndarray, " k2"]]:
        return self.row_proportions, self.column_proportions


def _proportions(given: Any, k: int, name: str) -> Float[np.ndarray, " k"]:
    shares = np.ones(k) if given is None else np.asarray(given, float)
    if shares.shape != (k,) or not np.all(np.isfinite(shares) & (shares > 0)):
        raise InputError(f"{name} must be {k} positive numbers, one for each group.")
    return shares / shares.sum()
