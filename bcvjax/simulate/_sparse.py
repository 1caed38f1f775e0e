"""The simulator whose time is linear in the edges."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Int

from bcvjax.limits import check_size
from bcvjax.network import Network
from bcvjax.simulate._model import BlockModel


class Draw(NamedTuple):
    """A network and its planted labels."""

    network: Network
    row_labels: Int[np.ndarray, " rows"]
    column_labels: Int[np.ndarray, " columns"]


def sparse(model: BlockModel, seed: Any = 0) -> Draw:
    """Draw a sparse network. `seed` is anything that `numpy.random.default_rng` takes.

    Within a pair of strata, pairs are proposed at the greatest mean and then thinned.
    """
    check_size(*model.shape, int(model.expected_entries))
    rng = np.random.default_rng(seed)
    sigma = model.degree_sigma
    z, w = (rng.choice(model.k[a], model.shape[a], p=model.proportions[a]) for a in (0, 1))
    theta, phi = (rng.lognormal(-(sigma**2) / 2, sigma, nodes) for nodes in model.shape)
    parts = []
    for rows, columns in product(_strata(z, theta), _strata(w, phi)):
        rate = model.block_matrix[z[rows[0]], w[columns[0]]]
        ceiling = min(1, rate * theta[rows].max() * phi[columns].max())
        i, j = np.divmod(successes(rng, rows.size * columns.size, ceiling), columns.size)
        i, j = rows[i], columns[j]
        values = _upper_quantile(
            model, rate * theta[i] * phi[j], ceiling * (1 - rng.random(i.size))
        )
        parts.append((i[values > 0], j[values > 0], values[values > 0]))
    i, j, values = map(np.concatenate, zip(*parts, strict=True))
    matrix = sp.csr_array((values, (i, j)), model.shape, dtype=float)
    if model.missing:
        hidden = successes(rng, model.shape[0] * model.shape[1], model.missing)
        unknown = np.full(hidden.size, np.nan), np.divmod(hidden, model.shape[1])
        matrix += sp.csr_array(unknown, model.shape)
    return Draw(Network(matrix), z, w)


def _strata(
    labels: Int[np.ndarray, " nodes"], activity: Float[np.ndarray, " nodes"]
) -> list[Int[np.ndarray, " _"]]:
    """Sets of nodes with one label, whose activities are within a factor of two."""
    octaves = np.floor(np.log2(activity))
    order = np.lexsort((octaves, labels))
    changes = (np.diff(labels[order]) != 0) | (np.diff(octaves[order]) != 0)
    return np.split(order, np.flatnonzero(changes) + 1)


def successes(rng: np.random.Generator, trials: int, chance: float) -> Int[np.ndarray, " _"]:
    """Which of many independent trials succeed, found by jumping from one success to the next."""
    found = [np.array([-1])]
    while chance > 0 and found[-1][-1] < trials:
        gaps = rng.geometric(chance, int(1.05 * trials * chance) + 16)
        found.append(found[-1][-1] + np.minimum(gaps, trials + 1).cumsum())
    positions = np.concatenate(found)[1:]
    return positions[positions < trials]


def _upper_quantile(
    model: BlockModel, means: Float[np.ndarray, " pairs"], tail: Float[np.ndarray, " pairs"]
) -> Float[np.ndarray, " pairs"]:
    if model.family == "bernoulli":
        return (tail <= means).astype(float)
    from scipy import stats  # Slow to import, and only counts need it.

    if model.family == "poisson":
        return stats.poisson.isf(tail, means)
    return stats.nbinom.isf(tail, 1 / model.overdispersion, 1 / (1 + model.overdispersion * means))
