"""The refined method's choice rule: a candidate's loss and penalty, from its fits on the folds."""

import numpy as np
from jaxtyping import Float

from bcvjax.options import K
from bcvjax.search.chain import ROUNDING, Chain
from bcvjax.search.degrees import activity_variance, saturation
from bcvjax.search.driver import Score
from bcvjax.search.folds import Folds

Path = list[tuple[K, K | None]]
"""Fits to make in turn: (candidate, parent). With no parent, a fit starts from the spectrum."""

# The penalty, in nats. docs/methods.md gives the reason for each term.
PER_BLOCK = 1.35
PER_GROUP = 2.0
PER_CROWDING = 2.5
MOST_CROWDING = 0.125
PER_SATURATION = 0.3
PER_NODE = 0.045
MOST_VARIANCE = 0.65

# Keyed by whether the network is binary. Weights lean on held-out entries more, because
# their likelihood is only approximate.
HELD_OUT_WEIGHT = {True: 0.25, False: 1.0}
SIZE_OVER_FOLDS = {True: 45_000, False: 120_000}

# Held-out gaps are two to three times those in the bound, and carry each fit's own noise too.
ERROR_SHARE = 0.5

EDGES_PER_NODE = 8
HUGE = 1_500_000
# A fold's budget in sweeps times their width: this over the size, but at least LEAST_WORK.
WORK_BUDGET = 3.5e10
LEAST_WORK = 12_000


def _size(folds: Folds) -> int:
    """About how long a sweep takes, counted in edges."""
    return folds.edges + EDGES_PER_NODE * sum(folds.shape)


def folds_to_run(folds: Folds, is_binary: bool) -> int:
    """Few folds settle a large network. They come in pairs until one can keep two cores busy."""
    size = _size(folds)
    affordable = 1 if size > HUGE else 2 * max(1, round(SIZE_OVER_FOLDS[is_binary] / size / 2))
    return folds.count if folds.options.thorough else min(folds.count, affordable)


def check_room(folds: Folds, path: Path, chains: int) -> None:
    """Refuse a path whose widest fit, with its starts and its stored neighbours, cannot fit."""
    k = max((step for step, _ in path), key=max)
    # Pricing every merge takes a few arrays of groups cubed.
    folds.check_room(k, 13 * chains + 15 + 4 * max(k) ** 2 / sum(folds.shape))


class Candidates:
    """The candidates of one likelihood, fitted on several folds in step."""

    def __init__(
        self, folds: Folds, count: int, is_binary: bool, likelihood: str, saturates: bool
    ) -> None:
        self._folds, self._is_binary, self.likelihood = folds, is_binary, likelihood
        self.shape, self.saturates = folds.shape, saturates
        self.chains = folds.workers.map(
            lambda index: Chain(folds, index, is_binary, likelihood, saturates), range(count)
        )
        self._share = max(sum(chain.training.held_out_share for chain in self.chains), 1e-9)
        # Binary entries vary less than counts, so their Poisson loss understates a gap.
        self._nats = 1 / max(1 - folds.edges / folds.pairs, 0.01) if is_binary else 1
        self._saturation, self._misfits = 0.0, np.zeros(2)
        degrees, pairs = zip(*map(self.chains[0].training.observed.margins, (0, 1)), strict=True)
        if likelihood == "poisson" and folds.options.degree_correction is not False:
            variances = np.minimum(list(map(activity_variance, degrees, pairs)), MOST_VARIANCE)
            self._misfits = PER_NODE * np.square(variances) * folds.shape
        if likelihood == "poisson" and is_binary:
            self._saturation = folds.pairs * saturation(degrees, pairs, folds.shape)

    def visit(self, path: Path) -> Score:
        """Make the path's fits on every fold, and score the last."""
        k = path[-1][0]
        check_room(self._folds, path, len(self.chains))

        def follow(index: int) -> tuple[float, Float[np.ndarray, " parts"]]:
            chain = self.chains[index]
            for step in path:
                chain.improve(*step)
            return chain.fits[k].evidence, chain.held_out(k).scored

        found = self._folds.workers.map(follow, range(len(self.chains)))
        training = -np.mean([evidence for evidence, _ in found])
        parts = self._nats * np.concatenate([held_out for _, held_out in found])
        # More than one pass over the entries, as with many independent splits, is no more data.
        weight = HELD_OUT_WEIGHT[self._is_binary] * min(self._share, 1)
        loss = (training + weight * parts.sum() / self._share) / (1 + weight)
        penalty = self._penalty(k)
        scale = ERROR_SHARE * parts.size / np.sqrt(self._share)
        pairs = self._folds.pairs
        return Score(
            loss / pairs, penalty / pairs, parts * scale / pairs, self.whole_loss(k).mean() / pairs
        )

    def _penalty(self, k: K) -> float:
        # As in the corrected AIC, groups of few nodes overfit by more than their blocks' count.
        crowding = sum(min(k[axis] / self.shape[axis], MOST_CROWDING) for axis in (0, 1))
        per_block = PER_BLOCK * (1 + PER_CROWDING * crowding)
        per_group = PER_GROUP + ROUNDING * self.chains[0].training.counts
        # Activities are not quite Gamma, and extra groups mend that even with degrees unscored.
        allowances = self.allowance(k) + float(self._misfits @ np.log(k))
        return per_block * k[0] * k[1] + per_group * (k[0] + k[1]) + allowances

    def allowance(self, k: K) -> float:
        """The nats that `k` groups gain because hubs do not saturate quite as the model says."""
        return PER_SATURATION * self._saturation * np.log(k[0] * k[1])

    def is_exhausted(self) -> bool:
        """Whether the search has used up its work."""
        budget = max(WORK_BUDGET / _size(self._folds), LEAST_WORK)
        return not self._folds.options.thorough and self.chains[0].work > budget

    def has(self, k: K) -> bool:
        """Whether a fit of `k` is at hand."""
        return k in self.chains[0].fits

    def keep(self, kept: set[K]) -> None:
        """Free the fits of all other candidates."""
        for chain in self.chains:
            chain.forget_all_but(kept)

    def whole_loss(self, k: K, saturated: bool = False) -> Float[np.ndarray, " parts"]:
        """Estimates of the held-out loss of all entries, degrees included.

        With `saturated`, they compare with those of a search whose edges saturate.
        """
        parts = np.concatenate(
            [
                chain.held_out_as_saturated(k)
                if saturated and not self.saturates
                else chain.held_out(k).whole
                for chain in self.chains
            ]
        )
        return parts * parts.size / self._share
