import json
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from bcvjax import InputError, sweep

STORED = Path(__file__).parent / "format1"


def lines(folder):
    return (folder / "replicates.jsonl").read_bytes().splitlines(keepends=True)


def test_a_toml_file_runs_and_loads(spec, tmp_path, assert_same):
    text = (
        'replicates = 3\nmethods = ["bcvjax.baselines:projection"]\n[grid]\nr = [0.3, 0.6]\nn = 15'
    )
    (tmp_path / "spec.toml").write_text(text)
    result = sweep.run(tmp_path / "spec.toml", tmp_path / "out")
    assert_same(result, sweep.run(spec))
    pd.testing.assert_frame_equal(sweep.load(tmp_path / "out").table, result.table)
    assert pd.read_csv(tmp_path / "out/results.csv").k2.tolist() == result.table.k2.tolist()


def test_more_replicates_run_only_the_new_ones_and_fewer_lose_nothing(spec, tmp_path, assert_same):
    sweep.run(spec | {"replicates": 2}, tmp_path)
    before = lines(tmp_path)
    assert_same(sweep.run(spec, tmp_path), sweep.run(spec))
    assert len(sweep.run(spec | {"replicates": 1}, tmp_path).table) == 2
    assert lines(tmp_path)[:4] == before
    assert len(lines(tmp_path)) == len(sweep.load(tmp_path).table) == 6


@pytest.mark.parametrize("kept", [0, 1, 40, -1])
def test_a_torn_line_is_run_again(spec, tmp_path, assert_same, kept):
    whole, stored = sweep.run(spec, tmp_path), lines(tmp_path)
    (tmp_path / "replicates.jsonl").write_bytes(b"".join(stored[:2]) + stored[2][:kept])
    assert_same(sweep.run(spec, tmp_path), whole)
    assert_same(sweep.load(tmp_path), whole)


def test_an_interrupt_keeps_what_finished(spec, tmp_path, assert_same):
    def interrupt(done, total):
        if (done, total) == (2, 6):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep.run(spec, tmp_path, progress=interrupt)
    assert len(pd.read_csv(tmp_path / "results.csv")) == 2
    assert_same(sweep.run(spec, tmp_path), sweep.run(spec))
    assert len(lines(tmp_path)) == 6


def test_a_failed_run_is_tried_again(spec, tmp_path):
    answers = [(3, 3)] * 4
    spec |= {"methods": {"flaky": lambda network: answers.pop()}}
    assert sweep.run(spec, tmp_path).table.error.count() == 2
    answers += [(3, 3)] * 2
    assert sweep.run(spec, tmp_path).table.k1.tolist() == [3] * 6


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"grid": {"r": [0.3, 0.5], "n": [15]}},
        {"methods": {"projection": "bimodularity"}},
        {"options": {"missing": 0.1}},
        {"losses": True},
    ],
)
def test_a_changed_specification_is_refused(spec, tmp_path, change):
    sweep.run(spec, tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match="different sweep"):
        sweep.run(spec | change, tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def edited(k):
    return eval(f"lambda network: ({k}, 1)")


def enclosed(k):
    return lambda network: (k, 1)


def global_constant(k):
    return eval("lambda network: (K, 1)", {"K": k})


def bound(k):
    return partial(lambda network, k: (k, 1), k=k)


class Configured:
    def __init__(self, k):
        self.k = k

    def __call__(self, network):
        return self.k, 1


@pytest.mark.parametrize("make", [edited, enclosed, global_constant, bound, Configured])
def test_a_changed_function_is_refused_and_an_equal_one_resumes(spec, tmp_path, make):
    for _ in range(2):
        sweep.run(spec | {"methods": {"mine": make(2)}}, tmp_path)
    assert len(lines(tmp_path)) == 6
    with pytest.raises(InputError, match="changed: methods"):
        sweep.run(spec | {"methods": {"mine": make(3)}}, tmp_path)


def test_another_programs_results_are_not_overwritten(spec, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="overwrite"):
        sweep.run(spec, tmp_path)
    with pytest.raises(InputError, match="no readable sweep"):
        sweep.load(tmp_path)


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "sweep.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="Upgrade"):
        sweep.load(tmp_path)


def test_a_folder_of_format_1_still_loads():
    stored = sweep.load(STORED)
    expected = pd.read_csv(STORED / "results.csv").astype(stored.table.dtypes)
    assert len(expected) == 8
    pd.testing.assert_frame_equal(stored.table, expected)
    assert len(stored.losses) == 4 * 9


def test_the_networks_of_a_stored_sweep_are_drawn_again_exactly():
    spec = {"methods": "projection", "replicates": 2, "grid": {"r": [0.5, 0.9], "n": 15}}
    stored = sweep.load(STORED).table.query("method == 'projection'")
    assert sweep.run(spec).table.edges.tolist() == stored.edges.tolist()
