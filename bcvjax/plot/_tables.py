"""Plots of tidy tables: enrichment of metadata, and recovery rates from a sweep."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import ScaledTranslation

from bcvjax.errors import InputError
from bcvjax.network import listing
from bcvjax.plot import _style as style

_FALSE_DISCOVERIES = 0.05
_RATES = {"rows": ["k1"], "columns": ["k2"], "each": ["k1", "k2"], "both": ["both"]}
_NUDGE = 2.5 / 72
_STROKES: dict[str, Any] = {
    "k1": ("-", "K1 right"),
    "k2": ("--", "K2 right"),
    "both": ("-", "K1 and K2 right"),
}


def enrichment(
    table: pd.DataFrame,
    top: int = 2,
    groups: Iterable[int] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """The `top` values that are most surely over-represented in each group, or in `groups`.

    `table` is what `result.enrichment(...)` returns. A bar is hollow if its q-value is over 0.05.
    """
    if not isinstance(table, pd.DataFrame) or {"group", "category", "q_value"} - {*table}:
        raise InputError("Pass the table that result.enrichment(metadata) returns.")
    ranked = table[table["enrichment"] > 1].sort_values(["group", "p_value"])
    if groups is not None:
        ranked = ranked[ranked["group"].isin(list(groups))]
    shown = ranked.groupby("group").head(top)
    if shown.empty:
        raise InputError("No value is over-represented in these groups. Check top and groups.")
    ax = style.axes(ax, 7, max(2.8, 1.1 + 0.24 * len(shown)))
    places = np.arange(len(shown)) + 0.5 * pd.factorize(shown["group"])[0]
    inks, is_sure = style.colours(shown["group"]), shown["q_value"].to_numpy() <= _FALSE_DISCOVERIES
    fills = np.where(is_sure[:, None], inks, 0)
    bars = ax.barh(places, shown["enrichment"], color=fills, edgecolor=inks)
    ax.bar_label(bars, [f"n = {n:,}" for n in shown["count"]], padding=3, fontsize=style.SMALL)
    values = shown["category"].astype(str)
    if table["attribute"].nunique() > 1:
        values = shown["attribute"] + ": " + values
    labels = [
        f"{style.plain(value, 36)} · {g}" for value, g in zip(values, shown["group"], strict=True)
    ]
    ax.set_yticks(places, labels, fontsize=style.SMALL)
    ax.set(xlabel="share in the group ÷ share overall", ylabel="category · group")
    ax.set(xlim=(0, 1.16 * shown["enrichment"].max()), ylim=(places[-1] + 0.8, -0.8))
    marks = {
        "no enrichment": ax.axvline(1, color=style.INK, linestyle="--", linewidth=0.8),
        f"could be chance (q > {_FALSE_DISCOVERIES})": Patch(fill=False, edgecolor=style.GREY),
    }
    style.legend_below(ax, marks)
    style.open_frame(ax)
    return ax


def recovery(
    result: Any, x: str | None = None, side: str = "each", *, ax: Axes | None = None
) -> Axes:
    """How often K was recovered against the setting `x`, with intervals.

    `result` is a sweep's result, or a table like its `recovery()`. Each method, and each value of
    any other setting that varies, has a colour. `side` is "rows", "columns", "each" for a line
    apiece, or "both" for the rate at which the two are right together.
    """
    table = result if isinstance(result, pd.DataFrame) else result.recovery()
    if side not in _RATES:
        raise InputError(f"side is {side!r}. Use one of {listing(_RATES)}.")
    rates = _RATES[side]
    if table.empty or any(f"{rate}_rate" not in table for rate in rates):
        raise InputError(f"The table holds no {rates[-1]}_rate. Pass a sweep that has results.")
    settings = [
        name
        for name in table
        if name not in ("replicates", "failed")
        and not str(name).startswith(("k1_", "k2_", "both_"))
    ]
    varying = [name for name in settings if table[name].astype(str).nunique() > 1]
    if x is None:
        x = next((name for name in varying[::-1] if name != "method"), settings[0])
    if x not in settings:
        raise InputError(f"x is {x!r}. Use one of {listing(settings, 12)}.")
    others = [name for name in varying if name != x]

    ax = style.axes(ax, 7, 4.2)
    if pd.api.types.is_numeric_dtype(table[x]):
        table = table.sort_values(x, kind="stable")
        places = table[x].to_numpy(float)
        if 0 < 50 * places.min() < places.max():
            ax.set_xscale("log")
    else:
        places, names = pd.factorize(table[x].astype(str))
        ax.set_xticks(range(len(names)), [style.plain(name) for name in names])
    series = np.array([_series_name(line, others) for line in table.to_dict("records")])
    marks, distinct = {}, pd.unique(series)
    for index, name in enumerate(distinct):
        part, at = table[series == name], places[series == name]
        look: dict[str, Any] = {"color": style.colours(index), "markersize": 5}
        look["marker"] = style.MARKERS[index % len(style.MARKERS)]
        for number, rate in enumerate(rates):
            # Each line is nudged sideways on the page, so that intervals do not hide each other.
            nudge = len(rates) * (index - len(distinct) / 2) + number + 0.5
            shift = ax.transData + ScaledTranslation(_NUDGE * nudge, 0, ax.figure.dpi_scale_trans)
            stroke = {"ls": _STROKES[rate][0], "fillstyle": "none" if rate == "k2" else "full"}
            ax.plot(at, part[f"{rate}_rate"], transform=shift, **stroke, **look)
            if f"{rate}_low" in part:
                ends = part[[f"{rate}_low", f"{rate}_high"]].to_numpy(float)
                bars = np.stack(np.broadcast_arrays(at[:, None], ends), axis=-1)
                faint: dict[str, Any] = {"color": look["color"], "alpha": 0.45, "linewidth": 1}
                ax.add_collection(LineCollection(list(bars), transform=shift, **faint), False)
        if others:
            marks[name] = Line2D([], [], **look)
    ax.update_datalim([(places.min(), 0), (places.max(), 1)])
    ax.autoscale_view()
    for dashes, label in (_STROKES[rate] for rate in rates):
        marks[label] = Line2D([], [], color=style.INK, linestyle=dashes)
    style.legend(ax, list(marks.values()), marks, loc="upper left", bbox_to_anchor=(1, 1))
    ax.set(xlabel=style.plain(x), ylabel="share of networks recovered", ylim=(-0.03, 1.03))
    style.open_frame(ax)
    return ax


def _series_name(line: dict[Any, Any], settings: list[Any]) -> str:
    return ", ".join(
        style.plain(value if isinstance(value := line[name], str) else f"{name} = {value}", 60)
        for name in settings
    )
