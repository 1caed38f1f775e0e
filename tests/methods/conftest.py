import numpy as np
import pytest

from bcvjax import simulate

RATES = np.array([[0.7, 0.05, 0.05, 0.6], [0.05, 0.7, 0.05, 0.6], [0.05, 0.05, 0.7, 0.05]])


@pytest.fixture(scope="session")
def planted():
    """A small network with clear (3, 4) groups. All share one compiled program."""

    def draw(seed=0, rates=RATES, shape=(90, 120), **options):
        return simulate.sparse(simulate.BlockModel(rates, shape, **options), seed)

    return draw
