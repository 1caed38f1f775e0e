"""Theorem 1's conditions as ratios. NumPy alone, so that nothing compiles."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from bcvjax.errors import InputError
from bcvjax.results import Fit
from bcvjax.search.paper import default_penalty_factor
from bcvjax.theory._population import PopulationSVD, population_svd


class _Condition(NamedTuple):
    formula: str
    needs: str
    meaning: str


_VANISH = "tend to 0"
_CONDITIONS = {
    "training share": _Condition(
        "w / (log n / n)", "stay above 0", "too few pairs may be left for training"
    ),
    "degree 1": _Condition(
        "ρ / (log n / n)", "stay above 0", "the network may be too sparse to concentrate"
    ),
    "degree 2": _Condition(
        "min(n1, n2)·ρ·w²·β", "grow", "the smaller side may be too small to tell the groups apart"
    ),
    "penalty 1": _Condition("λ / ρ²", _VANISH, "the penalty may outweigh real groups"),
    "penalty 2": _Condition(
        "λ / (ρ / (w·β·min(n1, n2)))", "grow", "the penalty may not outweigh clustering errors"
    ),
    "penalty 3": _Condition(
        "λ / (log n / (n1·n2·(1 − w)))", "grow", "the penalty may not outweigh held-out noise"
    ),
}


@dataclass(frozen=True, eq=False)
class Conditions:
    """A model's constants, and each of Theorem 1's conditions as a ratio with constant 1.

    The conditions are about limits, so no value of a ratio meets or breaks one. `sparsity` is ρ,
    `density` the expected share of pairs that are edges, and `penalty_factor` λ.
    """

    shape: tuple[int, int]
    balance: float
    incoherence: float
    sparsity: float
    density: float
    train_share: float
    penalty_factor: float
    svd: PopulationSVD = field(repr=False)
    notes: tuple[str, ...] = ()

    @property
    def ratios(self) -> dict[str, float]:
        (n1, n2), rho, w = self.shape, self.sparsity, self.train_share
        log_n, n, penalty = math.log(max(n1, n2)), max(n1, n2), self.penalty_factor
        signal = min(n1, n2) * w * self.incoherence
        values = (
            w * n / log_n,
            rho * n / log_n,
            signal * rho * w,
            penalty / rho**2,
            penalty * signal / rho,
            penalty * n1 * n2 * (1 - w) / log_n,
        )
        return dict(zip(_CONDITIONS, map(float, values), strict=True))

    @property
    def penalty_rates(self) -> tuple[float, float, float]:
        """Theorem 1's three rates. λ should vanish beside the first, and outgrow the others."""
        unit = replace(self, penalty_factor=1.0).ratios
        first, second, third = (_reciprocal(unit[f"penalty {index}"]) for index in (1, 2, 3))
        return first, second, third

    @property
    def weakest(self) -> str:
        """The condition whose ratio has gone least far in the direction that it needs."""
        headway = {
            name: _reciprocal(ratio) if _CONDITIONS[name].needs == _VANISH else ratio
            for name, ratio in self.ratios.items()
        }
        return min(headway, key=headway.__getitem__)

    @property
    def table(self) -> pd.DataFrame:
        """A line per condition: its ratio now and with both sides doubled, and what it needs."""
        columns = {
            "formula": [condition.formula for condition in _CONDITIONS.values()],
            "ratio": self.ratios.values(),
            "at twice the size": self._grown(2, 1, 0).ratios.values(),
            "needs to": [condition.needs for condition in _CONDITIONS.values()],
        }
        return pd.DataFrame(columns, pd.Index(_CONDITIONS, name="condition"))

    def growth(
        self,
        factors: Iterable[float] = (1, 2, 5, 10, 100, 1000),
        *,
        column_exponent: float = 1.0,
        sparsity_exponent: float = 0.0,
    ) -> pd.DataFrame:
        """The ratios when n1 is multiplied by each factor f, and λ follows equation 4.1.

        n2 grows by f^`column_exponent`, and ρ shrinks by f^`sparsity_exponent`.
        """
        factors = list(factors)
        if not factors or min(factors) < 1 or min(column_exponent, sparsity_exponent) < 0:
            raise InputError("Give factors of at least 1 and exponents of at least 0.")
        grown = [self._grown(factor, column_exponent, sparsity_exponent) for factor in factors]
        lines = [{"n1": each.shape[0], "n2": each.shape[1], **each.ratios} for each in grown]
        return pd.DataFrame(lines, pd.Index(factors, name="factor"))

    def _grown(self, factor: float, column_exponent: float, thinning: float) -> "Conditions":
        n1, n2 = self.shape
        shape = round(n1 * float(factor)), round(n2 * float(factor) ** column_exponent)
        scale = float(factor) ** -thinning
        change = default_penalty_factor(scale, shape) / default_penalty_factor(1, self.shape)
        return replace(
            self,
            shape=shape,
            sparsity=self.sparsity * scale,
            density=self.density * scale,
            penalty_factor=self.penalty_factor * change,
        )

    def summary(self) -> str:
        """The weakest condition in plain words, and anything that the theorem does not cover."""
        name, condition = self.weakest, _CONDITIONS[self.weakest]
        now, later = self.ratios[name], self._grown(2, 1, 0).ratios[name]
        weakest = (
            f"The weakest condition is {name}: {condition.formula} is {now:.3g} and needs to "
            f"{condition.needs}, so {condition.meaning}. At twice the size it is {later:.3g}."
        )
        caution = "The conditions are about limits, with unknown constants: read them as trends."
        return "\n".join([*self.notes, weakest, caution])

    def __repr__(self) -> str:
        constants = (
            f"π0 = {self.balance:.3g}, β = {self.incoherence:.3g}, ρ = {self.sparsity:.3g}, "
            f"w = {self.train_share:.3g}, λ = {self.penalty_factor:.3g}"
        )
        table = self.table.to_string(float_format="{:.3g}".format, index_names=False)
        return "\n".join([constants, table, self.summary()])


def conditions(
    block_matrix: Any,
    row_sizes: Any = None,
    column_sizes: Any = None,
    *,
    train_share: float | None = None,
    penalty_factor: float | None = None,
    sparsity: float | None = None,
) -> Conditions:
    """Evaluate Theorem 1's conditions for a block matrix and group sizes, or for a fitted result.

    Unless given or taken from the result, w is 0.9, λ is equation 4.1's with C = 0.01, and ρ is
    the largest entry of the block matrix.
    """
    notes: list[str] = []
    if isinstance(block_matrix, Fit):
        result = block_matrix
        block_matrix, row_sizes, column_sizes = _fitted_model(result)
        notes = _uncovered(result)
        if train_share is None:
            options = result.options
            train_share = options.train_share if options.splits else 1 - 1 / options.folds
        if penalty_factor is None:
            penalty_factor = getattr(result, "penalty_factor", None)
    svd = population_svd(block_matrix, row_sizes, column_sizes)
    pattern, rows, columns, _ = svd.model
    shape = svd.model.shape
    density = float((rows / shape[0]) @ pattern @ (columns / shape[1]))
    found = Conditions(
        shape,
        svd.balance,
        min(svd.incoherences),
        float(pattern.max()) if sparsity is None else sparsity,
        density,
        0.9 if train_share is None else train_share,
        default_penalty_factor(density, shape) if penalty_factor is None else penalty_factor,
        svd,
        (*notes, *_degeneracies(svd)),
    )
    if not (0 < found.train_share < 1 and 0 < found.sparsity <= 1 and max(shape) > 1):
        raise InputError("Use 0 < train_share < 1, 0 < sparsity ≤ 1 and more than one pair.")
    if not 0 <= found.penalty_factor < np.inf:
        raise InputError(f"Got penalty_factor={penalty_factor}. Give a finite λ of at least 0.")
    return found


def _reciprocal(value: float) -> float:
    return 1 / value if value else np.inf


def _fitted_model(
    result: Fit,
) -> tuple[Float[np.ndarray, "k1 k2"], Int[np.ndarray, " k1"], Int[np.ndarray, " k2"]]:
    """The paper's model on the result's groups: the share of observed pairs that are edges."""
    (_, rows, row_sizes), (_, columns, column_sizes) = (
        np.unique(labels, return_inverse=True, return_counts=True)
        for labels in (result.row_labels, result.column_labels)
    )
    edges, missing = np.zeros((2, len(row_sizes), len(column_sizes)))
    for counts, matrix in ((edges, result.network.matrix), (missing, result.network.missing)):
        i, j = matrix.nonzero()
        np.add.at(counts, (rows[i], columns[j]), 1)
    pairs = np.outer(row_sizes, column_sizes) - missing
    return edges / np.maximum(pairs, 1), row_sizes, column_sizes


def _uncovered(result: Fit) -> list[str]:
    gaps = {
        "the refined method: these ratios are Algorithm 1's on the same groups": (
            result.method != "paper"
        ),
        "weighted networks: these ratios count each weight as one edge": (
            not result.network.is_binary
        ),
        "unobserved entries: these ratios take every pair as observed": result.network.n_missing,
        "a complexity other than K1·K2": result.options.complexity,
    }
    return [f"Theorem 1 does not cover {gap}." for gap, applies in gaps.items() if applies]


def _degeneracies(svd: PopulationSVD) -> list[str]:
    notes = []
    rank, full = len(svd.values), min(svd.model.pattern.shape)
    if rank < full:
        notes.append(
            f"The block matrix has rank {rank}, and Lemma 1 assumes {full}. "
            "β is taken from its non-zero singular values."
        )
    if min(svd.incoherences) == 0:
        notes.append(
            "β is 0, and Assumption 2 asks for more at every size: two groups on one side have "
            "equal or proportional rates."
        )
    return notes
