"""One fold's entries as the refined method sees them: what EM fits, and what scores the fit."""

import numpy as np
from jaxtyping import Float

from bcvjax.kernels.arrays import ArrayLike
from bcvjax.kernels.sparse import sharing_layout
from bcvjax.kernels.split import Entries
from bcvjax.methods.blockmodel import Model, Problem, State, held_out_loss
from bcvjax.methods.problem import Taming, prepare
from bcvjax.methods.saturation import impute, saturated_loss
from bcvjax.search.folds import Folds
from bcvjax.search.parallel import launch

Rates = Float[ArrayLike, "width width"]


class Training:
    """`observed` has the training entries, and `sides` what EM fits, by rows and by columns.

    After `impute_from`, the sides hold imputed counts, and a bound on them lacks `correction`.
    """

    def __init__(self, folds: Folds, index: int, taming: Taming | None, model: Model) -> None:
        self._adjacency, table = folds.fold(index)
        problem, test, share = prepare(self._adjacency, table, taming, model)
        self._work_on(problem, 0.0)
        self.observed, self.test = self.sides[0], self._stored_once(test)
        self.taming, self.held_out_share = taming, float(share)
        self.counts = self.observed.margins(0)[0].sum()
        self._imputed_from: State | None = None

    def impute_from(self, state: State, rates: Rates) -> bool:
        """Put behind each edge the counts that this fit expects. Returns whether that was new."""
        if is_new := state is not self._imputed_from:
            problem, correction = launch(impute, self.observed, state, rates)
            self._work_on(problem, float(correction))
            self._imputed_from = state
        return is_new

    def held_out(self, state: State, rates: Rates, saturates: bool) -> Float[np.ndarray, "3 parts"]:
        """The held-out loss, and its shares that are owed to each side's degrees."""
        loss = saturated_loss if saturates else held_out_loss
        return np.asarray(launch(loss, self.test, state, rates), float)

    def _work_on(self, problem: Problem, correction: float) -> None:
        problem = problem._replace(entries=self._stored_once(problem.entries))
        self.sides, self.correction = (problem, problem.transposed()), correction

    def _stored_once(self, entries: Entries) -> Entries:
        return entries._replace(values=sharing_layout(entries.values, self._adjacency))
