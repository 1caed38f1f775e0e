import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

import bcvjax as bcv
from bcvjax.kernels.split import partition
from bcvjax.methods.paper import make_plan, no_embedding, run_fold
from bcvjax.metrics import misclustering

KEY = jax.random.key(0)


def one_fold(table, held_out, k):
    adjacency = bcv.Network(table).to_jax()
    plan, blank = make_plan([k], 8), no_embedding(adjacency, 8)
    key = np.zeros(2, np.uint32)
    return run_fold(
        key, np.int32(0), adjacency, held_out, plan, blank, np.False_, np.float32(1), restarts=3
    )


@pytest.fixture(scope="module")
def losses(planted):
    return np.asarray(bcv.fold_losses(KEY, planted().network.to_jax(), max_k=(3, 4), folds=10))


def test_fold_losses_match_numpy_and_scikit_learn(planted, losses):
    network = planted().network
    table = network.to_scipy().toarray()
    test = np.asarray(partition(KEY, network.to_jax()))[0, :90, :120]
    left, _, right = np.linalg.svd(table * ~test)
    for k1, k2 in [(1, 1), (3, 3), (3, 4)]:
        z, w = (
            np.eye(k)[KMeans(k, n_init=10, random_state=0).fit_predict(vectors[:, :k1])]
            for k, vectors in ((k1, left), (k2, right.T))
        )
        fitted = z @ (z.T @ (table * ~test) @ w / (z.T @ ~test @ w)) @ w.T
        assert losses[0, k1 - 1, k2 - 1] == pytest.approx(
            np.square(table - fitted)[test].mean(), rel=1e-4
        )


def test_select_reports_the_mean_of_fold_losses(planted, losses):
    table = bcv.select(planted().network, method="paper", max_k=(3, 4)).losses
    np.testing.assert_allclose(table.loss, losses.mean(0).ravel(), rtol=1e-5)
    gaps = losses.reshape(10, -1) - losses[:, 2, 3, None]
    np.testing.assert_allclose(table.se, gaps.std(0, ddof=1) / np.sqrt(10), rtol=1e-3, atol=1e-8)


def test_dense_unpadded_input_agrees_under_jit_and_vmap(planted, losses):
    tables = jnp.stack([planted(seed).network.to_scipy().toarray() for seed in (0, 1)])
    batched = jax.jit(jax.vmap(lambda table: bcv.fold_losses(KEY, table, (3, 4), batch=2)))(tables)
    other = bcv.fold_losses(KEY, planted(1).network.to_jax(), max_k=(3, 4), folds=10)
    errors = np.abs(batched / np.stack([losses, other]) - 1)
    # Where k-means divides pure noise, rounding can move a node that lies on the boundary.
    assert errors[:, :, 2, 3].max() < 1e-5
    assert np.quantile(errors, 0.98) < 1e-4 and errors.max() < 0.01


@pytest.mark.slow
def test_eager_agrees_with_jit():
    table = jnp.kron(jnp.eye(2), jnp.ones((6, 5)))
    with jax.disable_jit():
        eager = bcv.fold_losses(KEY, table, 2, 2, restarts=1)
    np.testing.assert_allclose(eager, bcv.fold_losses(KEY, table, 2, 2, restarts=1), atol=1e-5)


@given(st.integers(0, 999), st.integers(1, 5), st.integers(1, 5))
def test_held_out_entries_do_not_reach_the_fit(planted, seed, k1, k2):
    table, rng = planted(seed).network.to_scipy().toarray(), np.random.default_rng(seed)
    held_out = rng.random((128, 128)) < 0.1
    changed = np.where(held_out[:90, :120], 1 - table, table)
    first, second = (one_fold(values, held_out, (k1, k2)) for values in (table, changed))
    np.testing.assert_array_equal(first.rows.labels, second.rows.labels)
    np.testing.assert_array_equal(first.columns.labels, second.columns.labels)
    assert first.loss_terms[k1 - 1, k2 - 1].sum() != second.loss_terms[k1 - 1, k2 - 1].sum()


def test_the_search_takes_three_steps_past_the_best(planted):
    network = planted().network
    result = bcv.select(network, method="paper")
    assert result.k == (3, 4)
    assert len(result.losses) == 7 * 7
    assert "3 further steps" in result.stop_reason
    factor = 0.01 * (network.n_edges / (90 * 120)) ** 1.5 / np.sqrt(90)
    np.testing.assert_allclose(result.losses.penalty, result.losses.k1 * result.losses.k2 * factor)
    assert len(bcv.select(network, method="paper", patience=1).losses) == 5 * 5


def test_the_penalty_can_be_replaced(planted):
    network = planted().network
    assert bcv.select(network, method="paper", penalty_constant=100).k == (1, 1)
    table = bcv.select(
        network, method="paper", max_k=3, penalty_factor=0.5, complexity=lambda a, b: a + 2 * b
    ).losses
    np.testing.assert_allclose(table.penalty, 0.5 * (table.k1 + 2 * table.k2))


def test_independent_splits(planted):
    result = bcv.select(planted().network, method="paper", splits=4, train_share=0.8)
    assert (result.k, result.folds_run) == ((3, 4), 4)


@pytest.mark.slow
def test_hashed_and_exact_splits_agree(planted):
    network = planted(rates=0.01 + 0.05 * np.eye(3), shape=(1500, 1500)).network
    hashed, exact = (bcv.select(network, method="paper", split=name) for name in ("auto", "exact"))
    assert (hashed.split, exact.split) == ("hashed", "exact")
    assert hashed.k == exact.k == (3, 3)
    np.testing.assert_allclose(hashed.losses.loss, exact.losses.loss, rtol=1e-3)


@pytest.mark.slow
def test_the_senate(shared):
    result = bcv.select(shared / "data/senate107/edges.csv", method="paper")
    party = pd.read_csv(shared / "data/senate107/rows.csv", index_col=0).party[result.row_names]
    assert result.k[0] == 2 and result.k[1] >= 10
    assert 87 <= round(99 * (1 - misclustering(result.row_labels, party))) <= 91


def test_a_thorough_run_clusters_many_nodes_as_well_as_scikit_learn():
    model = bcv.simulate.setting("table2-3x6", "unbalanced", 0.2, 150)
    network = bcv.simulate.sparse(model).network
    points = np.linalg.svd(network.to_scipy().toarray(), full_matrices=False)[2][:3].T
    labels = bcv.fit(network, k=(3, 4), method="paper", thorough=True).column_labels
    spread = sum(np.square(x - x.mean(0)).sum() for x in (points[labels == g] for g in range(4)))
    assert spread < 1.001 * KMeans(4, n_init=10, random_state=0).fit(points).inertia_
