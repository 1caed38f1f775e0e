"""A result on one page."""

from matplotlib.figure import Figure

from bcvjax.plot import _style as style
from bcvjax.plot._flows import network
from bcvjax.plot._losses import loss_surface
from bcvjax.plot._matrices import blocks, matrix
from bcvjax.results import Fit, Selection


def overview(result: Fit, *, figure: Figure | None = None) -> Figure:
    """The sorted matrix, the two sides, the block matrix and, for a selection, the losses."""
    panels = {"Sorted by group": matrix, "The two sides": network, "Block matrix": blocks}
    if isinstance(result, Selection):
        figure = figure or style.new_figure(11.5, 8.4)
        top_left, top_right, losses, last = figure.subplots(2, 2, height_ratios=(3, 2)).flat
        loss_surface(result, ax=losses).set_title("Why this K")
        places = [top_left, top_right, last]
    else:
        figure = figure or style.new_figure(14, 5)
        places = list(figure.subplots(1, 3, width_ratios=(5, 4, 4)))
    for ax, (title, draw) in zip(places, panels.items(), strict=True):
        draw(result, ax=ax).set_title(title)
    method = "paper's" if result.method == "paper" else result.method
    figure.suptitle(f"K = {result.k} by the {method} method", fontweight="bold")
    figure.set_layout_engine("constrained", wspace=0.06, hspace=0.05)
    return figure
