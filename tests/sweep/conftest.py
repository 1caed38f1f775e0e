import pytest


@pytest.fixture
def spec():
    """A sweep that compiles nothing."""
    return {"methods": ["projection"], "replicates": 3, "grid": {"r": [0.3, 0.6], "n": [15]}}


@pytest.fixture
def assert_same():
    from pandas.testing import assert_frame_equal

    return lambda *sweeps: assert_frame_equal(*(s.table.drop(columns="seconds") for s in sweeps))
