"""Choose the number of groups on each side of a bipartite network, and find them."""

import importlib.metadata
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bcvjax.errors import InputError
    from bcvjax.methods.paper import fold_losses
    from bcvjax.network import Network
    from bcvjax.readers import read
    from bcvjax.results import Fit, Selection
    from bcvjax.saving import load
    from bcvjax.selection import fit, select

__all__ = [
    "Fit",
    "InputError",
    "Network",
    "Selection",
    "fit",
    "fold_losses",
    "load",
    "read",
    "select",
]
__version__ = importlib.metadata.version("bcvjax")

_HOMES = {
    "InputError": "bcvjax.errors",
    "fold_losses": "bcvjax.methods.paper",
    "Network": "bcvjax.network",
    "read": "bcvjax.readers",
    "Fit": "bcvjax.results",
    "Selection": "bcvjax.results",
    "load": "bcvjax.saving",
    "fit": "bcvjax.selection",
    "select": "bcvjax.selection",
}
_SUBMODULES = (
    "baselines",
    "datasets",
    "discrepancy",
    "plot",
    "simulate",
    "spectra",
    "sweep",
    "testing",
    "theory",
    "widgets",
)


def __getattr__(name: str) -> Any:
    # Loaded on first use: importing bcvjax needs no extra, and `bcvjax --help` does not load JAX.
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    if name in _SUBMODULES:
        return importlib.import_module(f"bcvjax.{name}")
    raise AttributeError(f"module 'bcvjax' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_SUBMODULES])
