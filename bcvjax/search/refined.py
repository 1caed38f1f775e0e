"""The refined method on the host: which likelihood to use, and the final fit."""

from typing import Any, NamedTuple

import jax
import numpy as np

from bcvjax.groups import Groups, fill_empty
from bcvjax.methods.blockmodel import Side
from bcvjax.options import K
from bcvjax.search.candidates import Candidates, check_room, folds_to_run
from bcvjax.search.chain import Chain
from bcvjax.search.driver import Search, standard_error
from bcvjax.search.folds import Folds
from bcvjax.search.walk import Walk, thorough_path

# EM multiplies by the split's table in every sweep, so the table is kept small.
CLASSES = 256
# From this density on, the Bernoulli likelihood is tried too.
DENSE = 0.15
FINAL_PATIENCE = 4


class FinalFit(NamedTuple):
    """Both sides, and the mean count of an entry under the taming."""

    sides: list[Groups]
    likelihood: str
    density: float


class _Outcome(NamedTuple):
    candidates: Candidates
    search: Search
    reason: str


def _better(*outcomes: _Outcome) -> _Outcome:
    """The lower held-out loss. Bins of degree mimic groups, so more groups must win clearly."""
    simple, rich = sorted(outcomes, key=lambda outcome: np.prod(outcome.search.best))
    simple_k, rich_k = simple.search.best, rich.search.best
    gaps = simple.candidates.whole_loss(simple_k) - rich.candidates.whole_loss(rich_k)
    allowance = simple.candidates.allowance(rich_k) - simple.candidates.allowance(simple_k)
    margin = 0 if simple_k == rich_k else standard_error(gaps) + 2 * allowance
    return rich if gaps.mean() > margin else simple


class RefinedMethod:
    """Searches under each likelihood that suits the data, and keeps the one that predicts best."""

    penalty_factor = None

    def __init__(self, folds: Folds, is_binary: bool) -> None:
        self._folds, self._is_binary = folds, is_binary
        self._chosen: Candidates | None = None
        self.folds_run = folds_to_run(folds, is_binary)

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
        outcome = outcomes[0] if len(outcomes) == 1 else _better(*outcomes)
        self._chosen = outcome.candidates
        search.record(outcome.search.scores)
        return outcome.reason

    def _search_with(self, likelihood: str, search: Search) -> _Outcome:
        candidates = Candidates(self._folds, self.folds_run, self._is_binary, likelihood)
        if not self._folds.options.candidates:
            return _Outcome(candidates, search, Walk(search, candidates).run())
        for k in self._folds.options.candidates:
            search.record({k: candidates.visit(thorough_path(k, candidates.shape))})
            candidates.keep({search.best})
        return _Outcome(candidates, search, "every listed candidate was scored")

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
            path = thorough_path(k, folds.shape)
            check_room(folds, path, 1)
            for step in path:
                chain.improve(*step)
            starts = [chain.fits[k].state]
        fit = chain.best_of(jax.device_get(starts), FINAL_PATIENCE)
        divisors = chain.taming.divisors if chain.taming else (None, None)
        sides = [_groups(fit.state[a], folds.shape[a], divisors[a]) for a in (0, 1)]
        return FinalFit(sides, likelihood, float(chain.problem.density))


def _groups(side: Side, nodes: int, divisors: Any) -> Groups:
    """A side without its padding, with the activities that levelling took out put back."""
    memberships, activity = (np.asarray(x)[:nodes, : int(side.k)].copy() for x in side[:2])
    shape = float(side.shape)
    if divisors is not None:
        scale = divisors[:nodes] / divisors[:nodes].mean()
        activity *= scale[:, None]
        activity *= (memberships.sum(0) + 1e-9) / (activity.sum(0) + 1e-9)
        shape = 1 / (1 / shape + float(scale.var()))
    return Groups(fill_empty(memberships.argmax(1), memberships), memberships, activity, shape)
