"""What `fit` and `select` return."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float, Int, Shaped

from bcvjax import prediction
from bcvjax.errors import InputError
from bcvjax.groups import Groups
from bcvjax.network import Network
from bcvjax.options import K, Options
from bcvjax.search.driver import plausible


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A block model fitted to a whole network.

    `block_matrix[a, b]` is the expected entry between typical nodes of groups a and b.
    `likelihood` is "bernoulli" or "poisson", and `unit` the weight that counts as one observation.
    """

    network: Network
    options: Options
    rows: Groups
    columns: Groups
    block_matrix: Float[np.ndarray, "k1 k2"]
    likelihood: str
    unit: float

    @property
    def method(self) -> str:
        return self.options.method

    @property
    def k(self) -> K:
        return self.rows.k, self.columns.k

    @property
    def row_names(self) -> Shaped[np.ndarray, " rows"]:
        return self.network.row_names

    @property
    def column_names(self) -> Shaped[np.ndarray, " columns"]:
        return self.network.column_names

    @property
    def row_labels(self) -> Int[np.ndarray, " rows"]:
        """Each row's group, in the input's order. Group 0 is the largest."""
        return self.rows.labels

    @property
    def column_labels(self) -> Int[np.ndarray, " columns"]:
        """Each column's group, in the input's order. Group 0 is the largest."""
        return self.columns.labels

    @property
    def row_memberships(self) -> Float[np.ndarray, "rows k1"]:
        """The probability of each group for each row."""
        return self.rows.memberships

    @property
    def column_memberships(self) -> Float[np.ndarray, "columns k2"]:
        """The probability of each group for each column."""
        return self.columns.memberships

    def predict(self, rows: Any, columns: Any) -> Float[np.ndarray, "..."]:
        """Expected entries of the pairs (rows[i], columns[i]), by name; probabilities if binary.

        The two broadcast: one name against a list gives a row, and `np.ix_` gives a table.
        """
        return prediction.predict(self, rows, columns)

    def likely_links(self, row: Any = None, *, column: Any = None, top: int = 10) -> pd.DataFrame:
        """The `top` partners with the greatest expected entry among those a node has no edge to."""
        return prediction.likely_links(self, row, column, top)

    def label_rows(self, data: Any, **read_options: Any) -> pd.DataFrame:
        """Label new rows from their entries in the known columns, which are matched by name."""
        return prediction.label_new(self, 0, data, read_options)

    def label_columns(self, data: Any, **read_options: Any) -> pd.DataFrame:
        """Label new columns from their entries in the known rows, which are matched by name."""
        return prediction.label_new(self, 1, data, read_options)

    def at(self, k: int | tuple[int | None, int | None]) -> "Fit":
        """The same model with another number of groups. `None` keeps a side's number."""
        from bcvjax.selection import fit_network  # That module builds these results.

        asked = Options(k=k).k  # type: ignore[arg-type]
        wanted = asked[0] or self.k[0], asked[1] or self.k[1]
        if wanted == self.k:
            return self
        options = replace(self.options, k=wanted, max_k=(None, None), candidates=None, repeats=1)
        if self.method == "refined":
            options = replace(options, likelihood=self.likelihood)
        return fit_network(self.network, options)


@dataclass(frozen=True, eq=False)
class Stability:
    """The choice and the labels of each repeat, on new splits. The first repeat is the result."""

    ks: Int[np.ndarray, "repeats 2"]
    row_labels: Int[np.ndarray, "repeats rows"]
    column_labels: Int[np.ndarray, "repeats columns"]


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Fit):
    """The chosen K, its fit, and the evidence for it.

    `losses` has a line per candidate: k1, k2, loss, penalty, and se of its gap to the choice.
    `split` is "exact" or "hashed", and `penalty_factor` the paper's λ (None for "refined").
    """

    losses: pd.DataFrame
    stop_reason: str
    split: str
    folds_run: int
    penalty_factor: float | None
    stability: Stability | None = None

    @property
    def plausible(self) -> list[K]:
        """The (K1, K2) that the data cannot tell from the choice, best first."""
        return plausible(self.losses)

    @property
    def has_structure(self) -> bool:
        """Whether the choice has more than one group on either side."""
        return self.k != (1, 1)

    @property
    def k_frequencies(self) -> pd.DataFrame:
        """How often each K was chosen over the repeats: k1, k2, count and share."""
        ks = self._repeats().ks
        counts = Counter(map(tuple, ks.tolist())).most_common()
        lines = [(*k, count, count / len(ks)) for k, count in counts]
        return pd.DataFrame(lines, columns=["k1", "k2", "count", "share"])

    def co_assignment(self, side: str = "rows", names: Any = None) -> pd.DataFrame:
        """The share of repeats that put each pair of nodes, or of `names`, in one group."""
        if side not in ("rows", "columns"):
            raise InputError(f'side is {side!r}. Use "rows" or "columns".')
        repeats = self._repeats()
        labels = repeats.row_labels if side == "rows" else repeats.column_labels
        return prediction.co_assignment(self, int(side == "columns"), labels, names)

    def _repeats(self) -> Stability:
        if self.stability is None:
            raise InputError("This result comes from one split. Run select with repeats=10.")
        return self.stability
