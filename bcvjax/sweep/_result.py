"""The tables of a sweep."""

import html
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from bcvjax.errors import InputError
from bcvjax.sweep._design import Design

Record = dict[str, Any]
"""What one method found on one replicate."""
Records = dict[tuple[str, int], Record]
"""Records by job and replicate."""

OUTCOMES = {
    "k1": "Int64",
    "k2": "Int64",
    "true_k1": "Int64",
    "true_k2": "Int64",
    "row_fit": "string",
    "column_fit": "string",
    "row_misclustering": "float64",
    "column_misclustering": "float64",
    "row_ari": "float64",
    "column_ari": "float64",
    "edges": "Int64",
    "seconds": "float64",
    "error": "string",
}
LOSS_COLUMNS = ["k1", "k2", "loss", "penalty", "se"]


class Sweep:
    """The finished replicates of a sweep, in the order of its grid."""

    def __init__(self, design: Design, records: Records) -> None:
        self._design, self._records = design, records

    @property
    def grid_columns(self) -> list[str]:
        return self._design.columns

    def _lines(self) -> Iterator[tuple[dict[str, Any], Record]]:
        for job in self._design.jobs():
            cell = {name: _hashable(value) for name, value in job.cell.items()}
            for replicate in range(job.replicates):
                if record := self._records.get((job.key, replicate)):
                    yield cell | {"method": job.method, "replicate": replicate}, record

    @cached_property
    def table(self) -> pd.DataFrame:
        """A line for each cell, method and replicate."""
        columns = [*self.grid_columns, "method", "replicate", *OUTCOMES]
        lines = [where | record for where, record in self._lines()]
        table = pd.DataFrame(lines, columns=columns).astype(OUTCOMES)
        for fit, k in (("row_fit", "k1"), ("column_fit", "k2")):
            sign = np.sign(table[k] - table[f"true_{k}"])
            table[fit] = sign.map({-1: "under", 0: "exact", 1: "over"}).astype("string")
        return table

    @cached_property
    def losses(self) -> pd.DataFrame:
        """A line for each candidate of each replicate, if the specification has `losses = true`."""
        if not self._design.losses:
            raise InputError("This sweep kept no losses. Run one with losses = true.")
        lines = [
            (*where.values(), *candidate)
            for where, record in self._lines()
            if "losses" in record
            for candidate in zip(*(record["losses"][name] for name in LOSS_COLUMNS), strict=True)
        ]
        columns = [*self.grid_columns, "method", "replicate", *LOSS_COLUMNS]
        return pd.DataFrame(lines, columns=columns).astype({"k1": int, "k2": int})

    def recovery(self, level: float = 0.95) -> pd.DataFrame:
        """How often each method chose the true K in each cell, with Wilson intervals.

        A failed replicate counts as a miss, since leaving it out would flatter the method.
        """
        return recovery_rates(self.table, [*self.grid_columns, "method"], level)

    def plot(self, x: str | None = None, **options: Any) -> Any:
        """Recovery against one column of the grid: see `bcvjax.plot.recovery`."""
        from bcvjax import plot  # Loads matplotlib.

        return plot.recovery(self, x=x, **options)

    def _headline(self) -> str:
        planned = sum(self._design.replicates) * len(self._design.methods)
        failed = self.table.error.dropna()
        text = f"Sweep: {len(self.table):,} of {planned:,} runs"
        return f"{text}, {len(failed):,} failed (first: {failed.iloc[0]})" if len(failed) else text

    def __repr__(self) -> str:
        return f"{self._headline()}\n{self.recovery().round(2)}"

    def _repr_html_(self) -> str:
        rates = self.recovery().round(2).to_html(index=False, max_rows=60)
        return f"<p>{html.escape(self._headline())}</p>{rates}"


def recovery_rates(table: pd.DataFrame, by: list[str], level: float = 0.95) -> pd.DataFrame:
    """Rates and Wilson intervals for each group of a table with k1, k2, true_k1 and true_k2."""
    if not 0 < level < 1:
        raise InputError(f"level is {level!r}. Use a number between 0 and 1, such as 0.95.")
    hits = {k: (table[k] == table[f"true_{k}"]).fillna(False).astype(bool) for k in ("k1", "k2")}
    hits["both"] = hits["k1"] & hits["k2"]
    outcomes = pd.DataFrame(hits).assign(replicates=1, failed=table.k1.isna())
    counts = outcomes.groupby([table[name] for name in by], sort=False, dropna=False).sum()
    rates, n, z = counts[["replicates"]].copy(), counts.replicates, ndtri((1 + level) / 2)
    for name in hits:
        rate = counts[name] / n
        centre = (counts[name] + z**2 / 2) / (n + z**2)
        half = z * np.sqrt(n * rate * (1 - rate) + z**2 / 4) / (n + z**2)
        rates[f"{name}_rate"] = rate
        # At a rate of 0 or 1, rounding can leave the end a hair on the wrong side of it.
        rates[f"{name}_low"] = (centre - half).clip(0, rate)
        rates[f"{name}_high"] = (centre + half).clip(rate, 1)
    return rates.assign(failed=counts.failed).reset_index()


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list) else value
