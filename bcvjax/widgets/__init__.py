"""Interactive panels for Jupyter. End a cell with one, such as `bcv.widgets.Explorer(network)`."""

from bcvjax.errors import require

require("ipywidgets", "widgets")
require("matplotlib", "widgets")

from bcvjax.widgets._experiments import Experiments  # noqa: E402
from bcvjax.widgets._explorer import Explorer  # noqa: E402
from bcvjax.widgets._fold import FoldSteps  # noqa: E402
from bcvjax.widgets._noise import SignalAndNoise  # noqa: E402
from bcvjax.widgets._penalty import Penalty  # noqa: E402
from bcvjax.widgets._theory import TheoryConditions  # noqa: E402

__all__ = ["Experiments", "Explorer", "FoldSteps", "Penalty", "SignalAndNoise", "TheoryConditions"]
