"""What a simulator draws from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float

from bcvjax.errors import InputError

FAMILIES = ("bernoulli", "poisson", "negative-binomial")
MAX_SIGMA = 5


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
        rates = _numbers(self.block_matrix)
        if rates.ndim != 2 or rates.size == 0 or not np.all(np.isfinite(rates) & (rates >= 0)):
            raise InputError("block_matrix must be a 2-D table of finite, non-negative means.")
        if self.family not in FAMILIES:
            raise InputError(f"Unknown family {self.family!r}. Use one of {', '.join(FAMILIES)}.")
        if self.family == "bernoulli" and rates.max() > 1:
            raise InputError(
                f"block_matrix holds {rates.max():g}, which is no probability. "
                'Use family="poisson".'
            )
        shape = _numbers(self.shape)
        if shape.shape != (2,) or not np.all(
            np.isfinite(shape) & (shape >= 1) & (shape == shape.round())
        ):
            raise InputError(f"shape is {self.shape}. Give two positive whole numbers.")
        missing, sigma, spread = map(
            _numbers, (self.missing, self.degree_sigma, self.overdispersion)
        )
        if not (0 <= missing < 1 and 0 <= sigma <= MAX_SIGMA and 0 < spread < np.inf):
            raise InputError(
                f"Use 0 ≤ missing < 1, 0 ≤ degree_sigma ≤ {MAX_SIGMA} and overdispersion > 0."
            )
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

    @property
    def expected_entries(self) -> float:
        """Edges and unobserved pairs: what a sparse draw stores."""
        return self.expected_edges + self.missing * self.shape[0] * self.shape[1]

    @property
    def expected_edges(self) -> float:
        """The mean number of edges: exact for binary data with equal degrees, else a bound."""
        density = self.row_proportions @ np.minimum(self.block_matrix, 1) @ self.column_proportions
        return float(density * self.shape[0] * self.shape[1] * (1 - self.missing))


def _numbers(given: Any) -> Float[np.ndarray, "..."]:
    """A copy as floats. What is not numeric reads as NaN, which every check refuses."""
    try:
        return np.array(given, float)
    except (TypeError, ValueError):
        return np.array(np.nan)


def _proportions(given: Any, k: int, name: str) -> Float[np.ndarray, " k"]:
    shares = np.ones(k) if given is None else _numbers(given)
    if shares.shape != (k,) or not np.all(np.isfinite(shares) & (shares > 0)):
        raise InputError(f"{name} must be {k} positive numbers, one for each group.")
    return shares / shares.sum()
