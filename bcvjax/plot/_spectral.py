"""Singular values against the noise, and nodes at their singular vectors."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from bcvjax.errors import InputError
from bcvjax.inputs import as_network
from bcvjax.plot import _style as style
from bcvjax.results import Fit
from bcvjax.sides import axis_of
from bcvjax.spectra import Structure, structural_values
from bcvjax.spectra._decompose import leading

MOST_POINTS = 4000


def spectrum(data: Any, most: int = 16, *, ax: Axes | None = None) -> Axes:
    """The leading values, and the edge that noise alone would reach.

    `data` is a result, anything that `select` takes, or what `spectra.structural_values` returns.
    """
    if not isinstance(data, Structure):
        network = data.network if isinstance(data, Fit) else as_network(data)
        data = structural_values(network.matrix, most)
    ax = style.axes(ax)
    ranks, count = np.arange(1, len(data.values) + 1), data.count
    is_signed = bool((data.values < 0).any())
    floor = -data.noise_edge * is_signed
    band = ax.axhspan(floor, data.noise_edge, color=style.PALE)
    ax.axhline(data.noise_edge, color=style.GREY, linestyle="--", linewidth=1)
    above = ax.scatter(ranks[:count], data.values[:count], c=style.RED, marker="D", zorder=3)
    below = ax.scatter(ranks[count:], data.values[count:], c=style.BLUE, s=18, zorder=3)
    labels = [f"structural ({count})", "bulk", f"noise, up to {data.noise_edge:.3g}"]
    style.legend(ax, [above, below, band], labels, loc="upper right")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    ax.use_sticky_edges = False
    ax.margins(y=0.1)
    ax.set_ylim(bottom=None if is_signed else 0)
    ax.set(xlabel="rank", ylabel="eigenvalue" if is_signed else "singular value")
    style.open_frame(ax)
    return ax


def embedding(
    result: Fit,
    side: str = "rows",
    vectors: tuple[int, int] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """One side's nodes at two singular vectors, counted from 1, and coloured by group.

    The paper's method clusters the matrix's own vectors. For the refined method the matrix is
    scaled by degree and each node's point to length 1, so that hubs do not fill the picture.
    """
    axis = axis_of(side)
    weights, groups = result.network.matrix, (result.rows, result.columns)[axis]
    most = min(weights.shape)
    vectors = vectors or ((2, 3) if min(result.k) > 2 else (1, min(2, most)))
    if len(vectors) != 2 or not all(vector in range(1, most + 1) for vector in vectors):
        raise InputError(f"vectors is {vectors}. Give two whole numbers from 1 to {most}.")
    if result.method == "refined":
        left, right = (
            sp.diags_array((degrees + degrees.mean()) ** -0.5)
            for degrees in (weights.sum(axis=1), weights.sum(axis=0))
        )
        weights = sp.csr_array(left @ weights @ right)
    found = leading(weights, min(max(*vectors, 4), most))
    points = (found.left, found.right)[axis]
    if result.method == "refined":
        points = points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)
    points = points[:, np.subtract(vectors, 1)]

    ax = style.axes(ax)
    rng, handles = np.random.default_rng(0), []
    share = min(1, MOST_POINTS / len(points))
    size = float(np.clip(4000 / len(points), 5, 40))
    for group in range(groups.k):
        members = points[groups.labels == group]
        shown = rng.permutation(members)[: max(20, round(share * len(members)))]
        marker, colour = style.MARKERS[group % len(style.MARKERS)], style.colours(group)
        handles.append(
            ax.scatter(shown[:, 0], shown[:, 1], size, color=colour, marker=marker, alpha=0.7, lw=0)
        )
        if groups.k > len(style.PALETTE) and len(members) > len(points) / 50:
            halo = [withStroke(linewidth=2.5, foreground="white")]
            ax.annotate(
                str(group), tuple(np.median(members, axis=0)), ha="center", path_effects=halo
            )
    if groups.k <= len(style.PALETTE):
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "markerscale": (40 / size) ** 0.5}
        style.legend(ax, handles, map(str, range(groups.k)), title="group", **place)
    noun = ("left", "right")[axis] + " singular vector"
    ax.set(xlabel=f"{noun} {vectors[0]}", ylabel=f"{noun} {vectors[1]}")
    ax.locator_params(nbins=5)
    style.open_frame(ax)
    return ax
