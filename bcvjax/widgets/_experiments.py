"""The paper's simulation cells: published rates, reproduced rates, and your own replicates."""

from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bcvjax import simulate, sweep
from bcvjax.plot import _style as style
from bcvjax.widgets._panel import Panel, canvas, control

METHODS = ("paper", "refined", "projection", "bimodularity")
_CELL = ["setting", "proportions", "r", "n"]
_COLOURS = {"published": style.GREY, "reproduced": style.BLUE, "yours": style.ORANGE}


class Experiments(Panel):
    """Pick one of the 92 cells of Tables 1 and 2, and compare how often each method finds K.

    `runs` has a line for each replicate that the button has run.
    """

    def __init__(self) -> None:
        super().__init__()
        self._cells = pd.DataFrame(simulate.paper_cells())
        self._known = {
            "published": simulate.published_rates(),
            "reproduced": sweep.reproduced_rates(),
        }
        self.runs = pd.DataFrame()
        self._presses = 0
        self._choosers = [control(ipywidgets.Dropdown, name, 225) for name in _CELL]
        self.setting, self.proportions, self.r, self.n = self._choosers
        self.method = control(ipywidgets.Dropdown, "method", 225, options=METHODS)
        self.replicates = control(ipywidgets.BoundedIntText, "replicates", 225, value=5, min=1)
        self.run = self.button("Run more", self._run)
        self.arrange(self._choosers, [self.method, self.replicates, self.run])
        self.watch(self._choosers)
        self._offer_cells()
        self.r.value = 0.1

    @property
    def cell(self) -> dict[str, Any]:
        return {name: chooser.value for name, chooser in zip(_CELL, self._choosers, strict=True)}

    def rates(self) -> pd.DataFrame:
        """The chosen cell's rates, a line for each source and method."""
        tables = dict(self._known)
        if len(self.runs):
            tables["yours"] = sweep.recovery_rates(self.runs, [*_CELL, "method"])
        found = pd.concat(tables, names=["source"]).reset_index("source")
        return found[(found[_CELL] == pd.Series(self.cell)).all(axis=1)].reset_index(drop=True)

    def _offer_cells(self) -> None:
        """Narrow each list to the values that go with the choices to its left."""
        cells = self._cells
        with self.paused():
            for name, chooser in zip(_CELL, self._choosers, strict=True):
                values, wanted = tuple(cells[name].drop_duplicates().tolist()), chooser.value
                chooser.options = values
                chooser.value = wanted if wanted in values else values[0]
                cells = cells[cells[name] == chooser.value]

    def _run(self) -> None:
        def report(done: int, total: int) -> None:
            self.progress.value = done / total

        # Seed 0 is the reproduction's. Each press takes the next, so no network counts twice.
        self._presses += 1
        spec = {"seed": self._presses, "replicates": self.replicates.value, "grid": self.cell}
        self.say("Running. A new size compiles first.")
        table = sweep.run(spec | {"methods": [self.method.value]}, progress=report).table
        self.runs = pd.concat([self.runs, table], ignore_index=True) if len(self.runs) else table
        errors = table["error"].dropna()
        self.say(
            f"{len(errors)} failed, and count as misses: {errors.iloc[0]}" if len(errors) else ""
        )
        self.draw()

    def draw(self) -> None:
        self._offer_cells()
        rates, model = self.rates(), simulate.setting(*self.cell.values())
        figure, sides = canvas(right=0.98, wspace=0.18)
        for axis, ax in enumerate(sides):
            _draw_rates(ax, rates, f"k{axis + 1}")
            ax.set_title(f"K{axis + 1} = {model.k[axis]} found")
        sides[0].set_ylabel("share of networks")
        counts = rates.groupby("source", sort=False)["replicates"].agg(["min", "max"])
        listed = ", ".join(
            f"{source} {least:.0f}" + f" to {most:.0f}" * (most > least)
            for source, least, most in counts.itertuples()
        )
        size = "{:,} × {:,}".format(*model.shape)
        self.show(
            figure,
            f"Networks of <b>{size}</b>. Replicates for each method: {listed}. Lines are 95% "
            "intervals. The refined method is not in the paper.",
        )


def _draw_rates(ax: Axes, rates: pd.DataFrame, k: str) -> None:
    marks: dict[str, Any] = {}
    for offset, (source, colour) in zip((-0.24, 0, 0.24), _COLOURS.items(), strict=True):
        part = rates[rates["source"] == source].set_index("method").reindex(METHODS)
        places, look = np.arange(len(METHODS)) + offset, style.MARKERS[len(marks)]
        (marks[source],) = ax.plot(places, part[f"{k}_rate"], look, color=colour, markersize=8)
        if f"{k}_low" in part:
            ax.vlines(places, part[f"{k}_low"], part[f"{k}_high"], color=colour)
    for place in range(1, len(METHODS)):
        ax.axvline(place - 0.5, color=style.PALE, zorder=0)
    ax.set_xticks(range(len(METHODS)), METHODS, fontsize=style.SMALL + 1)
    ax.set(xlim=(-0.5, len(METHODS) - 0.5), ylim=(-0.05, 1.05))
    style.legend_below(ax, marks, 22)
    style.open_frame(ax)
