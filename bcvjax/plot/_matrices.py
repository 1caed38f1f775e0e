"""The network's matrix sorted by group, and the fitted block matrix."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Int
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize, PowerNorm

from bcvjax.plot import _style as style
from bcvjax.plot._order import group_orders
from bcvjax.results import Fit
from bcvjax.sides import Side, sides

MOST_CELLS = 160
MOST_NAMES = 32
_UNOBSERVED = "#F4C574"
SHADES = LinearSegmentedColormap.from_list(
    "edges", ["white", *colormaps["Blues"](np.linspace(0.2, 1, 6))]
).with_extremes(bad=_UNOBSERVED)


def matrix(result: Fit, *, ax: Axes | None = None) -> Axes:
    """The matrix with nodes sorted by group, then by degree.

    A large side is averaged in runs of neighbouring nodes, so nothing is made dense.
    """
    ax = style.axes(ax, 6.5, 5.2)
    network, shape = result.network, result.network.shape
    group_order = group_orders(result)
    orders = [_node_order(sides(result)[axis], group_order[axis]) for axis in (0, 1)]
    rows, columns = (_pooling(order) for order in orders)
    pairs = np.outer(rows.sum(axis=1), columns.sum(axis=1))
    pairs -= (rows @ network.missing @ columns.T).toarray()
    totals = (rows @ network.matrix @ columns.T).toarray()
    means = np.divide(totals, pairs, out=np.full(pairs.shape, np.nan), where=pairs > 0)
    is_pooled = means.shape != shape
    if network.is_binary:
        means /= network.matrix.data[0]
    positive = means[means > 0]
    top = np.quantile(positive, 0.99)
    is_skewed = top > 5 * np.median(positive)
    image = ax.imshow(
        means,
        cmap=SHADES,
        norm=PowerNorm(0.4 if is_skewed else 1, 0, top),
        extent=(0, shape[1], shape[0], 0),
        aspect="auto",
        interpolation="nearest",
    )
    if is_pooled or not network.is_binary:
        label = "share of pairs that are edges" if network.is_binary else "weight"
        label = f"mean {label}" if is_pooled and not network.is_binary else label
        style.colour_bar(ax, image, label, extend="max" if positive.max() > top else "neither")
    for axis, order in enumerate(orders):
        _mark_groups(ax, result, axis, group_order[axis], order)
    if np.isnan(means).any():
        # Beside the axis label, whose distance from the axes depends on the names.
        look = {"facecolor": _UNOBSERVED, "linewidth": 0, "pad": 2}
        place: dict[str, Any] = {"xycoords": ("axes fraction", ax.xaxis.label), "ha": "right"}
        ax.annotate("unobserved", (1, 0), fontsize=style.SMALL, va="bottom", bbox=look, **place)
    return ax


def _node_order(side: Side, group_order: Int[np.ndarray, " k"]) -> Int[np.ndarray, " nodes"]:
    ties = np.arange(len(side.names))
    if len(ties) > MOST_NAMES:
        # Left in a file's order, nodes of equal degree draw stripes that look like structure.
        ties = np.random.default_rng(0).permutation(ties)
    return np.lexsort((ties, -side.weights, np.argsort(group_order)[side.groups.labels]))


def _pooling(order: Int[np.ndarray, " nodes"]) -> sp.csr_array:
    """The 0/1 matrix that adds up the nodes of each cell of the picture."""
    nodes = len(order)
    cells = np.arange(nodes) * min(nodes, MOST_CELLS) // nodes
    return sp.csr_array((np.ones(nodes), (cells, order)))


def _mark_groups(
    ax: Axes,
    result: Fit,
    axis: int,
    group_order: Int[np.ndarray, " k"],
    order: Int[np.ndarray, " nodes"],
) -> None:
    """Rule off and number one side's groups, and name its nodes if they are few."""
    groups, names = ((result.rows, result.row_names), (result.columns, result.column_names))[axis]
    sizes, nodes = groups.sizes[group_order], len(order)
    ticks, noun = (ax.yaxis, ax.xaxis)[axis], ("row", "column")[axis]
    rule = (ax.hlines, ax.vlines)[axis]
    width = 1.3 if groups.k <= 10 else 0.5
    rule(sizes.cumsum()[:-1], 0, result.network.shape[1 - axis], color=style.RED, linewidth=width)
    middles, is_named = sizes.cumsum() - sizes / 2, nodes <= MOST_NAMES
    shown = style.spaced(middles, sizes, nodes / 22)
    ticks.set_ticks(middles[shown], list(map(str, group_order[shown])), minor=is_named)
    ticks.set_tick_params("both", length=0, labelsize=style.SMALL - (is_named and nodes > 20))
    if is_named:
        labels = [style.plain(name) for name in names[order]]
        upright = axis == 1 and nodes * max(map(len, labels)) > 36
        ticks.set_ticks(np.arange(nodes) + 0.5, labels, rotation=90 * upright)
        ticks.set_tick_params("minor", label1On=False, label2On=True, labelcolor=style.RED, pad=2)
        ticks.set_remove_overlapping_locs(False)
    ticks.set_label_text(f"{_count(nodes, noun)} in {_count(groups.k, 'group')}")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def blocks(result: Fit, *, ax: Axes | None = None) -> Axes:
    """The fitted block matrix: the expected entry between typical nodes of two groups."""
    ax = style.axes(ax)
    orders = group_orders(result)
    rates = result.block_matrix[np.ix_(*orders)]
    norm = _block_scale(rates)
    image = ax.imshow(rates.clip(norm.vmin), cmap=SHADES, norm=norm, aspect="auto")
    style.colour_bar(ax, image, "expected entry")
    if max(rates.shape) <= 7:
        for (a, b), rate in np.ndenumerate(rates):
            ink = "white" if norm(max(rate, norm.vmin)) > 0.55 else style.INK
            text = f"{rate:,.0f}" if 100 <= rate < 1e5 else f"{rate:.2g}"
            ax.text(b, a, text, ha="center", va="center", color=ink, fontsize=style.SMALL)
    for axis, (ticks, groups) in enumerate(((ax.yaxis, result.rows), (ax.xaxis, result.columns))):
        label, order = f"{('row', 'column')[axis]} group", orders[axis]
        if groups.k <= (16, 7)[axis]:
            joint = (" ", "\n")[axis]
            ticks.set_ticks(range(groups.k), [f"{g}{joint}({groups.sizes[g]:,})" for g in order])
            label += " (size)"
        else:
            shown = np.arange(0, groups.k, -(-groups.k // 20))
            ticks.set_ticks(shown, list(map(str, order[shown])))
        ticks.set_label_text(label)
        ticks.set_tick_params(length=0, labelsize=style.SMALL)
    return ax


def _block_scale(rates: Float[np.ndarray, "k1 k2"]) -> Any:
    positive = rates[rates > 0]
    if rates.max() > 30 * np.median(positive):
        return LogNorm(max(np.quantile(positive, 0.05), rates.max() * 1e-5), rates.max())
    return Normalize(0, rates.max())
