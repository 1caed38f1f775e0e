"""What sets each group apart: its size, leading members and partners."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from jaxtyping import Float

from bcvjax.sides import Side

LEADING_MEMBERS = 3
MAIN_PARTNERS = 3
LEAST_PARTNER_SHARE = 0.1
# Two rates are alike within this factor, or within this many standard errors.
ALIKE_RATIO = 1.25
ALIKE_ERRORS = 3
# Few edges make any two groups alike within error, so their shares must also be this close.
ALIKE_DISTANCE = 0.1


def group_table(own: Side, other: Side, unit: float) -> pd.DataFrame:
    """A line for each of `own`'s groups. `unit` is the weight that counts as one observation."""
    labels, sizes = own.groups.labels, own.groups.sizes
    weights = _block_sums(own.matrix, own, other)
    pairs = np.outer(sizes, other.groups.sizes) - _block_sums(own.missing, own, other)
    table = {
        "size": sizes,
        "mean_degree": np.bincount(labels, own.degrees) / sizes,
        "mean_weight": weights.sum(1) / sizes,
        "mean_confidence": np.bincount(labels, own.groups.confidence) / sizes,
        "leading_members": _leading_members(own),
        "partners": [_main_partners(line) for line in weights],
        "degree_twin": pd.array(_degree_twins(weights / unit, pairs), dtype="Int64"),
    }
    return pd.DataFrame(table).rename_axis("group")


def _block_sums(matrix: sp.sparray, own: Side, other: Side) -> Float[np.ndarray, "k other"]:
    left, right = (sp.eye_array(s.groups.k, format="csr")[s.groups.labels] for s in (own, other))
    return (left.T @ (matrix @ right)).toarray()


def _leading_members(side: Side) -> list[list[object]]:
    # A hub that could belong anywhere does not stand for its group.
    order = np.lexsort((-side.weights * side.groups.confidence.round(2), side.groups.labels))
    members = np.split(order, np.cumsum(side.groups.sizes)[:-1])
    return [side.names[nodes[:LEADING_MEMBERS]].tolist() for nodes in members]


def _main_partners(weights: Float[np.ndarray, " other"]) -> dict[int, float]:
    if not weights.any():
        return {}
    shares = weights / weights.sum()
    ranked = np.argsort(-shares, kind="stable")[:MAIN_PARTNERS]
    least = min(LEAST_PARTNER_SHARE, shares.max() / 2)
    return {int(group): float(shares[group]) for group in ranked if shares[group] >= least}


def _degree_twins(
    counts: Float[np.ndarray, "k other"], pairs: Float[np.ndarray, "k other"]
) -> list[int | None]:
    """For each group, the largest other whose rates are a multiple of its own, and not equal."""
    rates, twins = counts / np.maximum(pairs, 1), []
    for group in range(len(counts)):
        # Compared on the same partners, since unobserved pairs may hide some from either group.
        common = np.minimum(pairs[group] / max(pairs[group].sum(), 1), _shares(pairs))
        own, theirs = rates[group] * common, rates * common
        with np.errstate(divide="ignore", invalid="ignore"):
            factor = own.sum(1, keepdims=True) / theirs.sum(1, keepdims=True)
            gaps = np.abs(np.log(rates[group] / (rates * factor)))
            # If the rates differ by `factor` alone, a partner's edges divide binomially.
            chance = factor * pairs[group] / (factor * pairs[group] + pairs)
            total = counts[group] + counts
            errors = np.abs(counts[group] - total * chance) / np.sqrt(total * chance * (1 - chance))
            unequal = np.isfinite(np.log(factor)) & (np.abs(np.log(factor)) > np.log(ALIKE_RATIO))
        differs = ((gaps > np.log(ALIKE_RATIO)) & (errors > ALIKE_ERRORS)).any(1)
        close = np.abs(_shares(own) - _shares(theirs)).sum(1) / 2 <= ALIKE_DISTANCE
        twins.append(next(iter(np.flatnonzero(unequal[:, 0] & close & ~differs).tolist()), None))
    return twins


def _shares(table: Float[np.ndarray, "k other"]) -> Float[np.ndarray, "k other"]:
    return table / np.maximum(table.sum(1, keepdims=True), np.finfo(float).tiny)
