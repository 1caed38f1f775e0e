"""The penalty constant C, from overfitting to underfitting."""

from dataclasses import replace
from typing import Any

import ipywidgets
import numpy as np
from matplotlib.axes import Axes

from bcvjax import plot, simulate
from bcvjax.options import K
from bcvjax.plot import _style as style
from bcvjax.search.driver import Score, Search
from bcvjax.search.paper import default_penalty_factor
from bcvjax.widgets._panel import Panel, canvas, control
from bcvjax.widgets._paper import FOLDS, PaperFolds, planted_model

_EXPONENTS = -5, 1
_STEP = 0.1


class Penalty(Panel):
    """Algorithm 1's choice among K up to (8, 8), as C of equation 4.1 moves.

    The losses are computed once. The default network has (3, 4) groups and slightly unequal
    degrees. Give `truth` with your own binary network if you know its K.
    """

    def __init__(self, data: Any = None, truth: K | None = None, seed: int = 0) -> None:
        super().__init__()
        if data is None:
            # With exactly equal degrees, the held-out loss alone would seldom overfit.
            model = replace(planted_model((240, 320), 0.4, 0.8), degree_sigma=0.18)
            data, truth = simulate.sparse(model, seed).network, model.k
        self._folds, self._truth = PaperFolds(data, seed), truth
        self._losses = np.array([self._folds.losses(fold) for fold in range(FOLDS)])
        self._constants = 10 ** np.arange(_EXPONENTS[0], _EXPONENTS[1] + _STEP / 2, _STEP)
        self._path = np.array([self._search(constant).best for constant in self._constants])
        low, high = _EXPONENTS
        self.constant = control(
            ipywidgets.FloatLogSlider, "C", 600, value=0.01, min=low, max=high, step=_STEP
        )
        self.arrange([self.constant])
        self.watch([self.constant])
        self.draw()

    @property
    def k(self) -> K:
        """The choice at the slider's C."""
        return self._search(self.constant.value).best

    def _factor(self, constant: float) -> float:
        network = self._folds.network
        return default_penalty_factor(network.n_edges / network.n_observed, network.shape, constant)

    def _search(self, constant: float) -> Search:
        search, factor = Search((1, 1), self._folds.top, lambda *_: None), self._factor(constant)
        by_fold = {(a + 1, b + 1): self._losses[:, a, b] for a, b in np.ndindex(self._folds.top)}
        search.record(
            {k: Score(parts.mean(), k[0] * k[1] * factor, parts) for k, parts in by_fold.items()}
        )
        return search

    def draw(self) -> None:
        constant = self.constant.value
        search = self._search(constant)
        figure, (path, surface) = canvas(wspace=0.25, right=0.88)
        self._draw_path(path)
        plot.loss_surface(search.table(), ax=surface).set_title(f"Losses at C = {constant:.3g}")
        choice = f"C = {constant:.3g} gives λ = {self._factor(constant):.2g}, and chooses "
        self.show(figure, f"{choice}<b>{search.best}</b>. {self._verdict(search.best)}")

    def _draw_path(self, ax: Axes) -> None:
        marks = {}
        for axis, (colour, width) in enumerate(((style.BLUE, 3.5), (style.ORANGE, 1.8))):
            look: dict[str, Any] = {"color": colour, "linewidth": width, "where": "mid"}
            (marks[f"K{axis + 1}"],) = ax.step(
                np.log10(self._constants), self._path[:, axis], **look
            )
        for k in self._truth or ():
            marks["true K"] = ax.axhline(k, color=style.GREY, linestyle=":", zorder=0)
        marks["your C"] = ax.axvline(np.log10(self.constant.value), color=style.INK)
        style.legend_below(ax, marks)
        exponents = range(_EXPONENTS[0], _EXPONENTS[1] + 1)
        ax.set_xticks(exponents, [f"$10^{{{exponent}}}$" for exponent in exponents])
        ax.set(title="The choice at every C", xlabel="C (the paper's is 0.01)", ylabel="groups")
        ax.set_yticks(range(1, max(self._folds.top) + 1))
        style.open_frame(ax)

    def _verdict(self, k: K) -> str:
        if not self._truth:
            return "A choice that holds over a wide range of C is the one to trust."
        under, over = np.less(k, self._truth).any(), np.greater(k, self._truth).any()
        if under:
            return "This underfits: groups that differ are merged."
        if over:
            return "This overfits: noise and small differences in degree pay for extra groups."
        return "That is the true K."
