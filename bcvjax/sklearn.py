"""`select` as a scikit-learn biclustering estimator."""

from numbers import Integral
from typing import Any, Self

import numpy as np

from bcvjax.errors import require
from bcvjax.network import Network
from bcvjax.readers.frames import as_pandas
from bcvjax.selection import select

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, BiclusterMixin  # noqa: E402
from sklearn.utils import Tags, check_random_state  # noqa: E402
from sklearn.utils.validation import check_non_negative, validate_data  # noqa: E402

__all__ = ["BipartiteCV"]


class BipartiteCV(BiclusterMixin, BaseEstimator):
    """Checkerboard biclustering that chooses its numbers of row and column clusters.

    Args:
        n_clusters: Fixes both numbers, or one as in (2, None). By default both are chosen.
        method: "refined", or "paper" for Yang, Chen and Yang's Algorithm 1.
        max_k: Caps the search: a number, or one for each side.
        folds: The parts into which the entries are split.
        binary: Count every positive entry as 1.
        options: Any other options of `bcvjax.select`, as a dict.
        random_state: An integer is `select`'s seed. A RandomState, or None, draws one.

    Attributes:
        n_clusters_: The chosen (K1, K2).
        row_labels_, column_labels_: Each row's and each column's cluster.
        rows_, columns_: Membership of the K1·K2 biclusters. Number a·K2 + b joins row cluster a
            and column cluster b.
        result_: The whole `Selection`, with a DataFrame's names.
    """

    def __init__(
        self,
        n_clusters: int | tuple[int | None, int | None] | None = None,
        *,
        method: str = "refined",
        max_k: int | tuple[int | None, int | None] | None = None,
        folds: int = 10,
        binary: bool = False,
        options: dict[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.max_k = max_k
        self.folds = folds
        self.binary = binary
        self.options = options
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster a non-negative table, dense or sparse, in which NaN means unobserved."""
        matrix = validate_data(self, X, accept_sparse="csr", ensure_all_finite="allow-nan")
        # A NaN would hide the negative values from this check.
        values = matrix if isinstance(matrix, np.ndarray) else matrix.data
        check_non_negative(np.fmin.reduce(values, axis=None, initial=0).reshape(1), "BipartiteCV")
        self.result_ = select(
            Network(matrix, *_names(X)),
            k=self.n_clusters,
            method=self.method,
            max_k=self.max_k,
            folds=self.folds,
            binary=self.binary,
            seed=self._seed(),
            **(self.options or {}),
        )
        self.n_clusters_ = self.result_.k
        self.row_labels_ = self.result_.row_labels
        self.column_labels_ = self.result_.column_labels
        return self

    # Built on demand: together they are K1·K2 times the size of the labels.
    @property
    def rows_(self) -> np.ndarray:
        return self.row_labels_ == self._clusters()[0][:, None]

    @property
    def columns_(self) -> np.ndarray:
        return self.column_labels_ == self._clusters()[1][:, None]

    def _clusters(self) -> np.ndarray:
        return np.indices(self.n_clusters_).reshape(2, -1)

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.input_tags.positive_only = True
        return tags


def _names(X: Any) -> list[Any]:
    """A DataFrame's row and column labels, where each can be a name."""
    if (frame := as_pandas(X)) is None:
        return []
    axes = [axis.to_flat_index() for axis in frame.axes]
    return [axis if axis.is_unique and not axis.hasnans else None for axis in axes]
