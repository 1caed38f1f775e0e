"""Figures of results, spectra and sweeps. Each function takes `ax=` and returns it."""

from bcvjax.errors import require

require("matplotlib", "plot")

from bcvjax.plot._flows import network, splits  # noqa: E402
from bcvjax.plot._losses import loss_curve, loss_surface  # noqa: E402
from bcvjax.plot._matrices import blocks, matrix  # noqa: E402
from bcvjax.plot._overview import overview  # noqa: E402
from bcvjax.plot._spectral import embedding, spectrum  # noqa: E402
from bcvjax.plot._tables import enrichment, recovery  # noqa: E402

__all__ = [
    "blocks",
    "embedding",
    "enrichment",
    "loss_curve",
    "loss_surface",
    "matrix",
    "network",
    "overview",
    "recovery",
    "spectrum",
    "splits",
]
