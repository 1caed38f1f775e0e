import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import bcvjax as bcv
from bcvjax import sweep
from bcvjax.search.parallel import launch
from bcvjax.sweep import _local
from bcvjax.sweep._batching import Batch

SMALL = {"setting": "table1-3x3", "r": 0.9, "n": 15}


def test_the_table_has_a_line_for_each_run(spec):
    methods = {"few": lambda network: (2, 3), "many": lambda network: (4, 4), "p": "projection"}
    table = sweep.run(spec | {"methods": methods}).table
    assert list(table)[:6] == ["r", "n", "method", "replicate", "k1", "k2"]
    assert len(table.drop_duplicates(["r", "method", "replicate"])) == len(table) == 18
    first = table.groupby("method").first()
    assert first.loc[["few", "many"], ["row_fit", "column_fit"]].to_numpy().tolist() == [
        ["under", "exact"],
        ["over", "over"],
    ]
    assert table.query("method == 'p' and r == 0.6").row_ari.mean() > 0.8
    assert (table.groupby(["r", "replicate"]).edges.nunique() == 1).all()


def test_a_replicate_depends_only_on_its_cell_and_number(spec):
    whole = sweep.run(spec, workers=3).table.query("r == 0.6 and replicate < 2")
    grid = {"degree_sigma": 0, "n": np.array([15]), "r": 0.2 * 3, "setting": "table1-3x3"}
    alone = sweep.run(spec | {"grid": grid, "replicates": 2}, workers=1, batch=2).table
    columns = ["edges", "k1", "k2", "row_ari", "column_misclustering"]
    pd.testing.assert_frame_equal(whole[columns].reset_index(drop=True), alone[columns])
    assert alone.edges.nunique() == 2
    assert (
        sweep.run(spec | {"seed": 1}).table.edges.tolist() != sweep.run(spec).table.edges.tolist()
    )


def test_intervals_are_wilsons(spec):
    def coin(network):
        return 3, 3 + network.n_edges % 2

    result = sweep.run(spec | {"methods": [coin], "replicates": 20})
    for line in result.recovery(0.9).itertuples():
        hits = int((result.table[result.table.r == line.r].k2 == 3).sum())
        interval = binomtest(hits, 20).proportion_ci(0.9, "wilson")
        assert (line.k2_low, line.k2_high) == pytest.approx(interval)
        assert line.k2_rate == line.both_rate == hits / 20
        assert line.k1_rate == line.k1_high == 1


def test_a_failure_is_recorded_and_counts_as_a_miss(spec, caplog):
    def fragile(network):
        if network.n_edges < 350:
            raise ValueError("<too sparse>")
        return 3, 3

    with caplog.at_level(logging.WARNING):
        result = sweep.run(spec | {"methods": [fragile]})
    assert result.table.error.dropna().tolist() == ["ValueError: <too sparse>"] * 3
    assert result.recovery()[["both_rate", "failed"]].to_numpy().tolist() == [[0, 3], [1, 0]]
    assert "3 runs failed" in caplog.text
    assert "&lt;too sparse&gt;" in result._repr_html_()


def test_a_method_cannot_change_the_next_ones_network(spec):
    def vandal(network):
        network.matrix.data[:] = 7
        return 1, 1

    methods = {"vandal": vandal, "witness": lambda network: (int(network.matrix.max()), 1)}
    assert (sweep.run(spec | {"methods": methods}).table.k1 == 1).all()


def test_an_option_reaches_only_the_methods_that_take_it():
    calls = []
    methods = {
        "tuned": lambda network, guess, seed: (guess, 1 + seed % 1000),
        "plain": lambda network: calls.append(1) or (1, 1),
    }
    table = sweep.run(
        {"methods": methods, "replicates": 2, "grid": SMALL | {"guess": [2, 5]}}
    ).table
    assert table.k1.tolist() == [2, 2, 1, 1, 5, 5, 1, 1]
    assert table.k2[0] == table.k2[4] != table.k2[1]
    assert len(calls) == 2


def test_a_users_setting_and_grids_with_their_own_replicates():
    own = {"mine": {"block_matrix": np.ones((2, 5))}}
    grids = [{"setting": "mine", "n": 3, "replicates": 1}, {"setting": "mine", "n": 4}]
    spec = {"settings": own, "grid": grids, "options": {"r": 1}, "replicates": 2}
    table = sweep.run(spec | {"methods": {"shape": lambda network: network.shape}}).table
    assert table[["k1", "k2", "true_k2"]].to_numpy().tolist() == [[6, 15, 5]] + [[8, 20, 5]] * 2


def test_the_papers_method_with_its_penalty_varied_and_its_losses_kept():
    grid = SMALL | {"penalty_constant": [0.01, 100]}
    spec = {"methods": "paper", "replicates": 2, "grid": grid, "options": {"max_k": 4}}
    result = sweep.run(spec | {"losses": True})
    assert result.recovery().both_rate.tolist() == [1, 0]
    light, heavy = (part for _, part in result.losses.groupby("penalty_constant"))
    assert len(light) == 2 * 16
    np.testing.assert_array_equal(light.loss, heavy.loss)
    np.testing.assert_allclose(1e4 * light.penalty, heavy.penalty)


@pytest.mark.slow
def test_vmapped_replicates_give_the_same_table(assert_same):
    spec = {"methods": "paper", "replicates": 2, "grid": SMALL, "options": {"max_k": 4}}
    batched = sweep.run(spec, batch=2, workers=1)
    assert batched.table.error.isna().all()
    assert_same(batched, sweep.run(spec, batch=1))


def test_a_batch_runs_like_calls_under_one_vmap_as_members_leave():
    def counted(x, shared, *, name):
        seen.append((isinstance(x, jax.core.Tracer), len(x)))
        return {"y": x * shared}

    def member(index):
        x = np.full(3 if index == 3 else 2, index, np.float32)
        with batch.member():
            for _ in range(index):
                x = launch(counted, x, np.float32(2), name="a")["y"]
        return x[0]

    seen, batch = [], Batch(5, threading.Event())
    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(member, range(5))) == [0, 2, 8, 24, 64]
    assert sorted(seen) == [(False, 2)] * 2 + [(False, 3)] * 3 + [(True, 2)]


def test_batches_shrink_to_fit_memory(spec, monkeypatch):
    sizes = []
    monkeypatch.setattr(_local, "Batch", lambda size, stop: sizes.append(size) or Batch(size, stop))
    monkeypatch.setattr(_local, "available_memory", lambda: 150_000_000)
    sweep.run(spec, workers=1, batch=50)
    assert sizes == [2, 1, 2, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"replicate": 3}, "no key 'replicate'"),
        ({"replicates": 0}, "whole number"),
        ({"replicates": 10**9}, "limit"),
        ({"grid": {}}, "needs a grid"),
        ({"grid": {"n": []}}, "no value"),
        ({"grid": {"n": 10**7}}, "limit"),
        ({"grid": {"r": "0.1"}}, "value like"),
        ({"grid": {"size": 3}}, "take 'size'"),
        ({"grid": {"setting": "table9"}}, "Unknown setting"),
        ({"grid": [{"n": 9}, {"r": 0.1}]}, "same keys"),
        ({"options": {"n": 9}}, "both grid and options"),
        ({"methods": ["louvain"]}, "Unknown method"),
        ({"methods": ["no_such_module:f"]}, "cannot be imported"),
        ({"methods": ["paper", "paper"]}, "each name once"),
        ({"methods": ["refined"], "options": {"penalty_constant": 1}}, "take 'penalty_constant'"),
        ({"methods": ["paper"], "options": {"folds": 1}}, "folds is 1"),
        ({"methods": ["paper"], "options": {"family": "poisson"}}, "binary data"),
    ],
)
def test_a_bad_specification_is_refused_before_anything_is_written(spec, tmp_path, change, message):
    with pytest.raises(bcv.InputError, match=message):
        sweep.run(spec | change, tmp_path / "out")
    assert not (tmp_path / "out").exists()
