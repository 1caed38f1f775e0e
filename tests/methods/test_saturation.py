import jax.numpy as jnp
import numpy as np
import pytest
from scipy.integrate import quad

import bcvjax as bcv
from bcvjax.methods.saturation import counts_per_edge, lift, mean_of
from bcvjax.metrics import adjusted_rand_index

RATES = 0.08 + 0.45 * np.eye(3)


@pytest.fixture(scope="module")
def hubs():
    draw = bcv.simulate.sparse(bcv.simulate.BlockModel(RATES, (250, 256), degree_sigma=1.0), 0)
    return draw, bcv.select(draw.network)


@pytest.mark.parametrize("mean", [0.1, 0.8, 2.0])
def test_the_loss_is_least_at_the_true_mean(mean):
    chance, means = mean / counts_per_edge(mean), mean * jnp.array([0.9, 1, 1.1])
    assert np.argmin(means - chance * (jnp.log(means) + lift(counts_per_edge(means)))) == 1


@pytest.mark.parametrize("mean", [0.1, 0.8, 1.5, 40.0])
def test_the_lift_is_its_integral(mean):
    integral = quad(lambda m: (counts_per_edge(m) - 1) / m, 0, mean)[0]
    assert lift(counts_per_edge(jnp.float32(mean))) == pytest.approx(integral, rel=1e-5, abs=1e-6)


def test_a_probability_gives_its_mean_back():
    means = np.array([0, 0.2, 1, 5])
    np.testing.assert_allclose(mean_of(means / counts_per_edge(means)), means)
    assert np.isfinite(mean_of(np.array([1.0, 1.1]))).all()


@pytest.mark.parametrize("missing", [0, 0.4])
def test_hubs_alone_are_not_groups(planted, missing):
    network = planted(0, [[0.2]], (100, 110), degree_sigma=0.8, missing=missing).network
    assert bcv.select(network).k == (1, 1)


def test_hubs_stay_in_their_groups(hubs):
    (network, rows, _), result = hubs
    assert result.k == (3, 3)
    busiest = np.argsort(network.matrix.sum(1))[-50:]
    assert adjusted_rand_index(result.row_labels[busiest], rows[busiest]) > 0.9


def test_rates_are_those_before_saturation_and_blocks_those_after(hubs):
    (network, *_), result = hubs
    assert np.sort(result.rates, None)[-3:].mean() == pytest.approx(RATES.max(), rel=0.2)
    z, w = result.row_memberships, result.column_memberships
    densities = z.T @ network.matrix @ w / np.outer(z.sum(0), w.sum(0))
    np.testing.assert_allclose(result.block_matrix, densities, rtol=0.05)


def test_predictions_add_up_to_the_degrees_of_hubs(hubs):
    (network, *_), result = hubs
    degrees = network.matrix.sum(1)
    busiest = np.argsort(degrees)[-10:]
    predicted = result.predict(*np.ix_(busiest, range(256))).sum(1)
    np.testing.assert_allclose(predicted, degrees[busiest], rtol=0.05)


def test_known_nodes_get_their_own_labels_as_new_ones(hubs):
    (network, *_), result = hubs
    for labels, found in (
        (result.row_labels, result.label_rows(network)),
        (result.column_labels, result.label_columns(network)),
    ):
        assert (found.label == labels).mean() > 0.98


def test_a_fit_at_a_known_k_and_a_saved_result_keep_the_rates(hubs, tmp_path):
    (network, *_), result = hubs
    fitted = bcv.fit(network, k=3, degree_correction=True)
    np.testing.assert_allclose(np.sort(fitted.rates, None), np.sort(result.rates, None), rtol=0.15)
    result.save(tmp_path / "hubs.bcv")
    np.testing.assert_array_equal(bcv.load(tmp_path / "hubs.bcv").rates, result.rates)


def test_dense_blocks_of_equal_degrees_are_predicted_at_their_share(planted):
    network, rows, columns = planted(0, 0.01 + 0.94 * np.eye(8), (120, 120))
    result = bcv.fit(network, k=8)
    inside = np.nonzero(rows[:, None] == columns)
    assert result.likelihood == "poisson"
    assert result.predict(*inside).mean() == pytest.approx(network.matrix[inside].mean(), abs=0.02)


@pytest.mark.parametrize(("seed", "full_columns"), [(0, 3), (1, 3), (2, 6)])
def test_full_rows_and_columns_are_a_core(seed, full_columns):
    table = np.random.default_rng(seed).random((100, 100)) < 0.04
    table[:3] = table[:, :full_columns] = True
    result = bcv.select(table)
    assert (result.rows.sizes.tolist(), result.columns.sizes[1]) == ([97, 3], full_columns)
    assert result.k == (2, 2)
    assert result.predict(0, range(100)).mean() > 0.9


def test_new_nodes_are_labelled_well_where_whole_blocks_saturate():
    result = bcv.fit(np.tri(60), k=3, likelihood="poisson")
    assert (result.label_rows(result.network).label == result.row_labels).mean() >= 0.95
