"""What `fit` and `select` return."""

from collections import Counter
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from jaxtyping import Float, Int, Shaped

from bcvjax import atomic, export, prediction
from bcvjax import metadata as node_metadata
from bcvjax.errors import InputError
from bcvjax.groups import Groups
from bcvjax.network import Network
from bcvjax.options import K, Options
from bcvjax.search.driver import plausible
from bcvjax.sides import axis_of, sides
from bcvjax.summary import layout, profiles, wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A block model fitted to a whole network.

    `block_matrix[a, b]` is the mean entry between groups a and b.
    `likelihood` is "bernoulli" or "poisson", and `unit` the weight that counts as one observation.
    For binary data under "poisson", `unsaturated_rates` has the means before they are bent to 1.
    """

    network: Network
    options: Options
    rows: Groups
    columns: Groups
    block_matrix: Float[np.ndarray, "k1 k2"]
    likelihood: str
    unit: float
    unsaturated_rates: Float[np.ndarray, "k1 k2"] | None = field(default=None, kw_only=True)

    @property
    def rates(self) -> Float[np.ndarray, "k1 k2"]:
        """The model's B: `unsaturated_rates` if there are any, or else `block_matrix`."""
        return self.block_matrix if self.unsaturated_rates is None else self.unsaturated_rates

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

    def summary(self, groups: int | None = wording.SHOWN_GROUPS) -> layout.Summary:
        """The result in words, with each side's largest `groups` groups, or all for None."""
        return layout.summary(self._describe(groups))

    def group_table(self, side: str = "rows") -> pd.DataFrame:
        """A line per group: size, means, leading members, and its main partners with their shares.

        `degree_twin` is a group from which it differs by degree alone, if there is one.
        """
        return profiles.group_table(*sides(self, side), self.unit)

    def label_table(self, side: str = "rows") -> pd.DataFrame:
        """Each node's label, the confidence of that label, its degree and its weight, by name."""
        return export.label_table(sides(self, side)[0])

    def enrichment(self, metadata: Any, side: str = "rows") -> pd.DataFrame:
        """How over-represented each value of the nodes' metadata is in each group.

        `metadata` is a Series, DataFrame or dict by name, or a list in the nodes' order. A node
        may hold a list of values. `enrichment` is a value's `share` of the group over its
        `overall_share`; each group's lines are in order of their hypergeometric `p_value`.
        """
        return node_metadata.enrichment(sides(self, side)[0], metadata)

    def agreement(self, labels: Any, side: str = "rows") -> node_metadata.Agreement:
        """Compare the groups with known labels: a Series or dict by name, or a list in order."""
        return node_metadata.agreement(sides(self, side)[0], labels)

    def to_frame(self) -> pd.DataFrame:
        """Both sides' label tables in one: side, name, label, confidence, degree and weight."""
        return export.all_labels(self)

    def to_csv(self, path: str | PathLike[str] | None = None) -> str | None:
        """Write `to_frame()` as CSV, or return the text. No name is a formula to a spreadsheet."""
        return _written(export.csv_text(self.to_frame()), path)

    def to_dict(self) -> dict[str, Any]:
        """K, the labels and the evidence, in the types that JSON has."""
        return export.fit_record(self)

    def to_json(self, path: str | PathLike[str] | None = None) -> str | None:
        """Write `to_dict()` as JSON, or return the text."""
        return _written(export.json_text(self.to_dict()), path)

    def to_networkx(self, graph: Any = None, *, prefix: str = "") -> Any:
        """Write the label tables onto the nodes of `graph`, or of a new graph, and return it.

        Rows get `row_label`, `row_confidence`, `row_degree` and `row_weight`, and columns the like,
        each after `prefix`.
        """
        return export.to_networkx(self, graph, prefix)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the result and its network to one file, which `bcvjax.load` opens."""
        from bcvjax.saving import save  # That module builds these results.

        save(self, path)

    def plot(self) -> "Figure":
        """A one-figure overview. It needs the plot extra."""
        from bcvjax import plot

        return plot.overview(self)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _describe(self, groups: int | None) -> wording.Report:
        return wording.describe_fit(self, groups)


def _written(text: str, path: str | PathLike[str] | None) -> str | None:
    if path is None:
        return text
    atomic.write_text(path, text)
    return None


@dataclass(frozen=True, eq=False)
class Stability:
    """The choice and the labels of each repeat, on new splits. The first repeat is the result."""

    ks: Int[np.ndarray, "repeats 2"]
    row_labels: Int[np.ndarray, "repeats rows"]
    column_labels: Int[np.ndarray, "repeats columns"]


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Fit):
    """The chosen K, its fit, and the evidence for it.

    `losses` has a line per candidate: k1, k2, loss, penalty, se of its gap to the choice, and
    held_out, the loss on held-out entries alone.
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
        axis, repeats = axis_of(side), self._repeats()
        labels = repeats.column_labels if axis else repeats.row_labels
        return prediction.co_assignment(self, axis, labels, names)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | export.search_record(self)

    def _describe(self, groups: int | None) -> wording.Report:
        return wording.describe_selection(self, groups)

    def _repeats(self) -> Stability:
        if self.stability is None:
            raise InputError("This result comes from one split. Run select with repeats=10.")
        return self.stability
