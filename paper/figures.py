"""Figures 1 to 4, on the two real networks, and the figures of the two further studies."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import studies
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import bcvjax as bcv
from bcvjax import plot
from bcvjax.groups import Groups
from bcvjax.methods.degrees import EQUAL
from bcvjax.metrics import adjusted_rand_index, misclustering

FOLDER = Path(__file__).parent / "figures"
FINDINGS = studies.RESULTS / "real-networks.json"
WOMEN_SPLITS = 20
SENATE_SPLITS = 3
PUBLISHED_WOMEN_K = (2, 3)
PUBLISHED_SENATE_K = (2, 13)
SHOWN_GROUPS = 6


def real_networks() -> None:
    """Draw Figures 1 to 4, each from seed 0, and store the numbers that the report quotes."""
    findings = {"women": _southern_women(), "senate": _senate()}
    FINDINGS.write_text(json.dumps(findings) + "\n", encoding="utf-8")


def _southern_women() -> dict:
    women = bcv.datasets.southern_women()
    result = bcv.select(women, method="paper", repeats=WOMEN_SPLITS)
    modules = bcv.baselines.bimodularity(women)
    _losses(result, "figure1", "Southern Women")
    figure, (left, right) = _panels(2, height=5.5)
    plot.network(result.at(PUBLISHED_WOMEN_K), ax=left)
    left.set_title(f"(a) Spectral groups at the published K, {PUBLISHED_WOMEN_K}")
    rows, columns = _groups(modules.row_labels), _groups(modules.column_labels)
    plot.network(replace(result, rows=rows, columns=columns), ax=right)
    right.set_title(f"(b) Bimodularity: Q = {modules.modularity:.3f}")
    _save(figure, "figure2")
    return _choices(result) | {"modules": modules.k[0], "modularity": round(modules.modularity, 4)}


def _senate() -> dict:
    senate = bcv.datasets.senate107()
    result = bcv.select(senate, method="paper", repeats=SENATE_SPLITS)
    _losses(result, "figure3", "107th Senate")
    fit = result.at(PUBLISHED_SENATE_K)
    topics = fit.enrichment(senate.column_metadata["topic"], "columns")
    surest = topics.sort_values("p_value").group.unique()[:SHOWN_GROUPS]
    figure, (ax,) = _panels(1, width=8)
    plot.enrichment(topics, top=2, groups=surest, ax=ax)
    figure.suptitle(f"Bill topics (not committees) in {SHOWN_GROUPS} of {fit.k[1]} groups of bills")
    _save(figure, "figure4")
    party = senate.row_metadata["party"]
    return _choices(result) | {
        "senators": len(party),
        "with_party": round(len(party) * (1 - misclustering(party, fit.row_labels))),
        "ari": round(adjusted_rand_index(party, fit.row_labels), 3),
    }


def _choices(result: bcv.Selection) -> dict:
    return {
        "plausible": sorted(result.plausible),
        "choices": result.k_frequencies[["k1", "k2", "count"]].to_numpy().tolist(),
    }


def _groups(labels: np.ndarray) -> Groups:
    members = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    return Groups(labels, members, members, EQUAL)


def _losses(result: bcv.Selection, name: str, title: str) -> None:
    figure, (left, right) = _panels(2)
    plot.loss_surface(result, ax=left).set_title(f"(a) {title}: penalised loss")
    plot.loss_curve(result.losses[result.losses.k1 == result.k[0]], "columns", ax=right)
    right.set(title=f"(b) Given K1 = {result.k[0]}", xlabel="K2")
    _save(figure, name)


def penalty(rates: pd.DataFrame) -> None:
    cells = [f"{c.setting}, {c.proportions}, r = {c.r}, n = {c.n}" for c in rates.itertuples()]
    figure, (ax,) = _panels(1, width=9, height=4)
    plot.recovery(rates.drop(columns=studies.CELL).assign(cell=cells), "C", "both", ax=ax)
    _save(figure, "penalty")


def degrees(rates: pd.DataFrame) -> None:
    figure, (ax,) = _panels(1, width=8, height=4)
    plot.recovery(rates, "degree_sigma", ax=ax)
    _save(figure, "degrees")


def _panels(count: int, width: float = 5.5, height: float = 4.8) -> tuple[Figure, list[Axes]]:
    figure = Figure((width * count, height), layout="constrained")
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def _save(figure: Figure, name: str) -> None:
    FOLDER.mkdir(exist_ok=True)
    figure.savefig(FOLDER / f"{name}.png", dpi=100)
