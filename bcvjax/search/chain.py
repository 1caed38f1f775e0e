"""One fold's fits under the refined method, each made from the spectrum or from another fit."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from bcvjax.kernels.arrays import padded_groups
from bcvjax.methods.blockmodel import Model, Problem, Side, State, held_out_loss, refine
from bcvjax.methods.degrees import EQUAL
from bcvjax.methods.problem import dispersion, prepare
from bcvjax.methods.starts import resize, spectral_embedding, spectral_start
from bcvjax.options import K
from bcvjax.search.folds import Folds
from bcvjax.search.modes import has_separate_modes
from bcvjax.search.parallel import launch

TRIAL_SWEEPS = 3
MAX_SWEEPS = 30
TOLERANCE = 0.05
FULL_CORRECTION = 1.0
PILOT_GROUPS = 6
MOST_COUNTS = 3e6
LOG = []


class Fitted(NamedTuple):
    """A fit, and its bound less the degrees that are not scored."""

    state: State
    rates: Float[Array, "width width"]
    evidence: float
    extra: Any = None


class Chain:
    """The best fit so far of each candidate. Fits see this fold's training entries only."""

    def __init__(self, folds: Folds, index: int, is_binary: bool, likelihood: str) -> None:
        self._folds, self._index = folds, index
        self._key = folds.key ^ np.uint32([index + 1, 0])
        self._embedding: Any = None
        self._tried: set[tuple[K, K | None, float | None]] = set()
        self._held_out: dict[K, Float[np.ndarray, " parts"]] = {}
        self.fits: dict[K, Fitted] = {}

        is_bernoulli, correction = likelihood == "bernoulli", folds.options.degree_correction
        is_equal = is_bernoulli or correction is False
        self._first_shape = np.float32(EQUAL if is_equal else FULL_CORRECTION if correction else 5)
        learns = not is_equal and correction is None
        self._model = Model(np.bool_(is_bernoulli), np.full(2, learns), np.full(2, is_equal))
        self._set_unit(1.0)
        if not is_binary:
            self._estimate_unit()
        if learns:
            modes = [
                has_separate_modes(np.asarray(degrees, float), np.asarray(pairs, float))
                for degrees, pairs in zip(self.problem.degrees, self.problem.pairs, strict=True)
            ]
            self.problem = self.problem._replace(
                model=self._model._replace(scores_degrees=np.array(modes))
            )
        self._scored = np.asarray(self.problem.model.scores_degrees)

    def _set_unit(self, unit: float) -> None:
        folds = self._folds
        adjacency = folds.adjacency(self._index if self._index < folds.count else 0)
        table = folds.held_out(self._index)
        self.unit, self._scored = unit, np.ones(2, bool)
        self.problem, self._test, share = prepare(adjacency, table, np.float32(unit), self._model)
        self.held_out_share = float(share)

    def _estimate_unit(self) -> None:
        """Take as unit the Pearson dispersion of a pilot fit, so that weights behave as counts."""
        pairs = float(np.asarray(self.problem.pairs[0], float).sum())
        total = float(np.asarray(self.problem.degrees[0], float).sum())
        if total == 0:
            return
        shape = self._folds.shape
        pilot = min(PILOT_GROUPS, 1 + shape[0] // 5), min(PILOT_GROUPS, 1 + shape[1] // 5)
        # More counts than this would drown the gaps between candidates in float32 rounding.
        least = total / max(MOST_COUNTS, min(pairs, 10 * MOST_COUNTS))
        self._set_unit(max(total / pairs, least))
        for k in ((1, 1), pilot, pilot):
            fit = self._best(self._spectral_starts(k))
            freedom = max(pairs - sum(shape) - k[0] * k[1], pairs / 4)
            pearson = float(dispersion(self.problem, fit.state, fit.rates))
            self._set_unit(max(self.unit * pearson / freedom, least))

    def improve(self, k: K, parent: K | None) -> None:
        """Fit `k` from a parent that differs on one side, or from the spectrum, if that is new."""
        source = self.fits.get(parent) if parent else None
        attempt = k, parent, source and source.evidence
        if attempt in self._tried and k in self.fits:
            return
        self._tried.add(attempt)
        if source is None or parent is None:
            self.offer(k, self._spectral_starts(k))
        else:
            self.offer(k, self._resized_starts(source.state, parent, k))

    def offer(self, k: K, starts: list[State], patience: int = 1) -> None:
        """Run EM from the best of `starts`, and keep the result if it is the best for `k`."""
        found = self._best(starts, patience)
        if k not in self.fits or found.evidence > self.fits[k].evidence + TOLERANCE:
            self.fits[k] = found
            self._held_out.pop(k, None)

    def held_out(self, k: K) -> Float[np.ndarray, " parts"]:
        """The held-out loss in parts, less that of the degrees that are not scored."""
        if k not in self._held_out:
            fit = self.fits[k]
            terms = np.asarray(held_out_loss(self._test, fit.state, fit.rates), float)
            self._held_out[k] = terms[0] - ~self._scored @ terms[1:]
            fit.extra["held"] = terms.sum(1)
        return self._held_out[k]

    def forget_all_but(self, kept: set[K]) -> None:
        self.fits = {k: fit for k, fit in self.fits.items() if k in kept}

    def _best(self, starts: list[State], patience: int = 1) -> Fitted:
        if len(starts) > 1:
            trials = [self._refine(start, TRIAL_SWEEPS) for start in starts]
            starts = [max(trials, key=lambda trial: trial.evidence).state]
        return self._refine(starts[0], MAX_SWEEPS * patience, patience)

    def _refine(self, state: State, sweeps: int, patience: int = 1) -> Fitted:
        tolerance = np.float32((TOLERANCE + 1e-6 * self._folds.edges) / patience)
        found = launch(refine, self.problem, state, np.int32(sweeps), tolerance)
        evidence = float(found.bound) - ~self._scored @ np.asarray(found.degree_bounds, float)
        LOG.append(int(found.sweeps))
        return Fitted(
            found.state,
            found.rates,
            float(evidence),
            dict(
                bound=float(found.bound),
                deg=np.asarray(found.degree_bounds, float),
                a=(float(found.state.rows.shape), float(found.state.columns.shape)),
                scored=self._scored,
            ),
        )

    def _spectral_starts(self, k: K) -> list[State]:
        width = padded_groups(max(k))
        if self._embedding is None or self._embedding[0].shape[1] != width:
            self._embedding = spectral_embedding(self._key, self.problem, width)
        # The embedding leaves out the direction of the degrees, so k groups span k - 1 others.
        rank = np.int32(max(min(k) - (k[0] == k[1]), 1))
        start = spectral_start(
            self._key, self.problem, self._embedding, rank, np.int32(k), self._first_shape
        )
        return [start]

    def _resized_starts(self, state: State, parent: K, k: K) -> list[State]:
        axis = int(parent[0] == k[0])
        state = with_width(state, padded_groups(max(*k, *parent)))
        starts = resize(self.problem, state, np.int32(k[axis]), axis)
        if k[axis] > parent[axis]:
            distinct = 1 + min(3, parent[axis] // (k[axis] - parent[axis]))
        else:
            distinct = 1 if k[axis] == 1 else 3
        return [with_width(start, padded_groups(max(k))) for start in starts[:distinct]]


def with_width(state: State, width: int) -> State:
    """The same fit in arrays of another padded width."""
    if np.shape(state.rows.membership)[1] == width:
        return state

    def fitted(array: Any) -> Float[np.ndarray, "nodes width"]:
        array = np.asarray(array)[:, :width]
        return np.pad(array, [(0, 0), (0, width - array.shape[1])])

    return State(*(Side(fitted(s.membership), fitted(s.activity), s.shape, s.k) for s in state))
