"""What the stored sweeps show: rates beside the published ones, and choices under another C."""

import pandas as pd
import studies
from scipy.stats import fisher_exact

import bcvjax as bcv
from bcvjax.options import Options

SIGNIFICANCE = 0.05
CONSTANTS = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3)


def stored_rates(study: str) -> pd.DataFrame:
    """The recovery of every method that has results in this study."""
    folders = [studies.RESULTS / study / method for method in studies.METHODS]
    rates = [bcv.sweep.load(folder).recovery() for folder in folders if folder.exists()]
    return pd.concat(rates, ignore_index=True) if rates else pd.DataFrame()


def beside_published(rates: pd.DataFrame) -> pd.DataFrame:
    """Cells with both rates. One `agrees` if Fisher's exact test tells neither side apart."""
    published = bcv.simulate.published_rates()
    both = rates.merge(published, on=[*studies.CELL, "method"], suffixes=("", "_published"))
    for side in ("k1", "k2"):
        columns = [f"{side}_rate", "replicates", f"{side}_rate_published", "replicates_published"]
        both[f"{side}_p"] = [_p_value(*line) for line in both[columns].to_numpy()]
    return both.assign(agrees=both[["k1_p", "k2_p"]].min(axis=1) >= SIGNIFICANCE)


def _p_value(rate: float, runs: float, other_rate: float, other_runs: float) -> float:
    samples = (rate, runs), (other_rate, other_runs)
    return fisher_exact([[round(p * n), round((1 - p) * n)] for p, n in samples]).pvalue


def penalty_rates(sweep: bcv.sweep.Sweep) -> pd.DataFrame:
    """Recovery for each C, from one run's losses: C changes the penalty and nothing else."""
    keys = [*sweep.grid_columns, "replicate"]
    choices = pd.DataFrame(
        [
            (*where, constant, *choice(losses, constant))
            for where, losses in sweep.losses.groupby(keys, sort=False)
            for constant in CONSTANTS
        ],
        columns=[*keys, "C", "k1", "k2"],
    )
    choices = choices.merge(sweep.table[[*keys, "true_k1", "true_k2"]])
    return bcv.sweep.recovery_rates(choices, [*sweep.grid_columns, "C"])


def choice(losses: pd.DataFrame, constant: float) -> tuple[int, int]:
    """Replay the paper's adaptive search on a full grid of losses made with the default C."""
    totals = losses.loss + losses.penalty * constant / Options.penalty_constant
    candidates = list(zip(totals, losses.k1 * losses.k2, losses.k1, losses.k2, strict=True))
    best, reached = (1, 1), 0
    while reached < max(best) + Options.patience:
        reached = max(best) + Options.patience
        best = min(line for line in candidates if max(line[2:]) <= reached)[2:]
    return best
