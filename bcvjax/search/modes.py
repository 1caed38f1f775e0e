"""Whether a side's degrees fall into separate modes, which no smooth law of activity explains."""

import numpy as np
from jaxtyping import Float
from scipy.optimize import nnls

_BINS = 24
_EVIDENCE = 10.0


def has_separate_modes(
    degrees: Float[np.ndarray, " nodes"], pairs: Float[np.ndarray, " nodes"]
) -> bool:
    """Test a unimodal law of expected degree against any law, on the histogram of 2√degree.

    On that scale Poisson noise is about standard normal, and a unimodal law is a mixture of
    uniform laws that share an end. Both fits are then non-negative least squares.
    """
    seen = pairs > 0.25 * pairs.max(initial=0)
    if seen.sum() < 8:
        return False
    roots = 2 * np.sqrt(degrees[seen] * pairs[seen].mean() / pairs[seen] + 3 / 8)
    # Dithering, by a fixed low-discrepancy sequence, smooths the steps of small counts.
    roots = np.sort(roots) + (np.arange(roots.size) * 0.618034 % 1 - 0.5) * 2 / np.sort(roots)
    low, high = np.quantile(roots, [0.005, 0.995])
    step = max((high - low) / _BINS, 0.5)
    centres = np.arange(low, high + step, step)
    counts = np.bincount(
        np.rint((roots.clip(low, high) - low) / step).astype(int), minlength=centres.size
    )
    blur = np.exp(-0.5 * np.square((centres[:, None] - centres) / max(0.9, 0.4 * step)))
    blur /= blur.sum(0)
    weights = 1 / np.sqrt(np.convolve(counts, [0.25, 0.5, 0.25], "full")[1:-1] + 1)

    def misfit(laws: Float[np.ndarray, "bins laws"]) -> float:
        return nnls(weights[:, None] * (blur @ laws), weights * counts, maxiter=1000)[1] ** 2

    index = np.arange(centres.size)
    unimodal = min(
        misfit(
            (np.minimum(mode, index) <= index[:, None])
            & (index[:, None] <= np.maximum(mode, index))
        )
        for mode in index
    )
    return unimodal - misfit(np.eye(centres.size)) > _EVIDENCE
