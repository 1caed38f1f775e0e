"""What both methods owe."""

import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bcvjax as bcv
from bcvjax.metrics import adjusted_rand_index, misclustering

both = pytest.mark.parametrize("method", ["paper", "refined"])


@both
def test_finds_planted_groups(planted, method):
    network, rows, columns = planted()
    result = bcv.select(network, method=method)
    assert result.k == result.plausible[0] == (3, 4)
    assert all(type(k) is int for k in result.k)
    assert (
        misclustering(result.row_labels, rows) == misclustering(result.column_labels, columns) == 0
    )
    assert (np.diff(np.bincount(result.column_labels)) <= 0).all()
    np.testing.assert_allclose(result.row_memberships.sum(1), 1, atol=1e-5)
    best = result.losses.loc[(result.losses.loss + result.losses.penalty).idxmin()]
    assert (best.k1, best.k2, best.se) == (3, 4, 0)
    assert (1, 1) not in result.plausible


@both
@settings(max_examples=5)
@given(st.permutations(range(60)), st.integers(2, 4))
def test_a_noiseless_block_matrix_is_recovered(method, order, k):
    rows, columns = np.array(order) % k, np.arange(72) % k
    result = bcv.select(rows[:, None] == columns, method=method)
    assert result.k == (k, k)
    assert adjusted_rand_index(result.row_labels, rows) == 1
    assert adjusted_rand_index(result.column_labels, columns) == 1


@both
def test_the_answer_depends_on_the_seed_and_the_named_network_alone(planted, method):
    table = planted().network.to_scipy()
    first = bcv.select(table, method=method, seed=5)
    for same in (table.toarray(), jnp.asarray(table.toarray()), 7 * table):
        pd.testing.assert_frame_equal(bcv.select(same, method=method, seed=5).losses, first.losses)
    order = np.random.default_rng(0).permutation(90)
    shuffled = bcv.select(bcv.Network(table[order], order), method=method, seed=5)
    pd.testing.assert_frame_equal(shuffled.losses, first.losses)
    np.testing.assert_array_equal(shuffled.row_labels, first.row_labels[order])
    assert not bcv.select(table, method=method, seed=6).losses.equals(first.losses)


@both
def test_k_can_be_fixed_capped_or_listed(planted, method):
    network = planted().network
    fixed = bcv.select(network, method=method, k=(3, None))
    assert fixed.k == (3, 4) and set(fixed.losses.k1) == {3}
    capped = bcv.select(network, method=method, max_k=2)
    assert capped.k == (2, 2) and "max_k" in capped.stop_reason
    listed = bcv.select(network, method=method, candidates=[(2, 2), (3, 4), (6, 1)])
    assert listed.k == (3, 4) and len(listed.losses) == 3


@both
@pytest.mark.parametrize(
    "table",
    [
        [[1]],
        [[1, 0, 1, 1, 0]],
        [[1], [0], [1]],
        np.ones((6, 6)),
        np.eye(7),
        np.pad(np.ones((3, 3)), 3),
    ],
)
def test_odd_networks_are_ordinary(method, table):
    result = bcv.select(table, method=method)
    assert np.isfinite(result.losses.loss).all()
    predicted = result.predict(*np.ix_(result.row_names, result.column_names))
    assert ((predicted >= 0) & (predicted <= 1)).all()
    full = bcv.fit(table, k=np.minimum(np.shape(table), 5), method=method)
    assert (len(set(full.row_labels)), len(set(full.column_labels))) == full.k


@both
def test_unobserved_entries_are_not_zeros(planted, method):
    network, rows, _ = planted()
    table = network.to_scipy().toarray()
    unobserved = np.random.default_rng(0).random(table.shape) < 0.35 * (np.arange(90) % 2)[:, None]
    result = bcv.select(np.where(unobserved, np.nan, table), method=method)
    # Read as zeros, the gaps in every second row would split each row group in two.
    assert result.k[0] == 3 and misclustering(result.row_labels, rows) == 0
    assert result.predict(*np.nonzero(unobserved)).mean() == pytest.approx(
        table[unobserved].mean(), abs=0.03
    )
    listed = bcv.select(table * ~unobserved, missing=np.argwhere(unobserved), method=method)
    pd.testing.assert_frame_equal(listed.losses, result.losses)


@both
def test_using_the_answer(planted, method):
    table = planted(shape=(100, 120)).network.to_scipy().toarray()
    names = [f"row {i}" for i in range(100)]
    truth = planted(shape=(100, 120)).row_labels
    result = bcv.fit(bcv.Network(table[:90], names[:90]), k=(3, 4), method=method)
    new = result.label_rows(bcv.Network(table[90:], names[90:]))
    assert list(new.index) == names[90:] and (new.confidence > 0.99).all()
    assert misclustering(np.r_[result.row_labels, new.label], truth) == 0
    again = result.label_columns(bcv.Network(table[:90][::-1, :5], names[:90][::-1]))
    np.testing.assert_array_equal(again.label, result.column_labels[:5])

    links = result.likely_links("row 3", top=5)
    assert not table[3, links.index].any()
    unseen = result.predict("row 3", np.flatnonzero(table[3] == 0))
    np.testing.assert_allclose(links.expected, np.sort(unseen)[:-6:-1])
    assert result.at((2, None)).k == (2, 4)
    with pytest.raises(bcv.InputError, match='no row named "3"'):
        result.predict([3], [0])
    with pytest.raises(bcv.InputError, match="one to one"):
        result.predict(names[:2], [0, 1, 2])


def test_repeats(planted):
    network, rows, _ = planted()
    result = bcv.select(network, method="paper", repeats=3)
    assert result.k_frequencies.values.tolist() == [[3, 4, 3, 1]]
    np.testing.assert_array_equal(result.co_assignment(), rows[:, None] == rows)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "'refined' or 'paper'"),
        ({"method": "paper"}, "binary=True"),
        ({"k": (4, None)}, "4 row groups were asked of 3 rows"),
        ({"k": (0, 2)}, "1 or more"),
        ({"k": 2.5}, "whole number"),
        ({"k": (1, 2, 3)}, "a pair"),
        ({"k": 3, "max_k": 2}, "Raise max_k"),
        ({"folds": 1}, "2 or more"),
        ({"train_share": 0.5}, "splits=10"),
        ({"candidates": [2, 3]}, "pairs"),
        ({"penalty_constant": 1}, 'belongs to method="paper"'),
        ({"maxk": 3}, "maxk"),
    ],
)
def test_bad_options_name_the_cause(options, message):
    with pytest.raises(bcv.InputError, match=message):
        bcv.select(np.arange(9).reshape(3, 3), **options)


@both
def test_a_second_network_compiles_nothing(planted, method, caplog):
    bcv.select(planted(0).network, method=method)
    with jax.log_compiles():
        bcv.select(planted(1, shape=(95, 111)).network, method=method)
    assert "Compiling" not in caplog.text


def test_importing_is_light():
    check = """
import sys, jax
before = dict(jax.config.values)
import bcvjax
assert before == {name: jax.config.values[name] for name in before}
assert not {"matplotlib", "ipywidgets", "sklearn", "dask", "distributed"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", check], check=True)
