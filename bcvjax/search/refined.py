"""The refined method on the host: its choice rule, its search and its final fit."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from bcvjax.groups import Groups, fill_empty
from bcvjax.options import K
from bcvjax.search.chain import Chain, with_width
from bcvjax.search.driver import Score, Search
from bcvjax.search.folds import Folds
from bcvjax.search.walk import Walk

CLASSES = 256
DENSE = 0.15
FOLD_BUDGET = 200_000
HELD_OUT_WEIGHT = 0.3
PER_BLOCK = 1.0
PER_GROUP = 2.0
FINAL_PATIENCE = 4
TRACE = {}


class FinalFit(NamedTuple):
    sides: list[Groups]
    rates: Float[np.ndarray, "k1 k2"]
    likelihood: str
    unit: float


class _Candidates:
    """The candidates of one likelihood, fitted on several folds in step."""

    def __init__(self, folds: Folds, count: int, is_binary: bool, likelihood: str) -> None:
        self._folds, self._is_binary, self.likelihood = folds, is_binary, likelihood
        self.chains = folds.workers.map(
            lambda index: Chain(folds, index, is_binary, likelihood), range(count)
        )

    def visit(self, path: list[tuple[K, K | None]]) -> Score:
        """Make each (candidate, parent) fit on every fold, and score the last candidate."""
        k = path[-1][0]
        self._folds.check_room(k, 16 * len(self.chains) + 30)

        def follow(index: int) -> tuple[float, Float[np.ndarray, " parts"]]:
            chain = self.chains[index]
            for step in path:
                chain.improve(*step)
            return chain.fits[k].evidence, chain.held_out(k)

        evidence, held_out = zip(*self._folds.workers.map(follow, range(len(self.chains))))
        TRACE[k] = [c.fits[k].extra for c in self.chains]
        share = sum(chain.held_out_share for chain in self.chains)
        parts = np.concatenate(held_out)
        parts = parts * parts.size / max(share, 1e-9)
        weight = HELD_OUT_WEIGHT
        loss = weight * parts.mean() - (1 - weight) * np.mean(evidence)
        penalty = PER_BLOCK * k[0] * k[1] + PER_GROUP * (k[0] + k[1])
        pairs = self._folds.pairs
        return Score(loss / pairs, penalty / pairs, parts * weight / pairs)

    def keep(self, kept: set[K]) -> None:
        for chain in self.chains:
            chain.forget_all_but(kept)


class RefinedMethod:
    """Searches under each likelihood that suits the data, and keeps the one that predicts best."""

    penalty_factor = None

    def __init__(self, folds: Folds, is_binary: bool) -> None:
        self._folds, self._is_binary = folds, is_binary
        self._chosen: _Candidates | None = None
        affordable = 2 * max(1, round(FOLD_BUDGET / folds.edges / 2))
        self.folds_run = folds.count if folds.options.all_folds else min(folds.count, affordable)

    def run(self, search: Search) -> str:
        self._chosen = _Candidates(
            self._folds,
            self.folds_run,
            self._is_binary,
            self._folds.options.likelihood or "poisson",
        )
        return Walk(search, self._chosen).run()

    def final_fit(self, k: K) -> FinalFit:
        chain = Chain(self._folds, self._folds.count, self._is_binary, "poisson")
        if self._chosen:
            chain.offer(k, [c.fits[k].state for c in self._chosen.chains], FINAL_PATIENCE)
        else:
            chain.improve(k, None)
        fit = chain.fits[k]
        sides = []
        for side, nodes, groups in zip(fit.state, self._folds.shape, k, strict=True):
            memberships, activity = (np.asarray(x)[:nodes, :groups] for x in side[:2])
            labels = fill_empty(memberships.argmax(1), memberships)
            sides.append(Groups(labels, memberships, activity, float(side.shape)))
        return FinalFit(sides, np.asarray(fit.rates, float)[: k[0], : k[1]], "poisson", chain.unit)
