"""The simulation settings of Sections 4.1 and 4.2 of Yang, Chen and Yang."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from bcvjax.errors import InputError
from bcvjax.options import whole_number
from bcvjax.simulate._model import BlockModel


class _Setting(NamedTuple):
    unbalanced_rows: list[int]
    unbalanced_columns: list[int]
    pattern: Float[np.ndarray, "k1 k2"] | None = None


def _pattern_10x14() -> Float[np.ndarray, "10 14"]:
    pattern = 0.25 + 0.75 * np.eye(10, 14)
    pattern[:3, 11] = pattern[3:6, 12] = pattern[6:, 13] = 0.75
    return pattern


_PATTERN_3X6 = np.array([[4, 1, 1, 3, 3, 1], [1, 4, 1, 3, 1, 3], [1, 1, 4, 1, 3, 3]]) / 4
_SETTINGS = {
    "table1-3x3": _Setting([1, 2, 3], [1, 2, 3]),
    "table1-3x4": _Setting([3, 2, 1], [3, 2, 2, 1]),
    "table1-10x14": _Setting(
        [2] * 4 + [3] * 2 + [4] * 4, [2] * 5 + [3] * 4 + [4] * 5, _pattern_10x14()
    ),
    "table2-3x3": _Setting([1, 2, 3], [1, 2, 3]),
    "table2-3x6": _Setting([3, 2, 1], [3, 3, 2, 2, 1, 1], _PATTERN_3X6),
}
SETTINGS = tuple(_SETTINGS)


def setting(
    name: str,
    proportions: str = "balanced",
    r: float = 0.1,
    n: int = 200,
    seed: Any = 0,
    **options: Any,
) -> BlockModel:
    """A setting's model, with block matrix r·B0. `options` are other fields of `BlockModel`.

    In Table 1 a side with K groups has K·n nodes; in Table 2 there are n rows and n^1.5 columns.
    The 3x3 and 3x4 settings draw B0 from `seed`.
    """
    if name not in _SETTINGS:
        raise InputError(f"Unknown setting {name!r}. Use one of {', '.join(SETTINGS)}.")
    if proportions not in ("balanced", "unbalanced"):
        raise InputError(f'proportions is {proportions!r}. Use "balanced" or "unbalanced".')
    n = whole_number(n, "n", 1)
    rows, columns, pattern = _SETTINGS[name]
    k = len(rows), len(columns)
    if pattern is None:
        rng = np.random.default_rng(seed)
        pattern = rng.uniform(0.1, 0.3, k)
        np.fill_diagonal(pattern, rng.uniform(0.7, 1, min(k)))
    shape = (k[0] * n, k[1] * n) if name.startswith("table1") else (n, round(n**1.5))
    shares = (rows, columns) if proportions == "unbalanced" else (None, None)
    return BlockModel(r * pattern, shape, *shares, **options)


def paper_cells() -> list[dict[str, Any]]:
    """The 92 cells of Tables 1 and 2, in order: each one's setting, proportions, r and n."""
    sizes = {
        ("table1", "balanced"): range(100, 501, 100),
        ("table1", "unbalanced"): range(200, 601, 100),
        ("table2", "balanced"): range(100, 401, 100),
        ("table2", "unbalanced"): range(200, 801, 200),
    }
    sparsities = {"table1": (0.05, 0.1), "table2": (0.1, 0.2)}
    return [
        {"setting": name, "proportions": proportions, "r": r, "n": n}
        for name, proportions in product(SETTINGS, ("balanced", "unbalanced"))
        for r, n in product(sparsities[name[:6]], sizes[name[:6], proportions])
    ]
