"""Time `read` on a long edge list beside pandas.read_csv plus factorize.

Run: python benchmarks/reading.py [--lines 5000000] [--repeats 3]
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from bcvjax.readers import read


def write_edges(path: Path, lines: int, text_names: bool, weights: bool) -> None:
    """Random pairs in random order, with 25 edges a row and 50 a column."""
    random = np.random.default_rng(0)
    edges = {}
    for side, prefix, count in (("row", "user", lines // 25), ("column", "item", lines // 50)):
        names = np.arange(1, count + 1)
        if text_names:
            names = np.array([f"{prefix}_{name}" for name in names], dtype=object)
        edges[side] = names[random.integers(count, size=lines)]
    if weights:
        edges["weight"] = random.gamma(2, size=lines).round(4)
    pd.DataFrame(edges).to_csv(path, index=False)


def with_pandas(path: Path) -> tuple[int, int]:
    edges = pd.read_csv(path)
    return len(pd.factorize(edges["row"])[1]), len(pd.factorize(edges["column"])[1])


def with_bcvjax(path: Path) -> tuple[int, int]:
    return read(path).shape


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print(f"{arguments.lines:,} lines, best of {arguments.repeats}, pandas {pd.__version__}")
    print(f"{'names':<9}{'weights':<9}{'pandas s':>9}{'bcvjax s':>10}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "edges.csv"
        for names in ("text", "integer"):
            for weights in ("no", "yes"):
                write_edges(path, arguments.lines, names == "text", weights == "yes")
                assert with_bcvjax(path) == with_pandas(path)
                runs = [
                    [timed(partial(job, path))[1] for job in (with_pandas, with_bcvjax)]
                    for _ in range(arguments.repeats)
                ]
                theirs, ours = np.min(runs, axis=0)
                print(f"{names:<9}{weights:<9}{theirs:>9.2f}{ours:>10.2f}{ours / theirs:>7.2f}")


if __name__ == "__main__":
    main()
