"""The sweeps behind the report. Each is stored in its own folder, a method at a time."""

from pathlib import Path
from typing import Any

from bcvjax import simulate

RESULTS = Path(__file__).parent / "results"
METHODS = ("paper", "refined", "projection", "bimodularity")
CELL = ["setting", "proportions", "r", "n"]
LARGE_EDGES = 500_000
PENALTY_MAX_K = 8
DEGREE_MAX_K = 8

_PENALTY_CELLS = [
    ("table1-3x3", "balanced", 0.05, 200),
    ("table1-3x3", "unbalanced", 0.1, 300),
    ("table1-3x4", "balanced", 0.05, 300),
    ("table2-3x6", "balanced", 0.1, 300),
]
_DEGREE_CELL = ("table1-3x4", "balanced", 0.1, 200)
_DEGREE_SIGMAS = [0.0, 0.2, 0.4, 0.7, 1.0]


def tables(method: str, replicates: int, large_replicates: int) -> dict[str, Any]:
    """The 92 cells of Tables 1 and 2."""
    grids = [
        cell | {"replicates": large_replicates if _is_large(cell) else replicates}
        for cell in simulate.paper_cells()
    ]
    return {"methods": [method], "grid": grids}


def _is_large(cell: dict[str, Any]) -> bool:
    # Some settings draw their block matrix, so the size is a mean over draws.
    edges = [simulate.setting(*cell.values(), seed).expected_edges for seed in range(50)]
    return sum(edges) / len(edges) > LARGE_EDGES


def penalty(replicates: int) -> dict[str, Any]:
    """Every loss of a full grid of candidates, from which any constant's choice follows."""
    return {
        "methods": ["paper"],
        "replicates": replicates,
        "grid": [dict(zip(CELL, cell, strict=True)) for cell in _PENALTY_CELLS],
        "options": {"max_k": PENALTY_MAX_K, "patience": PENALTY_MAX_K},
        "losses": True,
    }


def degrees(method: str, replicates: int) -> dict[str, Any]:
    """One easy cell, with ever more unequal degrees."""
    grid = dict(zip(CELL, _DEGREE_CELL, strict=True)) | {"degree_sigma": _DEGREE_SIGMAS}
    options = {"max_k": DEGREE_MAX_K} if method in ("paper", "refined") else {}
    return {"methods": [method], "replicates": replicates, "grid": grid, "options": options}
