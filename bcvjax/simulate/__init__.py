"""Draw networks from the bipartite block model, the paper's settings among them."""

from bcvjax.simulate._dense import DenseDraw, dense
from bcvjax.simulate._model import BlockModel
from bcvjax.simulate._published import published_rates
from bcvjax.simulate._settings import SETTINGS, paper_cells, setting
from bcvjax.simulate._sparse import Draw, sparse

__all__ = [
    "SETTINGS",
    "BlockModel",
    "DenseDraw",
    "Draw",
    "dense",
    "paper_cells",
    "published_rates",
    "setting",
    "sparse",
]
