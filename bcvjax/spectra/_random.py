"""Random graphs and tables on a planted partition, sparsification, and tail bounds."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from bcvjax.errors import InputError
from bcvjax.simulate._sparse import successes
from bcvjax.spectra._bound import Bound
from bcvjax.spectra._decompose import spectral_norm
from bcvjax.spectra._input import real_matrix, whole_table
from bcvjax.spectra._patterns import checked_blow_up


def random_table(pattern: Any, row_sizes: Any, column_sizes: Any, *, seed: Any = 0) -> sp.csr_array:
    """Equation 27: a sparse 0/1 table, in group order, whose expectation is the blow-up."""
    model = checked_blow_up(pattern, row_sizes, column_sizes)
    rng = np.random.default_rng(seed)
    blocks = np.empty(model.pattern.shape, object)
    for (a, b), chance in np.ndenumerate(model.pattern):
        height, width = model.row_sizes[a], model.column_sizes[b]
        edges = successes(rng, height * width, chance)
        blocks[a, b] = sp.csr_array((np.ones(len(edges)), np.divmod(edges, width)), (height, width))
    return sp.block_array(blocks, format="csr")


def random_graph(pattern: Any, sizes: Any, *, seed: Any = 0) -> sp.csr_array:
    """Equations 3 and 4: a generalised random graph, with loops, sparse and in group order."""
    model = checked_blow_up(pattern, sizes)
    return _mirrored(random_table(model.pattern, sizes, sizes, seed=seed))


def sparsify(matrix: Any, keep: float, *, symmetric: bool = False, seed: Any = 0) -> sp.csr_array:
    """Keep each entry with probability `keep`, divided by `keep`.

    The change has mean 0 and is bounded, so it is one more Wigner noise: the structural values
    keep their order in a matrix that is cheaper to decompose.
    """
    if not 0 < keep <= 1:
        raise InputError(f"Got keep={keep}. Give the share of entries to keep, in (0, 1].")
    thinned = sp.csr_array(real_matrix(matrix, symmetric)) / keep
    thinned.data *= np.random.default_rng(seed).random(thinned.nnz) < keep
    thinned.eliminate_zeros()
    return _mirrored(thinned) if symmetric else thinned


def chernoff_bound(deviation: Any, variance: Any, bound: float = 1.0) -> Any:
    """Lemma 1: at most this probability that a sum strays from its mean by over `deviation`.

    The terms are independent and within `bound` of their means; `variance` is the sum's. Both
    tails count, which doubles the printed value.
    """
    deviation, variance = np.asarray(deviation, float), np.asarray(variance, float)
    if not (np.all(deviation > 0) and np.all(variance >= 0) and bound > 0):
        raise InputError("Give a deviation and a bound above 0, and a variance of at least 0.")
    return np.minimum(2 * np.exp(-(deviation**2) / (2 * (variance + bound * deviation / 3))), 1)


def protrusion_probability(row_means: Any, row_variances: Any, threshold: float) -> float:
    """Proposition 3 at a finite size: a floor under the chance that λ_max ≥ `threshold`.

    The matrix is symmetric with independent entries in [0, 1]. Give the mean and variance of
    each row's sum. 0 means that the bound is vacuous.
    """
    margins = np.asarray(row_means, float) - threshold
    if (margins <= 0).any():
        return 0.0
    # A row sum need only not fall short, which is one of the two tails.
    tails = chernoff_bound(margins, row_variances)
    return max(1 - float(np.where(tails < 1, tails / 2, 1).sum()), 0.0)


def protrusion_bound(weights: Any) -> Bound:
    """Proposition 3's first step: a graph's largest eigenvalue is at least its least row sum."""
    matrix = whole_table(weights, "undirected").matrix
    least = float(matrix.sum(axis=1).min())
    return Bound("Proposition 3", "min row sum ≤ λ_max", least, spectral_norm(matrix), least == 0)


def _mirrored(matrix: sp.csr_array) -> sp.csr_array:
    return sp.csr_array(sp.triu(matrix) + sp.triu(matrix, 1).T)
