"""Bolla's blown-up patterns: structural eigenvalues leave the bulk as n grows."""

from typing import Any

import ipywidgets
import numpy as np
from jaxtyping import Float
from matplotlib.axes import Axes

from bcvjax import spectra
from bcvjax.plot import _style as style
from bcvjax.plot._matrices import SHADES
from bcvjax.widgets._panel import Panel, canvas, control

MOST_VERTICES = 600


class SignalAndNoise(Panel):
    """A random graph on one of Bolla's three patterns, and its eigenvalues.

    `contrast` below 1 draws the pattern's entries towards their mean, which weakens the signal.
    """

    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        self._seed = seed
        names = {f"Type {number}": number for number in spectra.PATTERNS}
        self.pattern = control(ipywidgets.Dropdown, "pattern", 220, options=list(names.items()))
        self.n = control(ipywidgets.IntSlider, "n", value=30, min=10, max=MOST_VERTICES, step=10)
        self.contrast = control(
            ipywidgets.FloatSlider, "contrast", value=0.5, min=0.1, max=1, step=0.05
        )
        self.arrange([self.pattern, self.n, self.contrast])
        self.watch([self.pattern, self.n, self.contrast])
        self.draw()

    @property
    def rates(self) -> Float[np.ndarray, "3 3"]:
        pattern = spectra.PATTERNS[self.pattern.value]
        return pattern.mean() + self.contrast.value * (pattern - pattern.mean())

    def draw(self) -> None:
        rates, n = self.rates, self.n.value
        sizes = spectra.group_sizes(n)
        graph = spectra.random_graph(rates, sizes, seed=self._seed).toarray()
        values, planted = np.linalg.eigvalsh(graph), spectra.blown_up_values(rates, sizes)
        sigma = float(np.sqrt(rates * (1 - rates)).max())
        edge = spectra.noise_edge(sigma, n)

        figure, (entries, spectrum, growth) = canvas(3, 3.6, left=0.03, right=0.98, wspace=0.33)
        entries.imshow(graph, cmap=SHADES, vmin=0, vmax=1, aspect="auto")
        entries.set(title="Signal + noise", xlabel=f"{n} vertices, by group", xticks=[], yticks=[])
        _draw_spectrum(spectrum, values, edge)
        _draw_growth(growth, abs(planted) / n, sigma, n)
        listed = ", ".join(f"{value:.1f}" for value in planted)
        self.show(
            figure,
            f"<b>{(abs(values) > edge).sum()} of the eigenvalues lie beyond the noise edge</b>, "
            f"2σ√n = {edge:.1f}. Without noise the matrix has the non-zero eigenvalues {listed}. "
            "They grow like n and the edge like √n, so each leaves the bulk in the end.",
        )


def _draw_spectrum(ax: Axes, values: Float[np.ndarray, " n"], edge: float) -> None:
    ranks, is_out = np.arange(len(values), 0, -1), abs(values) > edge
    marks = {
        "beyond": ax.scatter(ranks[is_out], values[is_out], c=style.RED, marker="D", zorder=3),
        "bulk": ax.scatter(ranks[~is_out], values[~is_out], 8, style.BLUE, zorder=3),
        "± 2σ√n": ax.axhspan(-edge, edge, color=style.PALE),
    }
    ax.set(title="Eigenvalues", xlabel="rank")
    style.legend_below(ax, marks)
    style.open_frame(ax)


def _draw_growth(ax: Axes, slopes: Float[np.ndarray, " rank"], sigma: float, n: int) -> None:
    sizes = np.arange(10, MOST_VERTICES + 1, 10)
    edges = np.array([spectra.noise_edge(sigma, size) for size in sizes.tolist()])
    heights = np.outer(sizes, slopes) / edges[:, None]
    marks: dict[str, Any] = {
        "structural": ax.plot(sizes, heights, color=style.RED)[0],
        "noise": ax.axhspan(0, 1, color=style.PALE),
        "your n": ax.axvline(n, color=style.INK, linewidth=1),
    }
    ax.set(title="As n grows", xlabel="n", ylabel="|eigenvalue| ÷ noise edge", ylim=(0, None))
    style.legend_below(ax, marks)
    style.open_frame(ax)
