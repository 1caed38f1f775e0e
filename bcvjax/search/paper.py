"""Algorithm 1 on the host: the penalty, the adaptive search and the final fit."""

from collections.abc import Iterable
from itertools import product

import numpy as np
from jaxtyping import Int

from bcvjax.errors import InputError
from bcvjax.kernels.arrays import padded_groups
from bcvjax.methods.paper import Embedding, FoldResult, make_plan, no_embedding, run_fold
from bcvjax.options import K
from bcvjax.search.driver import Score, Search
from bcvjax.search.folds import Folds
from bcvjax.search.parallel import launch

# Any structure takes the search further than its first goal, and each call repeats some work.
LOOK_AHEAD = 2
FINAL_RUNS = 4
TIGHT_SLACK = 0.01


def default_penalty_factor(density: float, shape: K, constant: float = 0.01) -> float:
    """λ of equation 4.1."""
    return constant * density**1.5 / np.sqrt(min(shape))


class PaperMethod:
    """Scores candidates on every fold, keeping each fold's singular vectors between calls."""

    def __init__(self, folds: Folds) -> None:
        self._folds, self._options = folds, folds.options
        self._embeddings: dict[int, Embedding] = {}
        self.folds_run = folds.count
        given, constant = self._options.penalty_factor, self._options.penalty_constant
        default = default_penalty_factor(folds.edges / folds.pairs, folds.shape, constant)
        self.penalty_factor = float(default if given is None else given)

    def run(self, search: Search) -> str:
        """Search, and say why it stopped."""
        if self._options.candidates:
            search.record(self._score(self._options.candidates))
            return "every listed candidate was scored"
        free = [axis for axis in (0, 1) if search.low[axis] < search.high[axis]]
        patience = self._options.patience

        def step_of(k: K) -> int:
            return max((k[axis] for axis in free), default=1)

        def up_to(step: int) -> list[K]:
            top = search.nearest((step, step))
            return list(product(range(search.low[0], top[0] + 1), range(search.low[1], top[1] + 1)))

        reached, last = 0, step_of(search.high)
        scores: dict[K, Score] = {}
        # Steps up to `patience` past the best will all be taken, so they share one call.
        while reached < (goal := min((step_of(search.best) if reached else 1) + patience, last)):
            ahead = goal if reached else min(goal + LOOK_AHEAD, padded_groups(goal))
            if unscored := [k for k in up_to(ahead) if k not in scores]:
                scores |= self._score(unscored)
            search.record({k: scores[k] for k in up_to(goal)})
            reached = goal
        if reached - step_of(search.best) >= patience:
            return f"{patience} further steps brought no lower penalised loss"
        return "every allowed candidate was scored"

    def labels(self, k: K) -> tuple[Int[np.ndarray, " rows"], Int[np.ndarray, " columns"]]:
        """Spectral clustering of the whole matrix, the best of several tight runs on each side."""
        self._embeddings.clear()
        self._folds.check_room(k, 12)
        whole, rows, columns = self._folds.count, [], []
        for run in range(FINAL_RUNS):
            for count in sorted(set(k)):
                result = self._run(
                    whole, [(min(k), count)], padded_groups(max(k)), run, TIGHT_SLACK
                )
                rows += [result.rows] * (count == k[0])
                columns += [result.columns] * (count == k[1])
        best = [min(found, key=lambda run: float(run.inertia)) for found in (rows, columns)]
        n1, n2 = self._folds.shape
        return np.asarray(best[0].labels)[:n1], np.asarray(best[1].labels)[:n2]

    def _score(self, candidates: Iterable[K]) -> dict[K, Score]:
        candidates = list(candidates)
        largest = max(candidates, key=max)
        self._folds.check_room(largest, self._folds.count + 12 * self._folds.workers.count)
        width = padded_groups(max(largest))
        terms = self._folds.workers.map(
            lambda fold: self._run(fold, candidates, width).loss_terms, range(self._folds.count)
        )
        losses = np.array(terms, float).sum(-1)
        by_fold = {k: losses[:, k[0] - 1, k[1] - 1] for k in candidates}
        return {k: Score(x.mean(), self._penalty(k), x, x.mean()) for k, x in by_fold.items()}

    def _penalty(self, k: K) -> float:
        complexity = self._options.complexity
        size = k[0] * k[1] if complexity is None else float(complexity(*k))
        if not np.isfinite(size):
            raise InputError(f"complexity{k} is {size}. It must return a finite number.")
        return size * self.penalty_factor

    def _run(
        self, fold: int, candidates: list[K], width: int, run: int = 0, slack: float = 1
    ) -> FoldResult:
        adjacency, held_out = self._folds.fold(fold)
        kept = self._embeddings.get(fold)
        is_embedded = kept is not None and np.shape(kept[0])[1] == width
        result = launch(
            run_fold,
            self._folds.key,
            np.int32(fold + run),
            adjacency,
            held_out,
            make_plan(candidates, width),
            kept if is_embedded else no_embedding(adjacency, width),
            np.bool_(is_embedded),
            np.float32(TIGHT_SLACK if self._options.thorough else slack),
            restarts=self._options.restarts,
            sampled=not self._options.thorough,
        )
        self._embeddings[fold] = result.embedding
        return result
