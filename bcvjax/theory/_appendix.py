"""The appendix's rates beside what Algorithm 1 does on simulated networks."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import scipy.sparse as sp
from jaxtyping import Array, Bool, Float, Int

from bcvjax.kernels.arrays import padded_groups
from bcvjax.kernels.loss import block_totals, row_totals, squared_loss_terms
from bcvjax.kernels.sparse import Sparse, pack
from bcvjax.kernels.split import independent_splits, take
from bcvjax.methods.paper import FoldResult, make_plan, no_embedding, run_fold
from bcvjax.metrics import misclustering
from bcvjax.spectra._decompose import spectral_norm
from bcvjax.spectra._geometry import align
from bcvjax.spectra._input import checked_count, group_counts
from bcvjax.spectra._random import random_table
from bcvjax.theory._conditions import Conditions, conditions

# Up to this many nodes a side, single entries are split, as the proofs assume.
_CLASSES = 4096
_SIDES = ("rows", "columns")


class _Claim(NamedTuple):
    result: str
    claim: str
    rate: float


def appendix_bounds(
    block_matrix: Any,
    row_sizes: Any = None,
    column_sizes: Any = None,
    *,
    train_share: float | None = None,
    candidates: Iterable[tuple[int, int]] | None = None,
    replicates: int = 5,
    seed: int = 0,
) -> pd.DataFrame:
    """Each bound of the appendix, with constant 1, beside its mean over simulated splits.

    The model is given as to `conditions`. A loss gap is a candidate's held-out sum of squares less
    that of the true P; the candidates are the true (K1, K2) and its neighbours unless given.
    A rate is borne out if `ratio`, simulated over rate, settles as the network grows. An
    overfitted candidate's rate is a negative floor under its gap, and has no ratio.
    """
    model = conditions(block_matrix, row_sizes, column_sizes, train_share=train_share)
    truth, shape = model.svd.model.pattern.shape, model.svd.model.shape
    if candidates is None:
        near = [range(max(k - 1, 1), min(k + 1, n) + 1) for k, n in zip(truth, shape, strict=True)]
        candidates = product(near[0], near[1])
    pairs = list(dict.fromkeys(group_counts(pair, shape, False) for pair in candidates))
    draws = pd.DataFrame(
        dict(_simulate(model, pairs, seed, replicate))
        for replicate in range(checked_count("replicates", replicates, 10**6))
    )
    claims = _claims(model) | {_gap(pair): _gap_claim(model, pair) for pair in pairs}
    table = pd.DataFrame(claims.values(), pd.Index(claims, name="quantity"))
    table = table.assign(simulated=draws.mean(), se=draws.sem())
    return table.assign(ratio=table["simulated"] / table["rate"].where(table["rate"] > 0))


def _gap(candidate: tuple[int, int]) -> str:
    return f"loss gap {candidate}"


def _claims(model: Conditions) -> dict[str, _Claim]:
    n, rho, w, rank = max(model.shape), model.sparsity, model.train_share, len(model.svd.values)
    concentration = np.sqrt(max(rank * n * rho**2, n * rho, np.log(n)) / w)
    subspace = np.sqrt(rank * n * rho / w) / model.svd.values[-1]
    claims = {
        "‖A − P‖": _Claim("Lemma A.1", "at most", np.sqrt(n * rho)),
        "‖Y/w − P‖": _Claim("Proposition A.1", "at most", concentration),
        **{f"subspace error, {side}": _Claim("Lemma A.4", "at most", subspace) for side in _SIDES},
    }
    for side, other, beta in zip(_SIDES, model.shape[::-1], model.svd.incoherences, strict=True):
        result = "Proposition A.2" if beta == 1 else "Proposition A.3"
        rate = n / (other * rho * w * beta) if beta else np.inf
        claims[f"misclustered nodes, {side}"] = _Claim(result, "at most", rate)
    return claims


def _gap_claim(model: Conditions, candidate: tuple[int, int]) -> _Claim:
    """The proposition that covers a candidate. The proofs put the side with fewer groups first."""
    (k1, k2), (a, b) = model.svd.model.pattern.shape, candidate
    if k1 > k2:
        k1, k2, a, b = k2, k1, b, a
    (n1, n2), rho, w, beta = model.shape, model.sparsity, model.train_share, model.incoherence
    if (a, b) == (k1, k2):
        rate = max(n1, n2) * rho * (1 - w) / (w * beta) if beta else np.inf
        return _Claim("Proposition A.4", "at most", rate)
    if a < k1 or b < k2:
        numbers = (5, 6) if a < k1 else (8, 8) if a == k1 else (12, 13)
        is_large, rate = max(a, b) > 2 * k1 * k2, n1 * n2 * rho**2 * (1 - w)
    else:
        numbers = (9, 10) if a == k1 else (15, 16) if b == k2 else (18, 19)
        is_large, rate = a > 2 * k1 or b > 2 * k2, -rho
    if is_large:
        rate = -(3 if numbers[1] == 19 else 2) * k1 * k2 * a * b * np.log(max(n1, n2))
    return _Claim(f"Proposition A.{numbers[is_large]}", "at least", rate)


def _simulate(
    model: Conditions, candidates: list[tuple[int, int]], seed: int, replicate: int
) -> Iterator[tuple[str, float]]:
    planted, w = model.svd.model, model.train_share
    truth = planted.pattern.shape
    matrix = random_table(*planted[:3], seed=[seed, replicate])
    adjacency = pack(matrix)
    split_key, key = jax.random.split(jax.random.fold_in(jax.random.key(seed), replicate))
    held_out = independent_splits(split_key, adjacency, 1, w, _CLASSES)[0]

    edges = matrix.tocoo()
    is_training = ~np.asarray(held_out)[edges.row % _CLASSES, edges.col % _CLASSES]
    training = sp.csr_array((is_training / w, edges.coords), matrix.shape)
    yield "‖A − P‖", spectral_norm(matrix, planted.factors())
    yield "‖Y/w − P‖", spectral_norm(training, planted.factors())

    width = padded_groups(max(*truth, *np.ravel(candidates).tolist()))
    blank = no_embedding(adjacency, width)
    fold = run_fold(
        key, 0, adjacency, held_out, make_plan([truth, *candidates], width), blank, False
    )

    def refit(k: int) -> FoldResult:
        plan = make_plan([(min(truth), k)], width)
        return run_fold(key, 0, adjacency, held_out, plan, fold.embedding, True)

    found = refit(truth[0]).rows.labels, refit(truth[1]).columns.labels
    population = model.svd.row_vectors, model.svd.column_vectors
    for side, name in enumerate(_SIDES):
        nodes, rank = population[side].shape
        vectors = np.asarray(fold.embedding[side])[:nodes, :rank]
        error = vectors - np.asarray(align(vectors, population[side]))
        yield f"subspace error, {name}", float(np.linalg.norm(error))
        labels = np.asarray(found[side])[:nodes]
        yield (
            f"misclustered nodes, {name}",
            round(nodes * misclustering(planted.labels[side], labels)),
        )

    rows, columns = (
        np.pad(labels, (0, size - len(labels)), constant_values=-1)
        for labels, size in zip(planted.labels, adjacency.shape, strict=True)
    )
    oracle, pairs = map(float, _oracle_loss(adjacency, held_out, planted.pattern, rows, columns))
    changes = np.asarray(fold.loss_terms, float)[..., 1]
    for a, b in candidates:
        yield _gap((a, b)), (changes[a - 1, b - 1] - oracle) * pairs


@jax.jit
def _oracle_loss(
    adjacency: Sparse,
    held_out: Bool[Array, "row_classes column_classes"],
    block_matrix: Float[Array, "k1 k2"],
    rows: Int[Array, " rows"],
    columns: Int[Array, " columns"],
) -> tuple[Float[Array, ""], Float[Array, ""]]:
    """The part of the true P's mean loss in which candidates differ, and the held-out pairs."""
    k1, k2 = block_matrix.shape
    by_row = row_totals(take(adjacency, held_out), jax.nn.one_hot(columns, k2, dtype=jnp.float32))
    totals = block_totals(by_row, jax.nn.one_hot(rows, k1, dtype=jnp.float32))
    return squared_loss_terms(block_matrix, totals)[1], totals.pairs.sum()
