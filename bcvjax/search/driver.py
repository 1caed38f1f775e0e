"""The record of a search, and the rule that picks from it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float

from bcvjax.options import K

PLAUSIBLE_ERRORS = 2

Progress = Callable[[int, K], None]
"""Called with the number of candidates scored so far, and the best of them."""


class Score(NamedTuple):
    """A candidate's loss and penalty. `parts` are paired estimates that give a gap's error."""

    loss: float
    penalty: float
    parts: Float[np.ndarray, " parts"]
    held_out: float = np.nan

    @property
    def total(self) -> float:
        return self.loss + self.penalty


class Search:
    """The scores of the candidates between `low` and `high` that were visited so far."""

    def __init__(self, low: K, high: K, progress: Progress) -> None:
        self.low, self.high = low, high
        self.scores: dict[K, Score] = {}
        self._progress = progress

    def fresh(self, high: K | None = None) -> "Search":
        """An empty search with the same bounds, or another upper one."""
        return Search(self.low, high or self.high, self._progress)

    def allows(self, k: K) -> bool:
        return all(self.low[axis] <= k[axis] <= self.high[axis] for axis in (0, 1))

    def nearest(self, k: K) -> K:
        """The allowed candidate nearest to `k`."""
        rows, columns = (min(max(k[axis], self.low[axis]), self.high[axis]) for axis in (0, 1))
        return rows, columns

    def record(self, scores: Mapping[K, Score]) -> None:
        self.scores.update(scores)
        self._progress(len(self.scores), self.best)

    @property
    def best(self) -> K:
        """The least penalised loss. Ties go to the smaller K1·K2."""
        return min(self.scores, key=lambda k: (self.scores[k].total, k[0] * k[1], k))

    def sides_at_limit(self) -> list[int]:
        """The free sides on which the choice is the greatest K allowed."""
        return [a for a in (0, 1) if self.low[a] < self.high[a] == self.best[a]]

    def table(self) -> pd.DataFrame:
        """A line per candidate: k1, k2, loss, penalty, se of its gap to the choice, held_out."""
        chosen = self.scores[self.best].parts
        lines = [
            (*k, score.loss, score.penalty, standard_error(score.parts - chosen), score.held_out)
            for k, score in sorted(self.scores.items())
        ]
        return pd.DataFrame(lines, columns=["k1", "k2", "loss", "penalty", "se", "held_out"])


def plausible(losses: pd.DataFrame) -> list[K]:
    """The candidates within two standard errors of the choice, best first."""
    ranked = losses.assign(total=losses.loss + losses.penalty, size=losses.k1 * losses.k2)
    ranked = ranked.sort_values(["total", "size", "k1"])
    gaps = ranked.total - ranked.total.iloc[0]
    # A single split gives no error, and then only the choice is listed.
    close = ranked[gaps <= PLAUSIBLE_ERRORS * ranked.se.fillna(0)]
    return list(zip(close.k1.tolist(), close.k2.tolist(), strict=True))


def standard_error(gaps: Float[np.ndarray, " parts"]) -> float:
    return float(gaps.std(ddof=1) / np.sqrt(gaps.size)) if gaps.size > 1 else np.nan
