"""One fold of Algorithm 1, step by step."""

from typing import Any, NamedTuple

import ipywidgets
import numpy as np
from jaxtyping import Bool, Float, Int
from matplotlib import colormaps
from matplotlib.axes import Axes

from bcvjax import simulate
from bcvjax.errors import InputError
from bcvjax.inputs import as_network
from bcvjax.plot import _style as style
from bcvjax.plot._matrices import SHADES
from bcvjax.sides import SIDES
from bcvjax.widgets._panel import Panel, canvas, control
from bcvjax.widgets._paper import FOLDS, PaperFolds, planted_model

MOST_NODES = 500


class Fold(NamedTuple):
    """Everything that one fold computes for one candidate."""

    entries: Float[np.ndarray, "rows columns"]
    is_training: Bool[np.ndarray, "rows columns"]
    is_held_out: Bool[np.ndarray, "rows columns"]
    vectors: list[Float[np.ndarray, "_ 8"]]
    labels: list[Int[np.ndarray, " _"]]
    means: Float[np.ndarray, "k1 k2"]

    @property
    def training(self) -> Float[np.ndarray, "rows columns"]:
        """The training entries, and NaN elsewhere."""
        return np.where(self.is_training, self.entries, np.nan)

    @property
    def errors(self) -> Float[np.ndarray, "rows columns"]:
        """The squared errors of the held-out entries, and NaN elsewhere."""
        squares = np.square(self.entries - self.means[np.ix_(*self.labels)])
        return np.where(self.is_held_out, squares, np.nan)


class FoldSteps(Panel):
    """Mask, SVD, k-means, block means and loss, on a small binary network or a planted one."""

    def __init__(self, data: Any = None, seed: int = 0) -> None:
        super().__init__()
        if data is None:
            data = simulate.sparse(planted_model((60, 80), 0.8, 0.9), seed).network
        network = as_network(data)
        if not 4 <= min(network.shape) <= max(network.shape) <= MOST_NODES:
            raise InputError(
                f"FoldSteps draws every entry, and takes 4 to {MOST_NODES} nodes a side. This "
                f"network is {network.shape[0]:,} × {network.shape[1]:,}: pass another, or none."
            )
        self._folds = PaperFolds(network, seed)
        self._steps = {
            "1 mask": self._mask,
            "2 SVD": self._svd,
            "3 k-means": self._kmeans,
            "4 block means": self._means,
            "5 loss": self._loss,
        }
        self.step = ipywidgets.ToggleButtons(options=list(self._steps))
        self.k1 = control(ipywidgets.IntSlider, "K1", value=3, min=1, max=self._folds.top[0])
        self.k2 = control(ipywidgets.IntSlider, "K2", value=4, min=1, max=self._folds.top[1])
        self.fold = control(ipywidgets.IntSlider, "fold", value=1, min=1, max=FOLDS)
        self.arrange([self.step], [self.k1, self.k2, self.fold])
        self.watch([self.step, self.k1, self.k2, self.fold])
        self.draw()

    def current(self) -> Fold:
        """The arrays behind the picture."""
        network, index = self._folds.network, self.fold.value - 1
        (n1, n2), k = network.shape, (self.k1.value, self.k2.value)
        first, second = (self._folds.run(index, [(min(k), count)]) for count in k)
        labels = [np.asarray(first.rows.labels)[:n1], np.asarray(second.columns.labels)[:n2]]
        vectors = [np.asarray(first.embedding[0])[:n1], np.asarray(first.embedding[1])[:n2]]
        held_out, observed = self._folds.held_out[index, :n1, :n2], ~network.missing.toarray()
        entries, is_training = (network.matrix.toarray() > 0).astype(float), observed & ~held_out
        z, w = (np.eye(count)[side] for count, side in zip(k, labels, strict=True))
        means = z.T @ (entries * is_training) @ w / np.maximum(z.T @ is_training @ w, 1)
        return Fold(entries, is_training, observed & held_out, vectors, labels, means)

    def draw(self) -> None:
        figure, (left, right) = canvas(wspace=0.28)
        self.show(figure, self._steps[self.step.value](self.current(), left, right))

    def _mask(self, fold: Fold, left: Axes, right: Axes) -> str:
        observed = fold.is_training | fold.is_held_out
        _entries(left, np.where(observed, fold.entries, np.nan), "The network, A")
        _entries(right, fold.training, "Training entries, Y (held out in orange)")
        return (
            f"This fold holds out {fold.is_held_out.sum():,} of the {observed.sum():,} pairs, "
            "edges and non-edges alike. The fit never sees them."
        )

    def _svd(self, fold: Fold, left: Axes, right: Axes) -> str:
        (u, v), rank = fold.vectors, min(fold.means.shape)
        values = np.einsum("ik,ij,jk->k", u, np.nan_to_num(fold.training), v, optimize=True)
        ranks = np.arange(1, len(values) + 1)
        left.bar(ranks, values, color=[style.BLUE if r <= rank else style.GREY for r in ranks])
        left.set(title=f"Singular values of Y ({rank} kept)", xlabel="rank", ylabel="value")
        style.open_frame(left)
        share = fold.is_training.mean()
        _entries(right, (u * values)[:, :rank] @ v[:, :rank].T / share, f"Y / w at rank {rank}")
        return (
            f"Held-out pairs count as 0, and the leading min(K1, K2) = {rank} singular vectors "
            "fill them in. Values that stand above the rest are signal."
        )

    def _kmeans(self, fold: Fold, left: Axes, right: Axes) -> str:
        rank = min(fold.means.shape)
        x, y = (1, 2) if rank > 2 else (0, 1)
        for axis, ax in enumerate((left, right)):
            points, labels = fold.vectors[axis], fold.labels[axis]
            for group in np.unique(labels):
                look: dict[str, Any] = {"marker": style.MARKERS[group % len(style.MARKERS)]}
                ax.plot(
                    *points[labels == group][:, [x, y]].T, ls="", c=style.colours(group), **look
                )
            unused = " (not used)" * (rank == 1)
            ax.set(xlabel=f"singular vector {x + 1}", ylabel=f"singular vector {y + 1}{unused}")
            ax.set_title(f"{SIDES[axis].title()}, k = {fold.means.shape[axis]}")
            ax.locator_params(nbins=5)
            style.open_frame(ax)
        return f"Each node is a point in {rank} dimensions, and k-means groups each side apart."

    def _means(self, fold: Fold, left: Axes, right: Axes) -> str:
        _sorted(left, fold, fold.training, "Y, sorted by group")
        image = _sorted(right, fold, fold.means[np.ix_(*fold.labels)], "Block means")
        style.colour_bar(right, image, "predicted chance of an edge")
        return "A block's mean is the share of its training pairs that are edges."

    def _loss(self, fold: Fold, left: Axes, right: Axes) -> str:
        shades = colormaps["Reds"].with_extremes(bad=style.PALE)
        _sorted(left, fold, fold.errors, "Held-out errors (darker is worse)").set_cmap(shades)
        losses, (k1, k2) = self._folds.losses(self.fold.value - 1), fold.means.shape
        extent = 0.5, losses.shape[1] + 0.5, 0.5, losses.shape[0] + 0.5
        image = right.imshow(losses, cmap="viridis_r", origin="lower", extent=extent, aspect="auto")
        style.colour_bar(right, image, "held-out loss")
        right.scatter(k2, k1, s=110, c="white", edgecolors=style.INK)
        right.set(title="Every candidate in this fold", xlabel="K2", ylabel="K1")
        a, b = np.unravel_index(losses.argmin(), losses.shape)
        return (
            f"The mean squared error of ({k1}, {k2}) is <b>{np.nanmean(fold.errors):.4f}</b>. This "
            f"fold's least is {losses.min():.4f}, at ({a + 1}, {b + 1}). Algorithm 1 averages "
            "the folds, and adds the penalty."
        )


def _entries(ax: Axes, values: Float[np.ndarray, "rows columns"], title: str) -> Any:
    ax.set(title=title, xlabel="columns", ylabel="rows", xticks=[], yticks=[])
    return ax.imshow(values, cmap=SHADES, vmin=0, vmax=1, aspect="auto", interpolation="nearest")


def _sorted(ax: Axes, fold: Fold, values: Float[np.ndarray, "rows columns"], title: str) -> Any:
    for labels, rule in zip(fold.labels, (ax.axhline, ax.axvline), strict=True):
        for end in np.bincount(labels).cumsum()[:-1]:
            rule(end - 0.5, color=style.RED, linewidth=1)
    orders = (np.argsort(labels, kind="stable") for labels in fold.labels)
    return _entries(ax, values[np.ix_(*orders)], title)
