"""The same table in this process, on Dask, over several devices, and after a kill."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest

from bcvjax import sweep

pytestmark = pytest.mark.slow
SPEC = {
    "methods": ["paper", "bimodularity"],
    "replicates": 8,
    "grid": {"r": 0.9, "n": 15},
    "options": {"max_k": 4},
}


@pytest.fixture(scope="module")
def expected():
    result = sweep.run(SPEC)
    assert result.table.error.isna().all()
    return result


@pytest.fixture
def client(tmp_path):
    import dask
    from distributed import Client, LocalCluster

    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path / "workers",
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def python(code, *arguments):
    header = f"import os, signal, sys, jax, bcvjax as bcv\nSPEC = {SPEC}\n"
    command = [sys.executable, "-c", header + textwrap.dedent(code), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_dask_survives_a_worker_killed_mid_run(client, expected, tmp_path, assert_same):
    victim = min(client.run(os.getpid).values())

    def kill(done, total):
        if done == 3:
            os.kill(victim, signal.SIGKILL)

    result = sweep.run(SPEC, tmp_path / "out", client.scheduler.address, progress=kill)
    assert_same(result, expected)
    assert len((tmp_path / "out/replicates.jsonl").read_bytes().splitlines()) == 16
    assert victim not in client.run(os.getpid, on_error="ignore").values()


def test_a_replicate_that_kills_its_workers_is_recorded(client):
    def fatal(network):
        if network.shape[0] == 12:
            os._exit(1)
        return 3, 3

    spec = {"methods": [fatal], "replicates": 1, "grid": {"r": 0.9, "n": [3, 4, 5, 6, 7]}}
    table = sweep.run(spec, client=client).table.set_index("n")
    assert table.error.dropna().str[:12].to_dict() == {4: "KilledWorker"}
    assert table.k1.sum() == 12


def test_a_killed_sweep_resumes(expected, tmp_path, assert_same):
    code = """
        def kill(done, total):
            if done == 5:
                os.kill(os.getpid(), signal.SIGKILL)
        bcv.sweep.run(SPEC, sys.argv[1], progress=kill)
    """
    assert python(code, tmp_path).returncode == -signal.SIGKILL
    assert len(sweep.load(tmp_path).table) == 5
    assert_same(sweep.run(SPEC, tmp_path), expected)
    assert len((tmp_path / "replicates.jsonl").read_bytes().splitlines()) == 16


def test_every_local_device_is_used(expected, tmp_path, assert_same):
    code = """
        import threading
        jax.config.update("jax_num_cpu_devices", 2)
        bcv.sweep.run(SPEC, sys.argv[1])
        together = threading.Barrier(2, timeout=60)
        def where(network):
            together.wait()
            return jax.numpy.zeros(1).device.id, 1
        spec = {"methods": [where], "replicates": 2, "grid": SPEC["grid"]}
        print(sorted(bcv.sweep.run(spec, workers=2).table.k1.tolist()))
    """
    finished = python(code, tmp_path)
    assert finished.stdout.strip() == "[0, 1]", finished.stderr
    assert_same(sweep.load(tmp_path), expected)
