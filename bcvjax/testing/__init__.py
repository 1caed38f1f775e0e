"""Hypothesis strategies and property checks for an estimator of your own.

An estimator is a function of a `Network`. It returns `(row_labels, column_labels)`, or an object
with those attributes, as `select` does. A check raises AssertionError with what went wrong.
"""

from bcvjax.errors import require

require("hypothesis", "testing")

from bcvjax.testing._checks import (  # noqa: E402
    check_estimator,
    check_input_unchanged,
    check_labels,
    check_no_leak,
    check_order_invariant,
    check_recovers,
    check_repeatable,
    check_scale_invariant,
)
from bcvjax.testing._strategies import block_models, networks, planted_networks  # noqa: E402

__all__ = [
    "block_models",
    "check_estimator",
    "check_input_unchanged",
    "check_labels",
    "check_no_leak",
    "check_order_invariant",
    "check_recovers",
    "check_repeatable",
    "check_scale_invariant",
    "networks",
    "planted_networks",
]
