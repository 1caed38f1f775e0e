"""What the degrees alone say: how unequal they are, their modes, and whether hubs saturate."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float
from scipy.optimize import nnls
from scipy.special import ndtr

_BINS = 24
_FEWEST_NODES = 8
# Thresholds on differences of χ².
_MULTIMODAL = 14.0
_TWO_POINTS = 4.0
_NOISE = 8.0


def saturation(
    degrees: Sequence[Float[np.ndarray, " _"]],
    pairs: Sequence[Float[np.ndarray, " _"]],
    shape: tuple[int, int],
) -> float:
    """The nats per pair that a Poisson model of binary degrees loses by expecting more than 1.

    It measures how much of the network rests on the guessed shape of the saturation.
    """
    levels, shares = [], []
    for axis in (0, 1):
        whole = np.rint(degrees[axis] * shape[1 - axis] / np.maximum(pairs[axis], 1))
        level, nodes = np.unique(whole, return_inverse=True)
        levels.append(level / shape[1 - axis])
        shares.append(np.bincount(nodes, pairs[axis]) / max(pairs[axis].sum(), 1))
    density = max(degrees[0].sum(), 1) / max(pairs[0].sum(), 1)
    means = np.maximum(np.outer(*levels) / density, 1)
    return float(shares[0] @ (means - 1 - np.log(means)) @ shares[1])


def activity_variance(
    degrees: Float[np.ndarray, " nodes"], pairs: Float[np.ndarray, " nodes"]
) -> float:
    """The variance of θ that the degrees show beyond Poisson noise."""
    expected = pairs * degrees.sum() / max(pairs.sum(), 1)
    excess = np.square(degrees - expected).sum() - degrees.sum()
    return max(float(excess / max(expected @ expected, 1)), 0)


def has_separate_modes(
    degrees: Float[np.ndarray, " nodes"], pairs: Float[np.ndarray, " nodes"]
) -> bool:
    """Compare laws of expected degree by their χ² on the histogram of 2√degree.

    Modes are separate if no unimodal law fits, or if two equal-degree groups fit as well as any
    law and better than every bell. The second test finds modes that Poisson noise runs together.
    """
    seen = pairs > 0.25 * pairs.max(initial=0)
    if seen.sum() < _FEWEST_NODES:
        return False
    counts, blur, levels = _histogram(degrees[seen] * pairs[seen].mean() / pairs[seen])
    weights = 1 / np.sqrt(np.convolve(counts, [0.25, 0.5, 0.25])[1:-1] + 1)
    target, design = weights * counts, weights[:, None] * blur

    def misfit(laws: Float[np.ndarray, "levels laws"]) -> float:
        return nnls(design @ laws, target, maxiter=10_000)[1] ** 2

    def least_misfit(laws: Float[np.ndarray, "levels laws"]) -> float:
        fitted = design @ laws
        return (
            target @ target
            - (np.square(target @ fitted) / (np.square(fitted).sum(0) + 1e-30)).max()
        )

    index = np.arange(levels.size)
    free = misfit(np.eye(levels.size))
    bell = least_misfit(_bells(levels))
    if bell - free < _TWO_POINTS:
        return False
    # A unimodal law is a mixture of uniform laws that all have the mode as one end.
    ends = (np.sort([np.full_like(index, mode), index], axis=0) for mode in index[::2])
    unimodal = min(misfit((low <= index[:, None]) & (index[:, None] <= high)) for low, high in ends)
    two_points = least_misfit(_two_points(levels.size))
    is_two_points = two_points - free < _NOISE and bell - two_points > _TWO_POINTS
    return unimodal - free > _MULTIMODAL or (is_two_points and two_points < unimodal + 2)


def _histogram(
    degrees: Float[np.ndarray, " nodes"],
) -> tuple[
    Float[np.ndarray, " bins"], Float[np.ndarray, "bins levels"], Float[np.ndarray, " levels"]
]:
    """Counts of 2√degree, whose Poisson noise is standard normal, and each level's share."""
    # A fixed low-discrepancy dither spreads each whole count over its step.
    dither = np.arange(degrees.size) * 0.618034 % 1
    roots = 2 * np.sqrt(np.sort(degrees).clip(0) + dither)
    low, high = np.quantile(roots, [0.002, 0.995])
    step = max((high - low) / _BINS, 0.5)
    edges = np.arange(low - step / 2, high + 1.5 * step, step)
    levels = np.arange(max(edges[0], step / 4), edges[-1] + step, step / 2)
    blur = np.diff(ndtr((edges[:, None] - levels) / max(1, step / 4)), axis=0)
    return np.histogram(roots, edges)[0].astype(float), blur, levels


def _bells(levels: Float[np.ndarray, " levels"]) -> Float[np.ndarray, "levels laws"]:
    """Laws under which the expected degree, its root or its logarithm is normal."""
    centres = levels[:, None, None]
    spreads = np.geomspace(0.5, levels.size / 2, 20)[:, None] * (levels[1] - levels[0])
    ratios = levels / centres
    laws = [
        np.exp(-0.5 * np.square(bent * centres / spreads)) * ratios ** (power - 1)
        for power, bent in ((2, (ratios**2 - 1) / 2), (1, ratios - 1), (0, np.log(ratios)))
    ]
    return np.reshape(laws, (-1, levels.size)).T


def _two_points(levels: int) -> Float[np.ndarray, "levels laws"]:
    first, second = (np.eye(levels)[:, pick, None] for pick in np.triu_indices(levels, 1))
    shares = np.linspace(0.1, 0.9, 17)
    return (first * shares + second * (1 - shares)).reshape(levels, -1)
