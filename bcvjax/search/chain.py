"""One fold's fits under the refined method, each made from the spectrum or from another fit."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array, Float

from bcvjax.kernels.arrays import padded_groups
from bcvjax.kernels.sparse import FEW_EDGES
from bcvjax.methods.blockmodel import Model, Side, State, held_out_loss, refine
from bcvjax.methods.degrees import EQUAL
from bcvjax.methods.moves import resize, split_block
from bcvjax.methods.problem import Taming, dispersion
from bcvjax.methods.saturation import cost_of_ignoring, impute, mean_of, saturated_loss
from bcvjax.methods.starts import spectral_embedding, spectral_side
from bcvjax.options import K
from bcvjax.search.degrees import has_separate_modes
from bcvjax.search.folds import Folds
from bcvjax.search.parallel import compile_ahead, launch
from bcvjax.search.training import Training
from bcvjax.search.weights import first_taming, next_taming, untamed, with_new_knees

TRIAL_SWEEPS = 3
MAX_SWEEPS = 30
# In nats: a sweep that gains less ends EM, and a new fit must gain more to replace an old one.
SWEEP_GAIN = 0.05
REFIT_GAIN = 0.5
CLOSE_TRIAL = 10.0
# The float32 error of the bound, per count.
ROUNDING = 1e-6
FIRST_SHAPE = 5.0
FULLY_CORRECTED_SHAPE = 1.0
PILOT_GROUPS = 6
PILOT_ROUNDS = 3
SWEEPS_PER_IMPUTATION = 6
# In sweeps: the imputation itself, and starting EM again after it.
IMPUTATION_WORK = 3
# A fit that is far from its parent's evidence needs it only to this share of the gap.
GAP_PRECISION = 0.1
# In nats, and less than any group costs.
HARMLESS_SATURATION = 3.0


class Saturation(Exception):  # noqa: N818
    """A fit has hubs whose means near 1, so the search must start again with `saturates`."""


class Fitted(NamedTuple):
    """A fit, and its bound less the degrees that are not scored."""

    state: State
    rates: Float[Array, "width width"]
    evidence: float
    converged: bool


class HeldOut(NamedTuple):
    """The held-out loss in parts: all of it, and less the degrees that are not scored."""

    whole: Float[np.ndarray, " parts"]
    scored: Float[np.ndarray, " parts"]


class Chain:
    """The best fit so far of each candidate. Fits see this fold's training entries only."""

    def __init__(
        self, folds: Folds, index: int, is_binary: bool, likelihood: str, saturates: bool
    ) -> None:
        self._folds, self._index, self._saturates = folds, index, saturates
        self._key = folds.key ^ np.array([index + 1, 0], np.uint32)
        self._tried: set[tuple[K, K | None, float | None]] = set()
        self._held_out: dict[K, HeldOut] = {}
        self.fits: dict[K, Fitted] = {}
        self.work = 0
        """EM sweeps and imputations so far, each counted by its width."""

        is_bernoulli, correction = likelihood == "bernoulli", folds.options.degree_correction
        is_equal = is_bernoulli or correction is False
        learns = not is_equal and correction is None
        shape = EQUAL if is_equal else FIRST_SHAPE if learns else FULLY_CORRECTED_SHAPE
        self._first_shape = np.float32(shape)
        self._model = Model(np.bool_(is_bernoulli), np.bool_(learns))
        self._may_saturate = is_binary and not is_equal and not saturates
        self._scores_degrees = np.ones(2, bool)
        if is_binary:
            self._prepare(None)
        else:
            self._tame_weights(may_level=not is_equal)
        if not is_equal:
            margins = map(self.training.observed.margins, (0, 1))
            self._scores_degrees = np.array([learns and has_separate_modes(*m) for m in margins])

    def improve(self, k: K, parent: K | None) -> None:
        """Fit `k` from the spectrum or from a parent, unless that was tried.

        A parent differs on one side, or has one group fewer on both.
        """
        source = self.fits.get(parent) if parent else None
        attempt = k, parent, source.evidence if source else None
        if attempt in self._tried:
            return
        self._tried.add(attempt)
        if source is None or parent is None:
            found = self.best_of([self._spectral_start(k)])
        else:
            # A weak new group takes many sweeps to pull ahead of a spurious one.
            finalists = 2 if sum(k) > sum(parent) else 1
            self.impute_from(source)
            starts = self._resized_starts(source.state, parent, k)
            found = self.best_of(starts, finalists=finalists, parent=source)
        if self._may_saturate and cost_of_ignoring(*found[:2]) > HARMLESS_SATURATION:
            raise Saturation
        if k not in self.fits or found.evidence > self.fits[k].evidence + REFIT_GAIN:
            self.fits[k] = found
            self._held_out.pop(k, None)

    def held_out(self, k: K) -> HeldOut:
        """The loss of the fit of `k` on this fold's held-out entries."""
        if k not in self._held_out:
            terms = self.training.held_out(*self.fits[k][:2], self._saturates)
            self._held_out[k] = HeldOut(terms[0], terms[0] - ~self._scores_degrees @ terms[1:])
        return self._held_out[k]

    def held_out_as_saturated(self, k: K) -> Float[np.ndarray, " parts"]:
        """A Bernoulli fit's whole held-out loss, by the rule that scores a saturating fit."""
        fit = self.fits[k]
        return self.training.held_out(fit.state, mean_of(np.asarray(fit.rates)), True)[0]

    def impute_from(self, fit: Fitted) -> None:
        """If edges saturate, let later sweeps see the counts that `fit` puts behind them."""
        if self._saturates and self.training.impute_from(fit.state, fit.rates):
            self.work += IMPUTATION_WORK * len(fit.rates)

    def forget_all_but(self, kept: set[K]) -> None:
        """Free other fits. Their attempts may then be made again."""
        self.fits = {k: fit for k, fit in self.fits.items() if k in kept}
        self._tried = {attempt for attempt in self._tried if attempt[0] in kept}

    def best_of(
        self,
        starts: list[State],
        patience: int = 1,
        finalists: int = 1,
        parent: Fitted | None = None,
    ) -> Fitted:
        """Try each start for a few sweeps, and run the leaders to convergence."""
        if len(starts) == 1 and not self._saturates:
            return self._refine(starts[0], MAX_SWEEPS * patience, patience)
        leaders: list[Fitted] = []
        for start in starts:
            leaders.append(self._refine(start, TRIAL_SWEEPS, patience))
            leaders = sorted(leaders, key=lambda trial: -trial.evidence)[:finalists]
        finals = (
            self._converge(trial, patience, parent)
            for trial in leaders
            if not trial.evidence < leaders[0].evidence - CLOSE_TRIAL
        )
        return max(finals, key=lambda fit: fit.evidence)

    def _converge(self, fit: Fitted, patience: int, parent: Fitted | None) -> Fitted:
        limit = MAX_SWEEPS * patience
        if not self._saturates:
            return fit if fit.converged else self._refine(fit.state, limit, patience)
        for _ in range(limit // SWEEPS_PER_IMPUTATION):
            self.impute_from(fit)
            before, fit = fit.evidence, self._refine(fit.state, SWEEPS_PER_IMPUTATION, patience)
            gap = abs(fit.evidence - parent.evidence) if parent else 0
            least = SWEEPS_PER_IMPUTATION * self._tolerance / patience
            if fit.evidence - before < least + GAP_PRECISION * gap:
                break
        return fit

    def _refine(self, state: State, sweeps: int, patience: int = 1) -> Fitted:
        tolerance = np.float32(self._tolerance / patience)
        found = launch(refine, self.training.sides[0], state, np.int32(sweeps), tolerance)
        unscored = ~self._scores_degrees @ np.asarray(found.degree_bounds, float)
        evidence = float(found.bound) - float(unscored) + self.training.correction
        self.work += int(found.sweeps) * len(found.rates)
        return Fitted(found.state, found.rates, evidence, bool(found.converged))

    def _prepare(self, taming: Taming | None) -> None:
        self.training = Training(self._folds, self._index, taming, self._model)
        self._tolerance = SWEEP_GAIN + ROUNDING * self.training.counts
        self._embedding: Any = None

    def _tame_weights(self, may_level: bool) -> None:
        """Alternate between pilot fits and the taming that their residuals call for."""
        shape = self._folds.shape
        pilot = min(PILOT_GROUPS, 1 + shape[0] // 6), min(PILOT_GROUPS, 1 + shape[1] // 6)
        self._prepare(untamed(self._folds.fold(self._index)[0].shape))
        taming = first_taming(self.training.observed)
        for _ in range(PILOT_ROUNDS):
            self._prepare(taming)
            taming = with_new_knees(self.training.observed, taming)
        for _ in range(PILOT_ROUNDS):
            self._prepare(taming)
            state, rates, *_ = self.best_of([self._spectral_start(pilot)])
            dispersions = [
                dispersion(self.training.sides[0], state, rates),
                dispersion(self.training.sides[1], state.transposed(), np.asarray(rates).T),
            ]
            parameters = 2 * sum(shape) + pilot[0] * pilot[1]
            taming = next_taming(self.training.observed, taming, dispersions, parameters, may_level)
        self._prepare(taming)

    def _width(self, *ks: int) -> int:
        # A small network starts wide, which spares it compiling for a second width.
        return padded_groups(max(*ks, 16 if self._folds.edges < FEW_EDGES else 8))

    def _spectral_start(self, k: K) -> State:
        width = self._width(*k)
        if self._embedding is None or self._embedding[0].shape[1] != width:
            self._compile_ahead(width)
            self._embedding = launch(
                spectral_embedding, self._key, self.training.observed, width=width
            )
        # The embedding leaves out the direction of the degrees, so k groups span k - 1 others.
        rank = np.int32(max(min(k) - (k[0] == k[1]), 1))
        starts = zip(self.training.sides, self._embedding, map(np.int32, k), strict=True)
        side = partial(launch, spectral_side, self._key)
        return State(*(side(p, vectors, rank, n, self._first_shape) for p, vectors, n in starts))

    def _resized_starts(self, state: State, parent: K, k: K) -> list[State]:
        state = _with_width(state, self._width(*k, *parent))
        if k == (parent[0] + 1, parent[1] + 1):
            return list(launch(split_block, self.training.sides[0], state))[: parent[0]]
        axis = int(parent[0] == k[0])
        if k[axis] > parent[axis]:
            distinct = 1 + min(3, parent[axis] // (k[axis] - parent[axis]))
        else:
            distinct = 1 if k[axis] == 1 else 3
        oriented = state.transposed() if axis else state
        sides = launch(resize, self.training.sides[axis], oriented, np.int32(k[axis]))[:distinct]
        # Two ways of merging often agree, and then they leave groups of the same sizes.
        sides = tuple(
            {np.asarray(side.membership).sum(0).tobytes(): side for side in sides}.values()
        )
        starts = (State(state.rows, side) if axis else State(side, state.columns) for side in sides)
        return [_with_width(start, self._width(*k)) for start in starts]

    def _compile_ahead(self, width: int) -> None:
        one, scalar = np.int32(1), np.float32(1)
        (rows, columns), test = self.training.sides, self.training.test
        blanks = [np.broadcast_to(scalar, (n, width)) for n in test.values.shape]
        state = State(*(Side(blank, blank, scalar, one) for blank in blanks))
        rates = np.ones((width, width), np.float32)
        compile_ahead(
            (refine, rows, state, one, scalar),
            (saturated_loss if self._saturates else held_out_loss, test, state, rates),
            (resize, rows, state, one),
            (resize, columns, state.transposed(), one),
            (split_block, rows, state),
        )
        if self._saturates:
            compile_ahead((impute, rows, state, rates))


def _with_width(state: State, width: int) -> State:
    """The same fit in arrays of another padded width."""
    if np.shape(state.rows.membership)[1] == width:
        return state

    def fitted(array: Any) -> Float[np.ndarray, "nodes width"]:
        array = np.asarray(array)[:, :width]
        return np.pad(array, [(0, 0), (0, width - array.shape[1])])

    return State(*(Side(fitted(s.membership), fitted(s.activity), s.shape, s.k) for s in state))
