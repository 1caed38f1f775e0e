import os
import re
import subprocess
import sys

import jax
import numpy as np
import pytest

import bcvjax as bcv
from bcvjax.methods.blockmodel import Model, State, held_out_loss, refine
from bcvjax.methods.moves import resize, split_block
from bcvjax.methods.problem import dispersion, prepare
from bcvjax.methods.saturation import impute, saturated_loss
from bcvjax.methods.starts import spectral_embedding, spectral_side
from bcvjax.search import parallel
from bcvjax.search.weights import untamed


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_every_program_lowers_without_host_callbacks(planted, platform):
    def lower(program, *arguments):
        text = jax.export.export(jax.jit(program), platforms=[platform])(*arguments).mlir_module()
        assert not re.search(r"custom_call @\w*callback", text)
        products = [line for line in text.splitlines() if "stablehlo.dot_general" in line]
        assert products and all("HIGHEST" in line for line in products)
        return jax.eval_shape(program, *arguments)

    key, adjacency = jax.random.key(0), planted(missing=0.1).network.to_jax()
    one, count = np.float32(1), np.int32(2)
    lower(lambda key, adjacency: bcv.fold_losses(key, adjacency, 3, batch=8), key, adjacency)
    model = Model(np.False_, np.True_)
    problem, test, _ = lower(
        prepare, adjacency, np.eye(128, dtype=bool), untamed((128, 128)), model
    )
    embedding = lower(lambda key, problem: spectral_embedding(key, problem, 8), key, problem)
    side = lower(spectral_side, key, problem, embedding[0], count, count, one)
    state = State(side, side)
    rates = lower(refine, problem, state, count, one).rates
    lower(resize, problem, state, count)
    lower(split_block, problem, state)
    lower(held_out_loss, test, state, rates)
    lower(impute, problem, state, rates)
    lower(saturated_loss, test, state, rates)
    lower(dispersion, problem, state, rates)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["paper", "refined"])
@pytest.mark.parametrize("setting", [{"JAX_NUM_CPU_DEVICES": "3"}, {"JAX_ENABLE_X64": "1"}])
def test_several_devices_or_float64_give_the_same_answer(planted, method, setting, tmp_path):
    network = planted().network
    np.save(tmp_path / "table.npy", network.to_scipy().toarray())
    script = f"""
import jax, numpy as np, bcvjax as bcv
from bcvjax.search import folds
used, fold = set(), folds.Folds.fold
def spy(self, index):
    used.update(fold(self, index)[0].by_row.weight.devices())
    return fold(self, index)
folds.Folds.fold = spy
bcv.select(np.load("table.npy"), method="{method}").save("result.bcv")
assert used == set(jax.local_devices())
"""
    command = [sys.executable, "-W", "error", "-c", script]
    subprocess.run(command, cwd=tmp_path, env=os.environ | setting, check=True)
    found, expected = bcv.load(tmp_path / "result.bcv"), bcv.select(network, method=method)
    np.testing.assert_array_equal(found.column_labels, expected.column_labels)
    np.testing.assert_allclose(found.losses.loss.min(), expected.losses.loss.min(), rtol=1e-3)


def test_a_device_may_be_chosen_by_its_platform(planted):
    network = planted().network
    with jax.default_device("cpu"):
        assert parallel.devices() == jax.local_devices(backend="cpu")[:1]
        assert bcv.fit(network, k=1, method="paper").k == (1, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits memory mappings.")
@pytest.mark.parametrize(("limit", "clearings"), [(10, 1), (10**6, 0)])
def test_programs_are_dropped_before_they_use_up_the_mappings(monkeypatch, limit, clearings):
    cleared = []
    monkeypatch.setattr(parallel, "MOST_MAPPINGS", limit)
    monkeypatch.setattr(jax, "clear_caches", lambda: cleared.append(True))
    parallel._check_mappings.cache_clear()
    with parallel.Workers():
        assert len(cleared) == clearings
    parallel._check_mappings.cache_clear()
    bcv.sweep.run(
        {"methods": [lambda _: (1, 1)], "replicates": 1, "grid": {"n": 20}}, progress=False
    )
    assert len(cleared) == 2 * clearings
