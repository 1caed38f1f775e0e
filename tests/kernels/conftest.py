import numpy as np
import pytest

import bcvjax as bcv


@pytest.fixture(scope="session")
def random_table():
    """A 30 x 22 table of a seed, with an empty row, a full row and NaN for unobserved."""

    def draw(seed, density=0.3, missing=0.1, weighted=False):
        rng = np.random.default_rng(seed)
        table = (rng.random((30, 22)) < density) * (rng.gamma(2, 2, (30, 22)) if weighted else 1.0)
        table[0], table[1] = 0, 1
        table[2:][rng.random((28, 22)) < missing] = np.nan
        table[2, 0] = np.nan if missing else 0
        return table

    return draw


@pytest.fixture(scope="session", params=["dense", "sparse"])
def stored(request):
    """Stores a table either way that the kernels take."""
    import jax.numpy as jnp

    return jnp.asarray if request.param == "dense" else lambda table: bcv.Network(table).to_jax()


@pytest.fixture(scope="session")
def padded():
    def pad(x, nodes):
        return np.pad(x, [(0, nodes - len(x)), (0, 0)]).astype(np.float32)

    return pad
