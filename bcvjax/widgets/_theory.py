"""Theorem 1's conditions for a model set by sliders, beside a small simulation."""

from collections import Counter
from typing import Any

import ipywidgets
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bcvjax import simulate, theory
from bcvjax.options import K
from bcvjax.plot import _style as style
from bcvjax.selection import select
from bcvjax.spectra import group_sizes
from bcvjax.widgets._panel import Panel, canvas, control, text
from bcvjax.widgets._paper import MOST_GROUPS, PATTERN, planted_model

_RATES = (
    "1: ρ²\n(λ ÷ rate should vanish)",
    "2: ρ / (w β min(n1, n2))\n(λ ÷ rate should grow)",
    "3: log n / (n1 n2 (1 − w))\n(λ ÷ rate should grow)",
)


class TheoryConditions(Panel):
    """π0, β, and λ against Theorem 1's rates, for a (3, 4) model.

    `balance` is the smallest group's size over the largest's, and `separation` the share by which
    the least rate falls short of ρ. The button runs Algorithm 1 on `replicates` more networks.
    """

    def __init__(self, replicates: int = 10) -> None:
        super().__init__()
        whole, real = ipywidgets.IntSlider, ipywidgets.FloatSlider
        self.n1 = control(whole, "n1", value=240, min=40, max=2000, step=20)
        self.n2 = control(whole, "n2", value=320, min=40, max=2000, step=20)
        self.rho = control(real, "ρ", value=0.3, min=0.02, max=1, step=0.02)
        self.train_share = control(real, "w", value=0.9, min=0.1, max=0.95, step=0.05)
        self.balance = control(real, "balance", value=1, min=0.1, max=1, step=0.05)
        self.separation = control(real, "separation", value=0.8, min=0.05, max=1, step=0.05)
        self._sliders = self.n1, self.n2, self.rho, self.train_share, self.balance, self.separation
        self._replicates = replicates
        self._choices: dict[tuple[float, ...], list[K]] = {}
        self.run = self.button("Simulate", self._simulate)
        self.arrange(self._sliders[:3], self._sliders[3:], [self.run])
        self.watch(self._sliders)
        self.draw()

    @property
    def model(self) -> simulate.BlockModel:
        shape = self.n1.value, self.n2.value
        return planted_model(shape, self.rho.value, self.separation.value, self.balance.value)

    @property
    def conditions(self) -> theory.Conditions:
        model = self.model
        sizes = map(group_sizes, model.shape, model.proportions)
        return theory.conditions(model.block_matrix, *sizes, train_share=self.train_share.value)

    @property
    def choices(self) -> list[K]:
        """The K chosen on each network simulated at these settings."""
        return self._choices.setdefault(tuple(round(s.value, 6) for s in self._sliders), [])

    def _simulate(self) -> None:
        choices = self.choices
        options: dict[str, Any] = {"splits": 10, "train_share": self.train_share.value}
        for done in range(self._replicates):
            self.say(f"Network {done + 1} of {self._replicates}. A new size compiles first.")
            network = simulate.sparse(self.model, len(choices)).network
            choices.append(select(network, method="paper", max_k=MOST_GROUPS, **options).k)
            self.progress.value = (done + 1) / self._replicates
        self.say("")
        self.draw()

    def draw(self) -> None:
        found, choices = self.conditions, self.choices
        figure, (rates, counts) = canvas(left=0.2, right=0.98, wspace=0.22, width_ratios=(3, 2))
        _draw_rates(rates, found)
        _draw_choices(counts, choices)
        constants = (
            f"<b>π0 = {found.balance:.3f}, β = {found.incoherence:.3f}, "
            f"λ = {found.penalty_factor:.2g}</b>"
        )
        self.show(figure, constants + text(found.summary()))


def _draw_rates(ax: Axes, found: theory.Conditions) -> None:
    exponents, penalty = np.log10(found.penalty_rates), np.log10(found.penalty_factor)
    ax.hlines(range(3), penalty, exponents, color=style.GREY)
    marks: dict[str, Any] = {
        "rate, with constant 1": ax.scatter(exponents, range(3), 70, style.BLUE, zorder=3)
    }
    marks["λ of equation 4.1"] = ax.axvline(penalty, color=style.RED)
    for line, exponent in enumerate(exponents):
        words = f"λ ÷ rate = {10 ** (penalty - exponent):.2g}"
        ax.text(penalty + 0.2, line - 0.15, words, fontsize=style.SMALL + 1)
    ax.set_yticks(range(3), _RATES, fontsize=style.SMALL + 1)
    ax.set(
        title="λ and Theorem 1's rates", xlabel="log10 of the value", xlim=(-7, 2), ylim=(2.6, -0.6)
    )
    style.legend_below(ax, marks)
    style.open_frame(ax)


def _draw_choices(ax: Axes, choices: list[K]) -> None:
    ax.set(xlabel="K chosen", ylabel="networks")
    style.open_frame(ax)
    if not choices:
        ax.set(title="Recovery", xticks=[], yticks=[])
        ax.text(0.5, 0.5, "Press Simulate", ha="center", color=style.GREY)
        return
    counts = dict(sorted(Counter(choices).most_common(7)))
    fills = [style.BLUE if k == PATTERN.shape else style.GREY for k in counts]
    ax.bar([f"{a},{b}" for a, b in counts], list(counts.values()), 0.6, color=fills)
    ax.set(title=f"{PATTERN.shape} found in {choices.count(PATTERN.shape)} of {len(choices)}")
    ax.set_xlim(-0.8, len(counts) - 0.2)
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
