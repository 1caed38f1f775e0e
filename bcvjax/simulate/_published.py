"""The recovery rates that Yang, Chen and Yang report."""

import tomllib
from importlib import resources

import pandas as pd

_REPLICATES = 100


def published_rates() -> pd.DataFrame:
    """Tables 1 and 2 of arXiv 2603.11719v1, a line for each cell and method.

    The columns are setting, proportions, r, n, method, replicates, k1_rate and k2_rate.
    """
    with (resources.files("bcvjax.simulate") / "published.toml").open("rb") as file:
        listed = tomllib.load(file)["series"]
    lines = [
        {name: series[name] for name in ("setting", "proportions", "r")}
        | {"n": n, "method": method, "replicates": _REPLICATES}
        | {"k1_rate": counts[place][0] / _REPLICATES, "k2_rate": counts[place][1] / _REPLICATES}
        for series in listed
        for place, n in enumerate(series["n"])
        for method, counts in series["recovered"].items()
    ]
    return pd.DataFrame(lines)
