"""The rates that this package found on the paper's cells. `paper/reproduce.py` writes them."""

from importlib import resources

import pandas as pd


def reproduced_rates() -> pd.DataFrame:
    """Recovery on the 92 cells of Tables 1 and 2, in the form of `Sweep.recovery()`.

    A line is keyed by setting, proportions, r, n and method, as in `simulate.published_rates()`.
    """
    with (resources.files("bcvjax.sweep") / "reproduced.csv").open("rb") as file:
        return pd.read_csv(file)
