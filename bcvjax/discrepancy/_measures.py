"""How far the blocks of a partition are from homogeneous."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Int, Shaped

from bcvjax.discrepancy._block import Block, centred_block
from bcvjax.discrepancy._partition import (
    Group,
    Labelled,
    cut_up,
    groups,
    kept_groups,
    quickest_form,
    read_labelled,
)
from bcvjax.discrepancy._search import EXACT_LIMIT, Objective, maximise
from bcvjax.errors import InputError
from bcvjax.spectra._input import Kind, Part, SetAside, largest_part, real_matrix

DISCREPANCY = Objective(power=0.5)
CUT = Objective(power=0.0)


@dataclass(frozen=True, eq=False)
class Interval:
    """A maximum over pairs of subsets, which lies between `lower` and `upper`.

    `upper` is proven. `row_subset` and `column_subset`, as positions in the input, attain `lower`
    in the pair of groups `block`. `blocks` has every block's interval and subsets, worst first.
    """

    name: str
    lower: float
    upper: float
    row_subset: Int[np.ndarray, " x"]
    column_subset: Int[np.ndarray, " y"]
    row_names: Shaped[np.ndarray, " x"]
    column_names: Shaped[np.ndarray, " y"]
    block: tuple[Any, Any]
    blocks: pd.DataFrame
    set_aside: SetAside

    @property
    def exact(self) -> bool:
        return self.lower == self.upper

    def __repr__(self) -> str:
        return (
            f"{self.name} is {span(self.lower, self.upper)}. A {len(self.row_subset):,} × "
            f"{len(self.column_subset):,} piece of block {self.block} attains {self.lower:.4g}."
            + (f"\n{self.set_aside}" if self.set_aside else "")
        )


@dataclass(frozen=True, eq=False, repr=False)
class Regularity(Interval):
    """The greatest difference in density between a block and its large subsets."""

    epsilon: float = 0.0

    @property
    def regular(self) -> bool | None:
        """Whether every pair is ε-regular, or None if the interval cannot tell."""
        return _verdict(self.lower, self.upper, self.epsilon)


def span(lower: float, upper: float) -> str:
    return f"exactly {lower:.4g}" if lower == upper else f"between {lower:.4g} and {upper:.4g}"


def multiway(
    table: Any,
    row_labels: Any = None,
    column_labels: Any = None,
    *,
    kind: Kind = "table",
    keep_all_parts: bool = False,
    exact_limit: int = EXACT_LIMIT,
) -> Interval:
    """Definitions 10, 13 and 14: the multiway discrepancy of a partition.

    `multiway(result)` takes the network and labels of `select` or `fit`. A directed graph's row
    labels are its out-groups, and its column labels its in-groups. A block of s × l, with s ≤ l,
    is solved exactly if 2^s·l ≤ `exact_limit`.
    """
    labelled = read_labelled(table, row_labels, column_labels, kind)
    part = largest_part(labelled.network, kind, keep_all_parts)
    return measure(labelled, part, DISCREPANCY, exact_limit)


def volume_regularity(
    table: Any,
    row_labels: Any = None,
    column_labels: Any = None,
    *,
    kind: Kind = "table",
    keep_all_parts: bool = False,
    exact_limit: int = EXACT_LIMIT,
) -> Interval:
    """Definition 11: the least α for which every pair of groups is α-volume regular.

    It divides by the volumes of the groups, where `multiway` divides by those of the subsets.
    """
    labelled = read_labelled(table, row_labels, column_labels, kind)
    part = largest_part(labelled.network, kind, keep_all_parts)
    return measure(labelled, part, CUT, exact_limit)


def measure(
    labelled: Labelled, part: Part, objective: Objective, exact_limit: int = EXACT_LIMIT
) -> Interval:
    row_volumes, column_volumes = part.volumes
    lines = []
    for rows, columns, entries in cut_up(part.matrix, *kept_groups(labelled, part), part.kind):
        block = centred_block(entries, row_volumes[rows.members], column_volumes[columns.members])
        volume = block.row_volumes.sum() * block.column_volumes.sum()
        rows = Group(rows.label, part.rows[rows.members])
        columns = Group(columns.label, part.columns[columns.members])
        scale = volume ** (objective.power - 0.5)
        lines.append(_line(rows, columns, block, objective, exact_limit, scale))
    name = "Multiway discrepancy" if objective == DISCREPANCY else "Volume regularity"
    found = _summary(name, lines, part.network.row_names, part.network.column_names)
    return replace(found, set_aside=part.set_aside)


def epsilon_regularity(
    table: Any,
    row_labels: Any = None,
    column_labels: Any = None,
    *,
    epsilon: float,
    kind: Kind = "table",
    exact_limit: int = EXACT_LIMIT,
) -> Regularity:
    """Definition 5: whether subsets with more than ε of each group have its density to within ε.

    It counts members, so nothing is set aside. In an undirected graph it takes distinct groups.
    """
    if not 0 < epsilon < 1:
        raise InputError(f"Got epsilon={epsilon}. Give a share between 0 and 1.")
    network, row_labels, column_labels = read_labelled(table, row_labels, column_labels, kind)
    lines = []
    blocks = cut_up(network.matrix, groups(row_labels), groups(column_labels), kind)
    for rows, columns, entries in blocks:
        if kind != "undirected" or rows.label != columns.label:
            block = centred_block(entries, *map(np.ones, entries.shape))
            lines.append(_line(rows, columns, block, Objective(1.0, epsilon), exact_limit))
    if not lines:
        raise InputError("ε-regularity compares two disjoint groups. Give at least two.")
    for line in lines:
        line["regular"] = _verdict(line["lower"], line["upper"], epsilon)
    name = "The greatest difference in density"
    found = _summary(name, lines, network.row_names, network.column_names)
    return Regularity(**vars(found), epsilon=epsilon)


def cut_norm(matrix: Any, *, exact_limit: int = EXACT_LIMIT) -> Interval:
    """Definition 12: the largest absolute sum over a submatrix. Entries may have either sign."""
    entries = quickest_form(real_matrix(matrix))
    rows, columns = (Group(0, np.arange(size)) for size in entries.shape)
    block = Block(entries, np.ones(entries.shape[0]), np.ones(entries.shape[1]), 0.0)
    line = _line(rows, columns, block, CUT, exact_limit)
    return _summary("The cut norm", [line], rows.members, columns.members)


def _line(
    rows: Group,
    columns: Group,
    block: Block,
    objective: Objective,
    exact_limit: int,
    scale: float = 1.0,
) -> dict[str, Any]:
    found = maximise(block, objective, exact_limit)
    return {
        "row_group": rows.label,
        "column_group": columns.label,
        "rows": len(rows.members),
        "columns": len(columns.members),
        "density": block.density,
        "lower": float(found.lower * scale),
        "upper": float(found.upper * scale),
        "exact": found.lower == found.upper,
        "row_subset": rows.members[found.rows],
        "column_subset": columns.members[found.columns],
    }


def _summary(
    name: str,
    lines: Iterable[dict[str, Any]],
    row_names: Shaped[np.ndarray, " rows"],
    column_names: Shaped[np.ndarray, " columns"],
) -> Interval:
    ranked = sorted(lines, key=lambda line: -line["lower"])
    worst = ranked[0]
    return Interval(
        name,
        worst["lower"],
        max(line["upper"] for line in ranked),
        worst["row_subset"],
        worst["column_subset"],
        row_names[worst["row_subset"]],
        column_names[worst["column_subset"]],
        (worst["row_group"], worst["column_group"]),
        pd.DataFrame(ranked),
        SetAside(row_names[:0], column_names[:0]),
    )


def _verdict(lower: float, upper: float, epsilon: float) -> bool | None:
    # Densities are ratios of counts, so a difference of exactly ε is common. It is irregular.
    limit = epsilon * (1 - 1e-12)
    return True if upper < limit else False if lower >= limit else None
