"""The subsets of one block that deviate most: by enumeration, or by ascent with a ceiling."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Bool, Float, Int, Shaped

from bcvjax.discrepancy._block import Block, norm_ceilings

EXACT_LIMIT = 2**20
_BATCH_ENTRIES = 2**17
_POWER_STEPS = 12
_ASCENT_STEPS = 40


class Objective(NamedTuple):
    """|F(X, Y)| / (Vol X · Vol Y)^power, over subsets with more than `share` of the members.

    The power is 0 for a cut, ½ for discrepancy, and 1, with unit volumes, for a density.
    """

    power: float
    share: float = 0.0

    def least_size(self, members: int) -> int:
        # Rounded, since 0.29 * 100 falls just short of 29.
        return min(int(round(self.share * members, 9)) + 1, members)


class Extreme(NamedTuple):
    """The maximum lies between `lower`, which the two subsets attain, and `upper`."""

    lower: float
    upper: float
    rows: Int[np.ndarray, " x"]
    columns: Int[np.ndarray, " y"]


def enumerable(shape: tuple[int, int], exact_limit: int) -> bool:
    """Whether trying every subset of the shorter side fits the limit. One line always does."""
    return min(shape) == 1 or 2 ** min(shape) * max(shape) <= exact_limit


def maximise(block: Block, objective: Objective, exact_limit: int, seed: int = 0) -> Extreme:
    if block.shape[0] > block.shape[1]:
        lower, upper, columns, rows = maximise(block.transposed(), objective, exact_limit, seed)
        return Extreme(lower, upper, rows, columns)
    if enumerable(block.shape, exact_limit):
        return _enumerate(block, objective)
    normalised = block.normalised()
    starts, norm_estimate = _starts(normalised, np.random.default_rng(seed))
    lower, rows, columns = _ascend(block, objective, starts)
    upper, norm = norm_ceilings(normalised, norm_estimate)
    if objective.power == 0:
        upper = _cut_ceiling(block, upper, norm)
    elif objective.power == 1:
        upper = _density_ceiling(block, objective, upper)
    # The two ends can meet, and then differ by the order of summation alone.
    return Extreme(lower, lower if upper <= lower * (1 + 1e-12) else upper, rows, columns)


def _best_columns(
    block: Block, objective: Objective, subsets: Shaped[np.ndarray, "subsets rows"]
) -> tuple[Float[np.ndarray, " subsets"], Bool[np.ndarray, "subsets columns"]]:
    """The exact best Y for each X.

    The objective is quasiconvex in (F(X, Y), Vol Y), so it peaks at a corner of the set of those
    pairs: a run from either end of the columns, sorted by sum per unit volume.
    """
    count, width = len(subsets), block.shape[1]
    sums = block.column_sums(subsets)
    rising = np.argsort(sums / block.column_volumes, axis=1)
    orders = np.stack([rising, rising[:, ::-1]], axis=1)
    scores = np.abs(np.take_along_axis(sums[:, None], orders, axis=2).cumsum(axis=2))
    scores /= block.column_volumes[orders].cumsum(axis=2) ** objective.power
    scores[..., : objective.least_size(width) - 1] = -1
    end, last = np.divmod(scores.reshape(count, -1).argmax(axis=1), width)
    each = np.arange(count)
    chosen = np.empty((count, width), bool)
    chosen[each[:, None], orders[each, end]] = np.arange(width) <= last[:, None]
    return scores[each, end, last] / (abs(subsets) @ block.row_volumes) ** objective.power, chosen


def _enumerate(block: Block, objective: Objective) -> Extreme:
    height, width = block.shape
    batch = max(_BATCH_ENTRIES // width, 1)
    found = []
    for first in range(1, 2**height, batch):
        codes = np.arange(first, min(first + batch, 2**height))
        codes = codes[np.bitwise_count(codes) >= objective.least_size(height)]
        if len(codes):
            rows = (codes[:, None] >> np.arange(height)) & 1
            values, columns = _best_columns(block, objective, rows)
            best = values.argmax()
            found.append((float(values[best]), rows[best].nonzero()[0], columns[best].nonzero()[0]))
    value, rows, columns = max(found, key=lambda candidate: candidate[0])
    return Extreme(value, value, rows, columns)


def _starts(
    normalised: Block, rng: np.random.Generator
) -> tuple[Float[np.ndarray, "starts rows"], float]:
    """Weightings of the rows to climb from, and an estimate of the norm from below.

    A maximum is either spread out, near a leading singular vector, or sits on a few heavy cells.
    """
    height, width = normalised.shape
    count = int(np.clip(_BATCH_ENTRIES // (8 * width), 3, 24))
    flipped = normalised.transposed()
    random = vectors = rng.standard_normal((count, height))
    for _ in range(_POWER_STEPS):
        vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        images = normalised.column_sums(vectors)
        stepped = flipped.column_sums(images)
        if not np.linalg.norm(stepped, axis=1).all():
            break
        vectors = stepped
    heaviest = sp.csr_array(abs(normalised.entries)).max(axis=1).toarray().ravel()
    singles = np.argsort(-heaviest)[:count, None] == np.arange(height)
    starts = np.concatenate([vectors, random, singles]) / normalised.row_volumes
    return starts, float(np.linalg.norm(images, axis=1).max())


def _ascend(
    block: Block, objective: Objective, starts: Float[np.ndarray, "starts rows"]
) -> tuple[float, Int[np.ndarray, " x"], Int[np.ndarray, " y"]]:
    """Give each side in turn its best answer to the other, until no start gains."""
    flipped = block.transposed()
    _, columns = _best_columns(block, objective, starts)
    previous = np.full(len(starts), -1.0)
    found = []
    for _ in range(_ASCENT_STEPS):
        _, rows = _best_columns(flipped, objective, columns)
        values, columns = _best_columns(block, objective, rows)
        best = values.argmax()
        found.append((float(values[best]), rows[best].nonzero()[0], columns[best].nonzero()[0]))
        climbing = values > previous * (1 + 1e-6)
        if not climbing.any():
            break
        columns, previous = columns[climbing], values[climbing]
    return max(found, key=lambda candidate: candidate[0])


def _cut_ceiling(block: Block, on_subsets: float, norm: float) -> float:
    """The least of three bounds on |F(X, Y)|."""
    scale = np.sqrt(block.row_volumes.sum() * block.column_volumes.sum())
    sums = [side.column_sums(np.ones((1, side.shape[0]))) for side in (block, block.transposed())]
    total = sums[0].sum()
    # Write each indicator as (1 + s)/2, with s a vector of signs, and bound the four terms.
    by_signs = (abs(total) + abs(sums[0]).sum() + abs(sums[1]).sum() + norm * scale) / 4
    cells = sp.coo_array(block.entries)
    expected = block.density * block.row_volumes[cells.row] * block.column_volumes[cells.col]
    excess = (cells.data - expected).clip(0).sum()
    return float(min(on_subsets * scale, by_signs, max(excess, excess - total)))


def _density_ceiling(block: Block, objective: Objective, on_subsets: float) -> float:
    """The spectral bound at the smallest subsets allowed. Nor can a mean pass its extreme term."""
    cells = np.prod([float(objective.least_size(size)) for size in block.shape])
    extreme = max(block.entries.max() - block.density, block.density - block.entries.min())
    return float(min(on_subsets / np.sqrt(cells), extreme))
