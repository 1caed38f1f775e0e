"""The chart of docs/benchmarks.md."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

_PANELS = {
    "rival": ("Default method", "graph-tool"),
    "paper": ("The paper's method", "SciPy and scikit-learn"),
}


def draw_chart(results: dict[str, list[dict[str, Any]]], path: Path) -> None:
    figure = Figure(figsize=(8, 5.6), layout="constrained")
    axes = figure.subplots(
        2, sharex=True, height_ratios=[len(results[part]) + 1 for part in _PANELS]
    )
    for ax, (part, (title, rival)) in zip(axes, _PANELS.items(), strict=True):
        lines = results[part]
        names = [f"{line['network']}\n{line['edges']:,} edges" for line in lines]
        ours, theirs = ([line[key] for line in lines] for key in ("later", "rival"))
        ax.hlines(names, ours, theirs, color="0.8", zorder=1)
        ax.scatter(ours, names, color="#0072B2", label="bcvjax, compiled")
        ax.scatter(theirs, names, color="#D55E00", marker="s", label=rival)
        for row, (fast, slow) in enumerate(zip(ours, theirs, strict=True)):
            ax.text((fast * slow) ** 0.5, row, f"{slow / fast:.0f}×", ha="center", va="bottom")
        ax.set(xscale="log", ylim=(len(lines) - 0.5, -0.7))
        ax.set_title(title, loc="left")
        ax.tick_params(axis="y", labelsize=8)
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderpad=0)
    axes[-1].set_xlabel("seconds")
    figure.savefig(path, dpi=110)
