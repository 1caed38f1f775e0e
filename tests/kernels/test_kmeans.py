import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from bcvjax.kernels.kmeans import kmeans


def blobs(seed, k, count):
    rng = np.random.default_rng(seed)
    centres = 6 * np.eye(6)[rng.integers(k, size=count)]
    return (centres + rng.normal(size=(count, 6))).astype(np.float32), rng.uniform(0.5, 2, count)


@pytest.mark.parametrize("count", [100, 2000])
@given(st.integers(0, 999), st.integers(1, 6))
def test_matches_scikit_learn(count, seed, k):
    points, weights = blobs(seed, k, count)
    found = kmeans(jax.random.key(seed), points, k, 8, weights)
    expected = KMeans(k, n_init=5, random_state=0, tol=0).fit(points, sample_weight=weights)
    assert found.inertia == pytest.approx(expected.inertia_, rel=1e-3)
    assert adjusted_rand_score(found.labels, expected.labels_) > 0.97


def test_points_of_weight_zero_change_nothing():
    points, weights = blobs(0, 4, 100)
    far = np.pad(points, [(0, 1900), (0, 0)], constant_values=1000)
    found = kmeans(jax.random.key(0), far, 5, 8, np.pad(weights, (0, 1900)))
    expected = kmeans(jax.random.key(0), points, 5, 8, weights)
    np.testing.assert_array_equal(found.labels[:100], expected.labels)


def test_more_clusters_than_distinct_points():
    points = np.float32(1000 + np.eye(6)[np.arange(100) % 2])
    found = kmeans(jax.random.key(0), points, 5, 8, np.ones(100))
    assert found.inertia == pytest.approx(0, abs=1e-6)
    assert adjusted_rand_score(found.labels, np.arange(100) % 2) == 1
