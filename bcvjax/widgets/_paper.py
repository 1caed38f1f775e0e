"""Algorithm 1's folds, one at a time, for the widgets that look inside them."""

from collections.abc import Iterable
from typing import Any

import jax
import numpy as np
from jaxtyping import Bool, Float

from bcvjax import simulate
from bcvjax.inputs import as_network
from bcvjax.kernels.split import CLASSES, partition
from bcvjax.methods.paper import RESTARTS, FoldResult, make_plan, no_embedding, run_fold
from bcvjax.network import Network, name_order
from bcvjax.options import K, Options
from bcvjax.search.parallel import seed_key

FOLDS = 10
MOST_GROUPS = 8
# The fourth column group is shared by two row groups, so the matrix has rank 3 and K2 is 4.
PATTERN = np.array([[1, 0, 0, 0.7], [0, 1, 0, 0.7], [0, 0, 1, 0]])


def planted_model(
    shape: K, density: float, separation: float, balance: float = 1.0
) -> simulate.BlockModel:
    """A (3, 4) model whose rates run from `density` x (1 − `separation`) to `density`."""
    rows, columns = (np.linspace(1, balance, k) for k in PATTERN.shape)
    return simulate.BlockModel(
        density * (1 - separation + separation * PATTERN), shape, rows, columns
    )


class PaperFolds:
    """The ten folds of a binary network. All of them, at every K, share one compiled program."""

    def __init__(self, data: Any, seed: int) -> None:
        given = as_network(data)
        # In order of name, as `select` has them, so that a seed gives the same folds here.
        i, j = name_order(given.row_names), name_order(given.column_names)
        self.network = Network(given.matrix[i][:, j], missing=given.missing[i][:, j])
        options = Options(method="paper", seed=seed, max_k=(MOST_GROUPS, MOST_GROUPS))
        options.check_against(self.network)
        self.top = options.bounds(self.network.shape)[1]
        self._key = seed_key(seed)
        self._adjacency = as_network(self.network, binary=True).to_jax()
        tables = partition(self._key, self._adjacency, FOLDS, CLASSES)
        self.held_out: Bool[np.ndarray, "folds rows columns"] = np.asarray(tables)

    def run(self, fold: int, candidates: Iterable[K]) -> FoldResult:
        return jax.device_get(
            run_fold(
                self._key,
                np.int32(fold),
                self._adjacency,
                self.held_out[fold],
                make_plan(candidates, MOST_GROUPS),
                no_embedding(self._adjacency, MOST_GROUPS),
                np.bool_(False),
                np.float32(1),
                restarts=RESTARTS,
            )
        )

    def losses(self, fold: int) -> Float[np.ndarray, "k1 k2"]:
        """One fold's held-out loss for every candidate up to `top`."""
        terms = self.run(fold, [(a + 1, b + 1) for a, b in np.ndindex(self.top)]).loss_terms
        return np.asarray(terms, float)[: self.top[0], : self.top[1]].sum(-1)
