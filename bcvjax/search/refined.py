"""The refined method on the host: which likelihood to use, and the final fit."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

import jax
import numpy as np
from jaxtyping import Float

from bcvjax.groups import Groups, fill_empty
from bcvjax.methods.blockmodel import Side
from bcvjax.options import K
from bcvjax.search.candidates import Candidates, check_room, folds_to_run
from bcvjax.search.chain import Chain, Fitted, Saturation
from bcvjax.search.driver import Search, standard_error
from bcvjax.search.folds import Folds
from bcvjax.search.walk import Walk, thorough_path

# EM multiplies by the split's table in every sweep, so the table is kept small.
CLASSES = 256
# From this density on, the Bernoulli likelihood is tried too.
DENSE = 0.15
FINAL_PATIENCE = 4

Result = TypeVar("Result")


class FinalFit(NamedTuple):
    """Both sides, the mean count of an entry under the taming, and B if edges saturate."""

    sides: list[Groups]
    likelihood: str
    density: float
    unsaturated_rates: Float[np.ndarray, "k1 k2"] | None


class _Outcome(NamedTuple):
    candidates: Candidates
    search: Search
    reason: str


def _better(*outcomes: _Outcome) -> _Outcome:
    """The lower held-out loss. Bins of degree mimic groups, so more groups must win clearly."""
    simple, rich = sorted(outcomes, key=lambda outcome: np.prod(outcome.search.best))
    simple_k, rich_k = simple.search.best, rich.search.best
    saturated = simple.candidates.saturates or rich.candidates.saturates
    gaps = simple.candidates.whole_loss(simple_k, saturated)
    gaps -= rich.candidates.whole_loss(rich_k, saturated)
    allowance = simple.candidates.allowance(rich_k) - simple.candidates.allowance(simple_k)
    margin = 0 if simple_k == rich_k else standard_error(gaps) + 2 * allowance
    return rich if gaps.mean() > margin else simple


def _minding_hubs(job: Callable[[bool], Result]) -> Result:
    """Run `job(saturates)` the quick way, and again if that meets hubs that saturate."""
    with suppress(Saturation):
        return job(False)
    return job(True)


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
        outcomes = [
            _minding_hubs(partial(self._search_with, name, search)) for name in self._likelihoods()
        ]
        if len(outcomes) == 1 and self._may_hide_a_core(outcomes[0]):
            k = outcomes[0].search.best
            bounds = search.fresh(search.nearest((k[0] + 1, k[1] + 1)))
            outcomes.append(self._search_with("bernoulli", bounds, False))
        outcome = outcomes[0] if len(outcomes) == 1 else _better(*outcomes)
        self._chosen = outcome.candidates
        search.record(outcome.search.scores)
        return outcome.reason

    def _may_hide_a_core(self, found: _Outcome) -> bool:
        """A few nodes that are joined to nearly all pass for hubs, with no groups at all."""
        options = self._folds.options
        is_open = not (options.likelihood or options.degree_correction or options.candidates)
        return is_open and found.candidates.saturates and min(found.search.best) == 1

    def _search_with(self, likelihood: str, bounds: Search, saturates: bool) -> _Outcome:
        search = bounds.fresh()
        candidates = Candidates(self._folds, self.folds_run, self._is_binary, likelihood, saturates)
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
        if self._chosen is None:
            return _minding_hubs(partial(self._fit_all, k, [], self._likelihoods()[0]))
        likelihood, saturates = self._chosen.likelihood, self._chosen.saturates
        fits = jax.device_get([chain.fits[k] for chain in self._chosen.chains])
        self._chosen = None
        return self._fit_all(k, fits, likelihood, saturates)

    def _fit_all(self, k: K, fits: list[Fitted], likelihood: str, saturates: bool) -> FinalFit:
        folds = self._folds
        chain = Chain(folds, folds.count, self._is_binary, likelihood, saturates)
        if not fits:
            path = thorough_path(k, folds.shape)
            check_room(folds, path, 1)
            for step in path:
                chain.improve(*step)
            fits = [chain.fits[k]]
        chain.impute_from(fits[0])
        fit = chain.best_of([fit.state for fit in fits], FINAL_PATIENCE)
        taming, density = chain.training.taming, chain.training.observed.density
        divisors = taming.divisors if taming else (None, None)
        sides = [_groups(fit.state[a], folds.shape[a], divisors[a]) for a in (0, 1)]
        rates = np.asarray(fit.rates, float)[: k[0], : k[1]] if saturates else None
        return FinalFit(sides, likelihood, float(density), rates)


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
