"""Bolla's section 5: how homogeneous the blocks of a partition are, and what the spectrum says."""

from bcvjax.discrepancy._measures import (
    Interval,
    Regularity,
    cut_norm,
    epsilon_regularity,
    multiway,
    volume_regularity,
)
from bcvjax.discrepancy._minimum import Minimum, minimum
from bcvjax.discrepancy._theorems import (
    butler_bounds,
    butler_threshold,
    cut_norm_bound,
    discrepancy_floor,
    mixing_lemma,
    regularity_bound,
    singular_value_bound,
    singular_value_ceiling,
    threshold,
)

__all__ = [
    "Interval",
    "Minimum",
    "Regularity",
    "butler_bounds",
    "butler_threshold",
    "cut_norm",
    "cut_norm_bound",
    "discrepancy_floor",
    "epsilon_regularity",
    "minimum",
    "mixing_lemma",
    "multiway",
    "regularity_bound",
    "singular_value_bound",
    "singular_value_ceiling",
    "threshold",
    "volume_regularity",
]
