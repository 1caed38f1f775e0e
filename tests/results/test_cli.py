import inspect
import json
import re
import sys
import tempfile
from dataclasses import fields
from pathlib import Path

import jax
import pandas as pd
import pytest

import bcvjax as bcv
from bcvjax.cli import arguments, cache, main
from bcvjax.options import Options

QUICK = ("--method", "paper", "--max-k", "3")


@pytest.fixture
def run(capsys, monkeypatch, tmp_path, planted):
    """Runs a command in a folder that holds table.csv, with the compilation cache left off."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cache, "enable", lambda: None)
    planted[0].to_csv("table.csv")

    def command(*words):
        try:
            status = main(list(words))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return command


@pytest.fixture
def no_plot_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "bcvjax.plot", raising=False)
    monkeypatch.delitem(vars(bcv), "plot", raising=False)


@pytest.fixture
def no_run(monkeypatch):
    monkeypatch.setattr(bcv, "select", lambda *_, **__: pytest.fail("the run began"))


def test_select_prints_a_summary_json_or_csv(run, planted):
    status, out, err = run("select", "table.csv", *QUICK)
    assert (status, err) == (0, "")
    assert out.startswith("K = (2, 2)")
    _, out, err = run("select", "table.csv", *QUICK, "--json", "--progress", "--k", "2,auto")
    assert json.loads(out)["k"] == [2, 2]
    assert {line["k1"] for line in json.loads(out)["losses"]} == {2}
    assert "Scoring" in err
    lines = run("select", "table.csv", *QUICK, "--csv")[1].splitlines()
    assert [int(line.split(",")[2]) for line in lines[1:]] == [*planted[1], *planted[2]]


def test_info_reads_with_the_flags_and_knows_the_data_sets(run):
    def figures(*words):
        record = json.loads(run("info", *words, "--json")[1])
        return [record[name] for name in ("rows", "columns", "edges", "weight_sum")]

    Path("flows.csv").write_text("from;to;people\na;b;2,5\nb;c;1\n")
    assert figures("flows.csv") == [2, 2, 2, 3.5]
    assert figures("flows.csv", "--same-nodes", "--binary") == [3, 3, 2, 2]
    assert figures("table.csv", "--drop", "c00", "--drop", "c01")[:2] == [40, 28]
    Path("southern-women").mkdir()
    assert figures("southern-women") == [18, 14, 89, 89]
    assert "Gardner" in run("info", "southern-women")[1]
    Path("flows.csv").rename("migration")
    assert figures("migration") == [2, 2, 2, 3.5]


def test_every_plain_option_and_data_set_is_offered(run):
    names = {field.name for field in fields(Options)} | set(inspect.signature(bcv.read).parameters)
    flags = {f"--{name.replace('_', '-')}" for name in names - {"complexity", "path"}}
    status, out, _ = run("select", "--help")
    assert status == 0
    assert flags <= set(re.findall(r"--[a-z-]+", out))
    assert "bcvjax select southern-women" in out
    offered = {name.replace("-", "_") for name in arguments.DATASETS}
    assert offered == set(bcv.datasets.__all__) - {"Dataset"}
    assert run("--version")[:2] == (0, f"bcvjax {bcv.__version__}\n")


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("", 2, "COMMAND"),
        ("select table.csv --k two", 2, "Write 3, or 3,4"),
        ("select table.csv --json --csv", 2, "not allowed"),
        ("select absent.csv", 1, "absent.csv"),
        ("select table.csv --k 50,2", 1, "50 row groups"),
        ("select table.csv --folds 1", 1, "folds is 1"),
        ("select table.csv --out table.csv/results", 1, "cannot take the results"),
        ("show table.csv", 1, "not a saved result"),
        ("sweep table.csv --out runs", 1, "TOML"),
    ],
)
def test_bad_input_gets_a_message_before_any_work(run, no_run, words, status, message):
    found = run(*words.split())
    assert found[:2] == (status, "")
    assert message in found[2]


def test_out_writes_every_file(run):
    status, out, _ = run("select", "table.csv", *QUICK, "--out", "a/b")
    assert status == 0
    result = bcv.load("a/b/result.bcv")
    assert Path("a/b/labels.csv").read_text() == result.to_csv()
    pd.testing.assert_frame_equal(pd.read_csv("a/b/losses.csv"), result.losses)
    assert json.loads(Path("a/b/result.json").read_text())["k"] == [2, 2]
    assert Path("a/b/overview.png").read_bytes().startswith(b"\x89PNG")
    assert Path("a/b/summary.txt").read_text(encoding="utf-8") == out
    assert run("show", "a/b/result.bcv")[:2] == (0, out)


def test_out_replaces_only_its_own_unchanged_files(run, no_plot_extra):
    command = "select", "table.csv", *QUICK, "--out", "."
    status, _, err = run(*command)
    assert status == 0
    assert 'pip install ".[plot]"' in err
    assert run(*command)[0] == 0
    assert "--overwrite" in run(*command, "--seed", "1")[2]
    Path("labels.csv").write_text("edited")
    assert run(*command)[:2] == (1, "")
    assert Path("labels.csv").read_text() == "edited"
    assert run(*command, "--overwrite")[0] == 0
    assert len(pd.read_csv("labels.csv")) == 70


def test_out_never_replaces_the_input(run, no_run):
    Path("table.csv").rename("labels.csv")
    assert "is an input" in run("select", "labels.csv", "--out", ".", "--overwrite")[2]


def test_a_result_outlives_a_folder_that_fails_during_the_run(run, monkeypatch, tmp_path):
    select = bcv.select

    def select_and_block(*data, **options):
        Path("results").rmdir()
        Path("results").touch()
        return select(*data, **options)

    monkeypatch.setattr(bcv, "select", select_and_block)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    status, out, err = run("select", "table.csv", *QUICK, "--out", "results")
    assert status == 1
    assert out.startswith("K = (2, 2)")
    assert bcv.load(re.search(r"bcvjax show (\S+)", err)[1]).k == (2, 2)


def test_sweep_prints_the_recovery_rates(run):
    Path("grid.toml").write_text(
        'replicates = 2\nmethods = ["paper"]\n[options]\nmax_k = 3\n'
        '[grid]\nsetting = ["table1-3x3"]\nr = [0.3]\nn = [20]\n'
    )
    status, out, err = run("sweep", "grid.toml", "--out", "runs", "--workers", "1")
    assert (status, err) == (0, "")
    assert "both_rate" in out
    assert len(pd.read_csv("runs/results.csv")) == 2


def test_the_cache_yields_to_jaxs_variables_and_to_a_bad_folder(monkeypatch, tmp_path):
    settings = {}
    monkeypatch.setattr(jax.config, "update", settings.__setitem__)
    monkeypatch.setattr(cache.platformdirs, "user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", "elsewhere")
    monkeypatch.setenv("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "3")
    cache.enable()
    monkeypatch.delenv("JAX_COMPILATION_CACHE_DIR")
    (tmp_path / "compiled").touch()
    cache.enable()
    assert settings == {}
    (tmp_path / "compiled").unlink()
    cache.enable()
    assert settings == {"jax_compilation_cache_dir": str(tmp_path / "compiled")}
