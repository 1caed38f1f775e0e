"""The evidence for a choice: penalised losses over the candidates."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from bcvjax.errors import InputError
from bcvjax.options import K
from bcvjax.plot import _style as style
from bcvjax.search.driver import PLAUSIBLE_ERRORS, plausible
from bcvjax.sides import axis_of

_GAP = "penalised loss above the choice"
_AXES = ("row groups, K1", "column groups, K2")
_CHOICE: dict[str, Any] = {"marker": "*", "c": style.RED, "edgecolors": "white", "zorder": 4}


def loss_surface(result: Any, *, ax: Axes | None = None) -> Axes:
    """Each scored (K1, K2), with the choice and the plausible set.

    `result` is a selection, or a table like its `losses`.
    """
    losses, (choice, *close) = _gaps(result)
    ax = style.axes(ax)
    rows, columns = (np.arange(k.min(), k.max() + 1) for k in (losses.k1, losses.k2))
    grid = losses.pivot(index="k1", columns="k2", values="gap").reindex(index=rows, columns=columns)
    positive = losses.gap[losses.gap > 0]
    top = positive.max() if len(positive) else 1.0
    least = np.clip(positive.min() / 2 if len(positive) else 0, top * 1e-4, top / 20)
    image = ax.imshow(
        grid.clip(lower=least),
        cmap=colormaps["viridis_r"].with_extremes(bad=style.PALE),
        norm=LogNorm(least, top),
        extent=(columns[0] - 0.5, columns[-1] + 0.5, rows[0] - 0.5, rows[-1] + 0.5),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
    )
    style.colour_bar(ax, image, _GAP)
    size = float(np.clip(150 / max(grid.shape), 3, 9)) ** 2
    marks: dict[str, Any] = {
        f"choice {choice}": ax.scatter(choice[1], choice[0], s=3 * size + 70, **_CHOICE)
    }
    if close:
        k1, k2 = np.transpose(close)
        marks["plausible"] = ax.scatter(k2, k1, s=size, c="white", edgecolors=style.INK, lw=0.7)
    if grid.isna().any(axis=None):
        marks["not scored"] = Patch(facecolor=style.PALE, edgecolor=style.GREY, linewidth=0.5)
    style.legend_below(ax, marks)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    ax.set(xlabel=_AXES[1], ylabel=_AXES[0])
    return ax


def loss_curve(result: Any, side: str = "rows", *, ax: Axes | None = None) -> Axes:
    """For each K on one side, the best scored candidate's gap to the choice, with its error."""
    axis = axis_of(side)
    losses, (choice, *_) = _gaps(result)
    ax = style.axes(ax)
    name = f"k{axis + 1}"
    best = losses.loc[losses.groupby(name).gap.idxmin()]
    errors = PLAUSIBLE_ERRORS * best.se.fillna(0)
    bars = ax.errorbar(best[name], best.gap, errors, fmt="o-", color=style.BLUE, ms=4, capsize=2)
    ax.axhline(0, color=style.GREY, linewidth=0.7)
    star = ax.scatter(choice[axis], 0, s=260, **_CHOICE)
    reach = (best.gap + errors)[best.gap > 0]
    if len(reach) and reach.max() > 20 * reach.min():
        # Too few groups lose so much that a linear axis would hide every close contest.
        ax.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(reach.min())))
        ax.autoscale()
    else:
        ax.ticklabel_format(axis="y", style="plain")
    style.legend_below(
        ax, {f"choice {choice}": star, f"± {PLAUSIBLE_ERRORS} standard errors": bars}
    )
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    ax.set(xlabel=f"{_AXES[axis]} (at the best K{2 - axis})", ylabel=_GAP)
    style.open_frame(ax)
    return ax


def _gaps(result: Any) -> tuple[pd.DataFrame, list[K]]:
    """The losses with each one's gap to the choice, and the plausible set, the choice first."""
    losses = getattr(result, "losses", result)
    if not isinstance(losses, pd.DataFrame) or {"k1", "k2", "loss", "penalty", "se"} - {*losses}:
        raise InputError(
            "This plot needs the losses of the candidates. Pass what select returns, not fit, or "
            "a table with the columns k1, k2, loss, penalty and se."
        )
    close = plausible(losses) if losses is result else result.plausible
    total = losses.loss + losses.penalty
    return losses.assign(gap=total - total.min()), close
