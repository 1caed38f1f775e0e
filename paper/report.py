"""Writes REPORT.md and the package's reproduced rates. Every result in them comes from storage."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import checks
import comparison
import figures
import pandas as pd
import studies

import bcvjax as bcv

HERE = Path(__file__).parent
RATES = HERE.parent / "bcvjax" / "sweep" / "reproduced.csv"
EXPLANATIONS = HERE / "explanations.md"


def write() -> str:
    """Write both files, and return the report's summary."""
    rates = comparison.stored_rates("tables")
    rates.round(4).to_csv(RATES, index=False, lineterminator="\n")
    compared = comparison.beside_published(rates)
    summary = _summary(rates, compared)
    parts = [
        "# Cross-validation in bipartite networks, reproduced",
        "Yang, Chen and Yang's results (arXiv 2603.11719v1) beside this package's. "
        "`python paper/reproduce.py` writes this page.",
        summary,
        f"The paper ran 100 replicates a cell. Here the count is {_counts(rates)}; the smaller "
        f"is for networks of over {studies.LARGE_EDGES:,} edges. All methods see the same "
        "networks. A cell agrees if Fisher's exact test, of our count against the published count "
        f"of 100, gives p ≥ {comparison.SIGNIFICANCE} for K1 and for K2. Chance alone fails a few "
        "cells, and a cell of few replicates can show only a large difference.",
        *_differences(compared),
        *_tables(rates, compared),
        *_real_networks(),
        *_penalty(),
        *_degrees(),
    ]
    (HERE / "REPORT.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    return f"{summary}\nReplicates: {_counts(rates)}."


def _markdown(heads: Iterable[object], lines: Iterable[Iterable[object]]) -> str:
    heads = list(heads)
    lines = [heads, ["---"] * len(heads), *lines]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _pair(k1: float, k2: float) -> str:
    return f"{k1:.2f}, {k2:.2f}"


def _counts(rates: pd.DataFrame) -> str:
    counts = rates.groupby(studies.CELL).replicates.max().value_counts()
    return " or ".join(f"{runs} (in {cells} cells)" for runs, cells in counts.items())


def _summary(rates: pd.DataFrame, compared: pd.DataFrame) -> str:
    lines = []
    for method, ours in rates.groupby("method", sort=False):
        both = compared[compared.method == method]
        published = _pair(both.k1_rate_published.mean(), both.k2_rate_published.mean())
        lines.append(
            [method, f"{ours.replicates.sum():,}", ours.failed.sum()]
            + [_pair(ours.k1_rate.mean(), ours.k2_rate.mean())]
            + ([published, f"{both.agrees.sum()} of {len(both)}"] if len(both) else ["", ""])
        )
    heads = ["method", "runs", "failed", "mean recovery of K1, K2", "published", "cells that agree"]
    return _markdown(heads, lines)


def _differences(compared: pd.DataFrame) -> Iterator[str]:
    yield "## Cells that differ"
    if EXPLANATIONS.exists():
        yield EXPLANATIONS.read_text(encoding="utf-8").strip()
    checked = pd.read_csv(checks.RATES) if checks.RATES.exists() else None
    for method, cells in compared[~compared.agrees].groupby("method", sort=False):
        yield f"### {method}"
        table = cells[studies.CELL].assign(
            runs=cells.replicates,
            here=list(map(_pair, cells.k1_rate, cells.k2_rate)),
            published=list(map(_pair, cells.k1_rate_published, cells.k2_rate_published)),
        )
        table["least p"] = cells[["k1_p", "k2_p"]].min(axis=1).map("{:.2g}".format)
        variants = (
            [] if checked is None else checked[checked.of == method].groupby("method", sort=False)
        )
        for name, rates in variants:
            head = f"{name} ({rates.replicates.min()} runs)"
            column = rates[studies.CELL].assign(
                **{head: list(map(_pair, rates.k1_rate, rates.k2_rate))}
            )
            table = table.merge(column, how="left")
        yield _markdown(table, table.fillna("").to_numpy())


def _tables(rates: pd.DataFrame, compared: pd.DataFrame) -> Iterator[str]:
    def key(c: tuple) -> tuple:
        return c.setting, c.proportions, c.r, c.n, c.method

    entries = {key(c): _pair(c.k1_rate, c.k2_rate) for c in rates.itertuples()}
    for c in compared.itertuples():
        ours = entries[key(c)] if c.agrees else f"**{entries[key(c)]}**"
        entries[key(c)] = f"{ours} ({_pair(c.k1_rate_published, c.k2_rate_published)})"
    runs = rates.groupby(studies.CELL).replicates.min()
    methods = ["paper", "projection", "bimodularity", "refined"]
    for number, growth in ((1, "balanced"), (2, "polynomial")):
        yield f"## Table {number}: {growth} growth"
        yield "Recovery of K1 and K2, with the published rates in brackets. Bold cells differ."
        cells = [tuple(cell.values()) for cell in bcv.simulate.paper_cells()]
        lines = [
            [*cell, runs.get(cell, 0), *(entries.get((*cell, m), "not run") for m in methods)]
            for cell in cells
            if cell[0].startswith(f"table{number}")
        ]
        yield _markdown([*studies.CELL, "runs", *methods], lines)


def _real_networks() -> Iterator[str]:
    if not figures.FINDINGS.exists():
        return
    found = json.loads(figures.FINDINGS.read_bytes())
    women, senate = found["women"], found["senate"]

    def choices(network: dict) -> str:
        return ", ".join(f"({k1}, {k2}) × {count}" for k1, k2, count in network["choices"])

    def plausible(network: dict) -> str:
        return ", ".join(str(tuple(k)) for k in network["plausible"])

    at = f"at {figures.PUBLISHED_SENATE_K}"
    yield "## Figures 1 to 4: the real networks"
    yield "The choice depends on the split, so several were run. The figures show the first."
    yield _markdown(
        ["", "here", "published"],
        [
            ["Southern Women: K over splits", choices(women), figures.PUBLISHED_WOMEN_K],
            ["Southern Women: plausible on the first split", plausible(women), ""],
            ["Southern Women: modules", f"{women['modules']}, Q = {women['modularity']}", "4"],
            ["Senate: K over splits", choices(senate), figures.PUBLISHED_SENATE_K],
            ["Senate: plausible on the first split", plausible(senate), ""],
            [
                f"Senators with their party, {at}",
                "{with_party} of {senators}".format(**senate),
                "89 of 99",
            ],
            [f"Adjusted Rand index with party, {at}", senate["ari"], 0.633],
        ],
    )
    captions = [
        "Southern Women: the penalised loss of each candidate.",
        "Southern Women: the groups at the published K, beside Barber's modules.",
        "The Senate: the penalised loss of each candidate.",
        f"The Senate {at}, by bill topic. The paper uses committees, which these data lack.",
    ]
    for number, caption in enumerate(captions, 1):
        yield f"![Figure {number}](figures/figure{number}.png)\n\nFigure {number}. {caption}"


def _both_rates(rates: pd.DataFrame, index: list[str], across: str) -> str:
    wide = rates.pivot_table("both_rate", index, across, sort=False).map("{:.2f}".format)
    return _markdown([*index, *(f"{across} = {x}" for x in wide)], wide.reset_index().to_numpy())


def _penalty() -> Iterator[str]:
    if not (studies.RESULTS / "penalty").exists():
        return
    rates = comparison.penalty_rates(bcv.sweep.load(studies.RESULTS / "penalty"))
    figures.penalty(rates)
    yield "## Recovery against the penalty constant"
    yield (
        f"The share of {rates.replicates.min()} networks in which the paper's method has both K "
        f"right. The paper uses C = 0.01. Every candidate up to {studies.PENALTY_MAX_K} groups a "
        "side was scored once, and the search replayed for each C."
    )
    yield _both_rates(rates, studies.CELL, "C")
    yield "![Recovery against C](figures/penalty.png)"


def _degrees() -> Iterator[str]:
    if (rates := comparison.stored_rates("degrees")).empty:
        return
    figures.degrees(rates)
    cell = rates.iloc[0]
    yield "## Recovery against degree heterogeneity"
    yield (
        f"The share of {rates.replicates.min()} networks with both K right, in {cell.setting}, "
        f"{cell.proportions}, r = {cell.r}, n = {cell.n}. Each node's rate is multiplied by a "
        "log-normal factor of mean 1 and log-scale `degree_sigma`. Cross-validation searches up "
        f"to {studies.DEGREE_MAX_K} groups a side."
    )
    yield _both_rates(rates, ["method"], "degree_sigma")
    yield "![Recovery against degree heterogeneity](figures/degrees.png)"
