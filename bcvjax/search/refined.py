"""The refined method on the host: its choice rule, its likelihood and its final fit."""

from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Float

from bcvjax.groups import Groups, fill_empty
from bcvjax.options import K
from bcvjax.search.chain import Chain
from bcvjax.search.driver import Score, Search, standard_error
from bcvjax.search.folds import Folds
from bcvjax.search.walk import Path, Walk, thorough_path

CLASSES = 256
DENSE = 0.15
EDGES_PER_NODE = 8
WORK_OVER_FOLDS = {True: 30_000, False: 120_000}
HELD_OUT_WEIGHT = {True: 0.25, False: 0.25}
PER_BLOCK = 1.4
PER_GROUP = 2.0
FINAL_PATIENCE = 4
TRACE = {}


class FinalFit(NamedTuple):
    """Both sides and the block matrix, in multiples of `unit`."""

    sides: list[Groups]
    rates: Float[np.ndarray, "k1 k2"]
    likelihood: str
    unit: float


class _Candidates:
    """The candidates of one likelihood, fitted on several folds in step."""

    def __init__(self, folds: Folds, count: int, is_binary: bool, likelihood: str) -> None:
        self._folds, self._is_binary, self.likelihood = folds, is_binary, likelihood
        self.shape = folds.shape
        self.chains = folds.workers.map(
            lambda index: Chain(folds, index, is_binary, likelihood), range(count)
        )
        self._share = max(sum(chain.held_out_share for chain in self.chains), 1e-9)
        # Binary entries vary less than counts, so their Poisson loss understates a gap.
        self._nats = 1 / max(1 - folds.edges / folds.pairs, 0.01) if is_binary else 1

    def visit(self, path: Path) -> Score:
        k = path[-1][0]
        self._folds.check_room(max((step for step, _ in path), key=max), 26 * len(self.chains) + 30)

        def follow(index: int) -> tuple[float, Float[np.ndarray, " parts"]]:
            chain = self.chains[index]
            for step in path:
                chain.improve(*step)
            return chain.fits[k].evidence, chain.held_out(k).scored

        found = self._folds.workers.map(follow, range(len(self.chains)))
        TRACE[k] = [c.fits[k].extra for c in self.chains]
        training = -np.mean([evidence for evidence, _ in found])
        parts = self._nats * np.concatenate([held_out for _, held_out in found])
        # More than one pass over the entries, as with many independent splits, is no more data.
        weight = HELD_OUT_WEIGHT[self._is_binary] * min(self._share, 1)
        loss = (training + weight * parts.sum() / self._share) / (1 + weight)
        penalty = PER_BLOCK * k[0] * k[1] + PER_GROUP * (k[0] + k[1])
        scale = parts.size / np.sqrt(self._share)
        return Score(*(x / self._folds.pairs for x in (loss, penalty, parts * scale)))

    def keep(self, kept: set[K]) -> None:
        for chain in self.chains:
            chain.forget_all_but(kept)

    def whole_loss(self, k: K) -> Float[np.ndarray, " parts"]:
        """The held-out loss with degrees included, which two likelihoods can be compared by."""
        return np.concatenate([chain.held_out(k).whole for chain in self.chains])


class RefinedMethod:
    """Searches under each likelihood that suits the data, and keeps the one that predicts best."""

    penalty_factor = None

    def __init__(self, folds: Folds, is_binary: bool) -> None:
        self._folds, self._is_binary = folds, is_binary
        self._chosen: _Candidates | None = None
        work = folds.edges + EDGES_PER_NODE * sum(folds.shape)
        affordable = 2 * max(1, round(WORK_OVER_FOLDS[is_binary] / work / 2))
        self.folds_run = folds.count if folds.options.all_folds else min(folds.count, affordable)

    def _likelihoods(self) -> list[str]:
        options = self._folds.options
        if options.likelihood:
            return [options.likelihood]
        if not self._is_binary or options.degree_correction:
            return ["poisson"]
        if options.degree_correction is False:
            return ["bernoulli"]
        is_dense = self._folds.edges >= DENSE * self._folds.pairs
        return ["bernoulli", "poisson"] if is_dense else ["poisson"]

    def run(self, search: Search) -> str:
        """Search, and say why it stopped."""
        outcomes = [self._search_with(name, search.fresh()) for name in self._likelihoods()]
        simple, *others = sorted(outcomes, key=lambda outcome: np.prod(outcome[1].best))
        for other in others:
            gaps = simple[0].whole_loss(simple[1].best) - other[0].whole_loss(other[1].best)
            # Degree bins or saturated hubs can mimic groups, so more groups must win clearly.
            margin = 0 if other[1].best == simple[1].best else standard_error(gaps)
            simple = other if gaps.mean() > margin else simple
        self._chosen, chosen_search, reason = simple
        search.record(chosen_search.scores)
        return reason

    def _search_with(self, likelihood: str, search: Search) -> tuple[_Candidates, Search, str]:
        candidates = _Candidates(self._folds, self.folds_run, self._is_binary, likelihood)
        if not self._folds.options.candidates:
            return candidates, search, Walk(search, candidates).run()
        for k in self._folds.options.candidates:
            candidates.keep(set())
            search.record({k: candidates.visit([*thorough_path(k, candidates.shape), (k, None)])})
        candidates.keep(set())
        candidates.visit([*thorough_path(search.best, candidates.shape), (search.best, None)])
        return candidates, search, "every listed candidate was scored"

    def final_fit(self, k: K) -> FinalFit:
        """Fit all entries, from the folds' fits if there was a search."""
        folds = self._folds
        if self._chosen is None and len(self._likelihoods()) > 1:
            folds.split()
            self.run(Search(k, k, lambda *_: None))
        likelihood = self._chosen.likelihood if self._chosen else self._likelihoods()[0]
        starts = [chain.fits[k].state for chain in self._chosen.chains] if self._chosen else []
        self._chosen = None
        chain = Chain(folds, folds.count, self._is_binary, likelihood)
        if not starts:
            for step in thorough_path(k, folds.shape):
                chain.improve(*step)
            starts = [chain.fits[k].state]
        fit = chain.best_of(jax.device_get(starts), FINAL_PATIENCE)
        sides = []
        for side, nodes, groups in zip(fit.state, folds.shape, k, strict=True):
            memberships, activity = (np.asarray(x)[:nodes, :groups].copy() for x in side[:2])
            labels = fill_empty(memberships.argmax(1), memberships)
            sides.append(Groups(labels, memberships, activity, float(side.shape)))
        rates = np.asarray(fit.rates, float)[: k[0], : k[1]]
        return FinalFit(sides, rates, likelihood, chain.unit)
