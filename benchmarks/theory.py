"""Time the discrepancy bounds on migration, and correspondence analysis of walmart beside svds.

Run: python benchmarks/theory.py [--repeats 3]
"""

import argparse
import tracemalloc
from functools import partial

import numpy as np
import scipy.sparse as sp
from networks import SHARED, real
from scipy.sparse.linalg import svds
from timing import first_and_later

import bcvjax as bcv
from bcvjax import discrepancy, spectra


def every_bound(table: bcv.Network, k: int) -> discrepancy.Interval:
    clusters = spectra.spectral_clusters(table, k, kind="directed")
    discrepancy.butler_bounds(table, kind="directed")
    discrepancy.singular_value_bound(table, clusters, kind="directed")
    discrepancy.regularity_bound(table, clusters, kind="directed")
    return discrepancy.multiway(table, clusters, kind="directed")


def migration(repeats: int) -> None:
    table = bcv.read(SHARED / "data" / "migration" / "edges.csv")
    print("migration: spectral clusters, discrepancy, Butler's bounds, Theorems 8 and 11")
    for k in (3, 10):
        found, seconds = first_and_later(partial(every_bound, table, k), repeats)
        first, warm = seconds.values()
        interval = f"[{found.lower:.3f}, {found.upper:.3f}]"
        print(f"  k = {k:2}: first {first:.2f} s, warm {warm:.2f} s, discrepancy in {interval}")


def walmart(repeats: int) -> None:
    """SciPy is handed the largest part already normalised; our time includes both steps."""
    table = real("walmart")
    aside = spectra.correspondence(table, 1).set_aside
    part = table.matrix[~np.isin(table.row_names, aside.rows)]
    part = part[:, ~np.isin(table.column_names, aside.columns)]
    rows, columns = (sp.diags_array(part.sum(axis=axis) ** -0.5) for axis in (1, 0))
    normalised = (rows @ part @ columns).tocsr()
    print(f"walmart: correspondence analysis. {aside}")
    for rank in (2, 10):
        found, ours = first_and_later(partial(spectra.correspondence, table, rank), repeats)
        (_, values, _), theirs = first_and_later(partial(svds, normalised, rank + 1), repeats)
        first, warm, rival = ours["first"], ours["later"], theirs["later"]
        difference = abs(np.sort(values)[-2::-1] - found.singular_values).max()
        print(
            f"  rank {rank:2}: first {first:.2f} s, warm {warm:.2f} s, svds {rival:.2f} s "
            f"({rival / warm:.1f} times the warm time); values differ by {difference:.0e}"
        )
    tracemalloc.start()
    spectra.correspondence(table, 10)
    peak, dense = tracemalloc.get_traced_memory()[1], 8 * np.prod(table.shape, dtype=float)
    print(f"  peak NumPy memory {peak / 1e6:.0f} MB; the dense table would be {dense / 1e9:.0f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    migration(repeats)
    walmart(repeats)
