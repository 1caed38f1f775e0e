"""What the figures share: axes, colours, and users' names as plain text."""

from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any

import numpy as np
from jaxtyping import Float
from matplotlib import pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.transforms import ScaledTranslation

from bcvjax.network import shortened

# Okabe and Ito's colours, then three of Tol's. Groups past these repeat, and carry their numbers.
BLUE, ORANGE, GREEN, PINK, SKY, RED = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
)
PALETTE = to_rgba_array([BLUE, ORANGE, GREEN, PINK, SKY, RED, "#332288", "#DDCC77", "#882255"])
MARKERS = "os^DvPX"
INK, GREY, PALE = "#222222", "#888888", "#EEEEEE"
SMALL = 8
NAME_LENGTH = 20


class _ShownOnce(Figure):
    def _ipython_display_(self) -> None:
        # A notebook shows a cell's value, and then every open figure.
        from IPython.display import Image, display

        pyplot.close(self)
        display(Image(png(self)))


def new_figure(width: float, height: float) -> Figure:
    return pyplot.figure(figsize=(width, height), layout="constrained", FigureClass=_ShownOnce)


def axes(ax: Axes | None, width: float = 6, height: float = 4.2) -> Axes:
    """The caller's axes, or those of a new pyplot figure."""
    return pyplot.subplots(figsize=(width, height), layout="constrained")[1] if ax is None else ax


def png(figure: Figure) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format="png")
    return buffer.getvalue()


def colours(groups: Any) -> Float[np.ndarray, "... 4"]:
    return PALETTE[np.asarray(groups) % len(PALETTE)]


def plain(text: Any, most: int = NAME_LENGTH) -> str:
    """A user's text on one short line, which matplotlib will not read as mathematics."""
    line = shortened(text)
    return (line if len(line) <= most else f"{line[: most - 1]}…").replace("$", r"\$")


def legend(ax: Axes, handles: Sequence[Artist], labels: Iterable[str], **options: Any) -> Legend:
    options = {"fontsize": SMALL, "frameon": False} | options
    # matplotlib drops a label that starts with an underscore, so the texts are set afterwards.
    box = ax.legend(handles, ["-"] * len(handles), **options)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(label)
    return box


def legend_below(ax: Axes, marks: dict[str, Any], drop: float = 32) -> None:
    """A one-line legend, `drop` points under the axes."""
    legend(
        ax,
        list(marks.values()),
        marks,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=ax.transAxes + ScaledTranslation(0, -drop / 72, ax.figure.dpi_scale_trans),
        ncols=len(marks),
        columnspacing=1,
        handletextpad=0.5,
        markerscale=0.75,
    )


def colour_bar(ax: Axes, image: ScalarMappable, label: str, **options: Any) -> Colorbar:
    bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.05, 0, 0.03, 1)), **options)
    bar.set_label(label, fontsize=SMALL + 1)
    bar.ax.tick_params(labelsize=SMALL)
    bar.ax.minorticks_off()
    return bar


def open_frame(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)


def spaced(places: Float[np.ndarray, " groups"], sizes: np.ndarray, gap: float) -> list[int]:
    """Which groups to label, the largest first, so that labels are at least `gap` apart."""
    kept: list[int] = []
    for index in np.argsort(-sizes, kind="stable"):
        if np.all(abs(places[kept] - places[index]) >= gap):
            kept.append(index)
    return sorted(kept)
