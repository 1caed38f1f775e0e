"""Bolla's Figures 1 to 6, her three spectra, and her asymptotic rates by simulation.

Run: python paper/bolla.py [--replicates 3]. The output goes to paper/bolla/.
"""

import argparse
from io import BytesIO
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from bcvjax import spectra

OUT = Path(__file__).with_suffix("")
PRINTED = {
    1: [0.64791, 0.50964, -0.21923, 0.21511, -0.20884, 0.20768, 0.19999],
    2: [-0.38458, -0.33551, 0.06739, 0.06672, -0.06653, -0.06591, 0.06502],
    3: [-0.16481, 0.14511, -0.06924, 0.06853, -0.06810, 0.06736, -0.06736],
}
RECTANGULAR = np.array([[0.9, 0.1, 0.1, 0.6], [0.1, 0.9, 0.1, 0.6], [0.1, 0.1, 0.9, 0.3]]) / 2
RATES = {
    "symmetric": {"least structural value": "n", "noise norm": "√n", "k-variance": "1/n"},
    "rectangular": {
        "least structural value": "√(mn)",
        "noise norm": "√(m + n)",
        "k-variance": "(m + n)/mn",
    },
}
BLUE, RED = "#0072B2", "#D55E00"


def save(figure: Figure, name: str, colours: int = 64) -> None:
    """A palette keeps pictures of random matrices small."""
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=90)
    Image.open(buffer).convert("RGB").quantize(colours).save(OUT / name, optimize=True)


def adjacency_figure(kind: int, sizes: range) -> Figure:
    """Graphs with their vertices shuffled, and then sorted by spectral cluster."""
    figure = Figure(figsize=(11, 2.7), layout="constrained")
    for ax, n in zip(figure.subplots(1, len(sizes)), sizes, strict=True):
        graph = spectra.random_graph(spectra.PATTERNS[kind], spectra.group_sizes(n), seed=[kind, n])
        shuffle = np.random.default_rng(n).permutation(n)
        graph = graph[shuffle][:, shuffle]
        labels = spectra.spectral_clusters(graph, 3, kind="undirected").row_labels
        order = np.argsort(-labels, kind="stable")
        ax.imshow(graph[order][:, order].toarray(), cmap="gray_r", vmin=0, vmax=1)
        ax.set(title=f"n = {n}", xticks=[], yticks=[])
    figure.suptitle(f"Type {kind} generalised random graphs, sorted by spectral cluster")
    return figure


def three_spectra() -> pd.DataFrame:
    sizes, frames = spectra.group_sizes(1000), []
    for kind, pattern in spectra.PATTERNS.items():
        columns = {
            "type": kind,
            "rank": range(1, 8),
            "printed": PRINTED[kind],
            "drawn": spectra.modularity_eigenvalues(spectra.random_graph(pattern, sizes), 7),
            "limit": np.pad(spectra.blown_up_modularity(pattern, sizes), (0, 5)),
        }
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames)


def spectra_figure(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    for ax, (kind, lines) in zip(figure.subplots(1, 3), table.groupby("type"), strict=True):
        ax.axhline(0, color="0.8", linewidth=1)
        ax.plot(lines["rank"], lines["printed"], "o", color=RED, mfc="none", ms=9, label="printed")
        ax.plot(lines["rank"], lines["drawn"], ".", color=BLUE, ms=9, label="drawn")
        ax.set(
            title=f"Type {kind}, n = 1000", xlabel="rank by absolute value", xticks=lines["rank"]
        )
    figure.axes[0].set_ylabel("modularity eigenvalue")
    figure.axes[0].legend()
    return figure


def measure_rates(replicates: int) -> pd.DataFrame:
    lines = []
    for form, m, seed in product(RATES, (200, 400, 800, 1600), range(replicates)):
        rows = spectra.group_sizes(m)
        if form == "symmetric":
            n, model = m, (spectra.PATTERNS[1], rows)
            matrix, rates = spectra.random_graph(*model, seed=seed), (n, n**0.5, 1 / n)
        else:
            n = round(m**1.5 / 12)
            model = RECTANGULAR, rows, spectra.group_sizes(n, [1] * 4)
            matrix = spectra.random_table(*model, seed=seed)
            rates = (m * n) ** 0.5, (m + n) ** 0.5, (m + n) / (m * n)
        found = spectra.perturbation(matrix, *model)
        values = (
            spectra.structural_values(matrix, 3).values[-1],
            found.noise_norm,
            found.row_variance.left + found.column_variance.left * (form == "rectangular"),
        )
        lines += [(form, *each, m, n) for each in zip(RATES[form], values, rates, strict=True)]
    table = pd.DataFrame(lines, columns=["form", "quantity", "measured", "rate", "m", "n"])
    table = table.groupby(["form", "quantity", "m", "n"], sort=False, as_index=False).mean()
    slopes = {
        key: np.polyfit(np.log(group["rate"]), np.log(group["measured"]), 1)[0]
        for key, group in table.groupby(["form", "quantity"])
    }
    return table.join(pd.Series(slopes, name="slope"), on=["form", "quantity"])


def rates_figure(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 5.6), layout="constrained")
    panels = table.groupby(["form", "quantity"], sort=False)
    for ax, ((form, quantity), lines) in zip(figure.subplots(2, 3).flat, panels, strict=True):
        rate, measured = lines["rate"], lines["measured"]
        ax.loglog(rate, rate * (measured / rate).iloc[-1], color="0.6", label="slope 1")
        ax.loglog(rate, measured, "o", color=BLUE, label=f"slope {lines['slope'].iloc[0]:.2f}")
        ax.set(xlabel=RATES[form][quantity], ylabel=quantity, title=form)
        ax.minorticks_off()
        ax.set_xticks(rate, [f"{value:.4g}" if value > 100 else f"{value:.2g}" for value in rate])
        ax.set_yticks(measured, [f"{value:.3g}" for value in measured])
        ax.legend()
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=3)
    replicates = parser.parse_args().replicates
    OUT.mkdir(exist_ok=True)
    halves = range(100, 501, 100), range(600, 1001, 100)
    for number, (kind, sizes) in enumerate(product(spectra.PATTERNS, halves), 1):
        save(adjacency_figure(kind, sizes), f"figure{number}.png", colours=16)
    for name, table, draw in (
        ("spectra", three_spectra(), spectra_figure),
        ("rates", measure_rates(replicates), rates_figure),
    ):
        table.to_csv(OUT / f"{name}.csv", index=False, float_format="%.5g")
        save(draw(table), f"{name}.png")


if __name__ == "__main__":
    main()
