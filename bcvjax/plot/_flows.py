"""Drawings in columns: the two sides of a network, and groups as K grows."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from jaxtyping import Float
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from bcvjax.errors import InputError
from bcvjax.plot import _style as style
from bcvjax.plot._order import block_weights, crosstab, facing, group_orders
from bcvjax.results import Fit
from bcvjax.sides import axis_of

MOST_NODES = 45
_BAR = 0.05
_ALONG = np.linspace(0, 1, 24)
_EASED = _ALONG**2 * (3 - 2 * _ALONG)


def network(result: Fit, *, ax: Axes | None = None) -> Axes:
    """Rows on the left and columns on the right, coloured by group.

    Past 45 nodes on a side it draws groups, and ribbons as wide as the weight between them.
    """
    ax = style.axes(ax, 6.5, 5.2)
    flows, orders = block_weights(result), group_orders(result)
    if max(result.network.shape) <= MOST_NODES:
        _draw_nodes(ax, result, orders)
        headings = ["rows", "columns"]
    else:
        tops = [_stack(flows.sum(axis=1 - axis), orders[axis]) for axis in (0, 1)]
        _draw_ribbons(ax, 0, flows, tops, style.colours(orders[0]))
        for axis, groups in enumerate((result.rows, result.columns)):
            labels = [f"{group} ({size:,})" for group, size in enumerate(groups.sizes)]
            fill = style.GREY if axis else style.colours(orders[0])
            middles = _draw_bars(ax, axis, flows.sum(axis=1 - axis), tops[axis], fill)
            shown = style.spaced(middles, flows.sum(axis=1 - axis), 1 / 32)
            _label_side(ax, axis, middles[shown], [labels[group] for group in shown])
        headings = ["row group (size)", "column group (size)"]
    ax.set_xticks([0, 1], headings)
    ax.set(xlim=(-0.04, 1.04), ylim=(1.03, -0.03))
    _unframe(ax)
    return ax


def _draw_nodes(ax: Axes, result: Fit, orders: tuple[np.ndarray, np.ndarray]) -> None:
    weights = result.network.matrix
    sides = result.row_labels, result.column_labels
    ranks = [np.argsort(order)[labels] for order, labels in zip(orders, sides, strict=True)]
    heights = []
    for axis, (entries, names) in enumerate(
        ((weights, result.row_names), (weights.T, result.column_names))
    ):
        degrees = entries.sum(axis=1)
        # Within its group, a node sits towards its partners, which untangles the edges.
        pull = entries @ ranks[1 - axis] / np.where(degrees > 0, degrees, 1)
        slots = np.argsort(np.lexsort((pull, ranks[axis]))) + 0.6 * ranks[axis]
        heights.append((slots + 0.5) / (slots.max() + 1))
        ax.scatter(
            np.full(len(slots), axis),
            heights[axis],
            s=min(130, 2400 / len(slots)),
            c=style.colours(sides[axis]),
            marker=style.MARKERS[axis],
            edgecolors="white",
            zorder=3,
        )
        if len(slots) <= 24:
            look: dict[str, Any] = {"ha": "center", "va": "center_baseline", "color": "white"}
            for height, group in zip(heights[axis], sides[axis], strict=True):
                ax.text(axis, height, str(group), fontsize=6.5, fontweight="bold", **look)
        _label_side(ax, axis, heights[axis], [style.plain(name) for name in names])
    edges = weights.tocoo()
    starts, ends = heights[0][edges.row, None], heights[1][edges.col, None]
    curves = np.stack(np.broadcast_arrays(_ALONG, starts + (ends - starts) * _EASED), axis=-1)
    widths = 0.9 if result.network.is_binary else 0.3 + 3 * np.sqrt(edges.data / edges.data.max())
    inks = style.colours(result.row_labels[edges.row])
    alpha = float(np.clip(6 / np.sqrt(edges.nnz), 0.15, 0.55))
    ax.add_collection(LineCollection(list(curves), colors=inks, linewidths=widths, alpha=alpha))


def _label_side(
    ax: Axes, axis: int, heights: Float[np.ndarray, " marks"], labels: list[str]
) -> None:
    """Labels are ticks, so that the layout makes room for them."""
    holder: Any = ax.secondary_yaxis("right") if axis else ax
    holder.set_yticks(heights, labels)
    holder.tick_params(axis="y", length=0, labelsize=style.SMALL - 2 * (len(labels) > 32))
    holder.spines[:].set_visible(False)


def splits(
    result: Fit, side: str = "rows", ks: Iterable[int] | None = None, *, ax: Axes | None = None
) -> Axes:
    """How one side's nodes regroup as its K grows. The model is refitted at each of `ks`."""
    axis = axis_of(side)
    nodes, chosen = result.network.shape[axis], result.k[axis]
    if ks is None:
        ks = [*np.geomspace(1, chosen, 5).round().astype(int).tolist(), min(chosen + 1, nodes)]
    counts = sorted(set(ks))
    if not counts:
        raise InputError("ks is empty. List the numbers of groups to draw, such as [1, 2, 3].")
    fits = [result.at((k, None) if axis == 0 else (None, k)) for k in counts]
    levels = [(fit.rows, fit.columns)[axis] for fit in fits]
    ax = style.axes(ax, 7, 4.2)
    tops = [_stack(levels[0].sizes, np.arange(counts[0]))]
    fills = [style.colours(np.arange(counts[0]))]
    unused = counts[0]
    for step, (before, after) in enumerate(pairwise(levels)):
        flows = crosstab(before.labels, after.labels, (before.k, after.k))
        tops.append(_stack(after.sizes, facing(flows, tops[-1])))
        # A group keeps the colour of a parent whose main heir it is.
        parents = flows.argmax(axis=0)
        is_new = flows.argmax(axis=1)[parents] != np.arange(after.k)
        fills.append(fills[-1][parents])
        fills[-1][is_new] = style.colours(unused + np.arange(is_new.sum()))
        unused += is_new.sum()
        _draw_ribbons(ax, step, flows, tops[-2:], fills[-2])
    for step, level in enumerate(levels):
        middles = _draw_bars(ax, step, level.sizes, tops[step], fills[step])
        for group in np.flatnonzero(level.sizes > 0.04 * nodes):
            text = f"{level.sizes[group]:,}"
            ax.text(step + _BAR, middles[group], text, va="center", fontsize=style.SMALL)
    ax.set_xticks(range(len(counts)), [f"{k}\n(result)" if k == chosen else str(k) for k in counts])
    ax.set(xlim=(-0.1, len(counts) - 0.65), ylim=(1.02, -0.02), yticks=[])
    ax.set(xlabel=f"{side[:-1]} groups, K{axis + 1}", ylabel=f"{nodes:,} {side}")
    _unframe(ax)
    return ax


def _stack(amounts: np.ndarray, order: np.ndarray) -> Float[np.ndarray, " groups"]:
    """The top of each group's bar. Bars fill 0.88 of the height, and gaps the rest."""
    steps = _heights(amounts)[order] + 0.12 / len(order)
    return (steps.cumsum() - steps + 0.06 / len(order))[np.argsort(order)]


def _heights(amounts: np.ndarray) -> np.ndarray:
    return 0.88 * amounts / amounts.sum()


def _draw_bars(ax: Axes, x: int, amounts: np.ndarray, tops: np.ndarray, fill: Any) -> np.ndarray:
    heights = _heights(amounts)
    ax.bar(x, heights, _BAR, tops, color=fill, zorder=3)
    return tops + heights / 2


def _draw_ribbons(
    ax: Axes, x: int, flows: Float[np.ndarray, "left right"], tops: list[np.ndarray], fills: Any
) -> None:
    widths = _heights(flows)

    def offsets(amounts: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
        order = np.argsort(other)
        return own[:, None] + amounts[:, order].cumsum(axis=1)[:, np.argsort(order)] - amounts

    starts, ends = offsets(widths, *tops), offsets(widths.T, *tops[::-1]).T
    # Thinner ribbons would not colour a pixel.
    a, b = np.nonzero(widths > 1e-4)
    upper = starts[a, b, None] + (ends - starts)[a, b, None] * _EASED
    outline = np.hstack([upper, (upper + widths[a, b, None])[:, ::-1]])
    ribbons = np.stack(np.broadcast_arrays(x + np.r_[_ALONG, _ALONG[::-1]], outline), axis=-1)
    ax.add_collection(PolyCollection(list(ribbons), facecolors=fills[a], alpha=0.45, linewidths=0))


def _unframe(ax: Axes) -> None:
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
