import datetime as dt
import json
import zipfile
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import pytest

import bcvjax as bcv

SAVED = Path(__file__).with_name("saved")


@pytest.fixture
def reloaded(tmp_path):
    def through_a_file(result):
        result.save(tmp_path / "result.bcv")
        return bcv.load(tmp_path / "result.bcv")

    return through_a_file


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "paper", "complexity": lambda a, b: a + b},
        pytest.param({}, marks=pytest.mark.slow),
    ],
    ids=["paper", "refined"],
)
def test_everything_works_the_same_after_loading(planted, reloaded, options):
    table = planted[0]
    before = bcv.select(table.mask(np.eye(40, 30, dtype=bool)), max_k=3, repeats=2, **options)
    after = reloaded(before)
    assert type(after) is bcv.Selection
    assert after.k == (2, 2)
    assert after.network.n_missing == 30
    assert replace(after.options, complexity=None) == replace(before.options, complexity=None)
    for use in (
        repr,
        lambda result: result.to_dict(),
        lambda result: result.predict(*np.ix_(table.index, table.columns)).tolist(),
        lambda result: result.likely_links("r00").to_dict(),
        lambda result: result.label_rows(table[:3]).to_dict(),
        lambda result: result.co_assignment("columns").to_dict(),
        lambda result: result.at((1, 2)).to_dict(),
        lambda result: reloaded(result).to_dict(),
    ):
        assert use(after) == use(before)
    assert type(reloaded(after.at((1, 2)))) is bcv.Fit


def test_a_complexity_function_is_kept_as_its_values(labelled, planted, reloaded):
    result = reloaded(labelled(*planted, method="paper", complexity=lambda a, b: a + 10 * b))
    assert result.options.complexity(2, 2) == 22
    with pytest.raises(bcv.InputError, match="Pass the function again"):
        result.options.complexity(9, 9)


@pytest.mark.parametrize(
    "names",
    [
        [2**62, 1, -3],
        [0.5, 1.0, float("inf")],
        ["007", "NA", "蜂\0\ud800"],
        ["1", 1, (1, ("a", 2.5)), frozenset({1}), b"x", 2**70, Decimal("1.10"), UUID(int=5)],
        [dt.date(2020, 1, 2), dt.datetime(2021, 1, 2, 3), dt.time(4, 5), dt.timedelta(1, 2, 3)],
        pd.date_range("2020-01-01", periods=3, freq="ns", tz="Europe/Oslo"),
        pd.period_range("2020Q1", periods=3, freq="Q"),
        pd.timedelta_range("1 day", periods=3),
        pd.interval_range(0, 3),
    ],
    ids=range(9),
)
def test_names_keep_their_types(named, reloaded, names):
    before = named(pd.Index(names, dtype=object) if isinstance(names[0], str) else names)
    after = reloaded(before)
    assert after.row_names.dtype == before.row_names.dtype
    assert list(map(type, after.row_names)) == list(map(type, before.row_names))
    assert after.row_names.tolist() == before.row_names.tolist()
    assert after.predict(names[-1], "cake") == 1


def test_a_data_set_keeps_its_metadata_and_credit(labelled, reloaded):
    people = pd.DataFrame({"party": ["a", None], "age": [1.5, np.nan]}, ["ann", "bo"])
    credit = {"description": "A table.", "credit": "Its authors.", "licence": "CC0"}
    data = bcv.datasets.Dataset([[1, np.nan], [0, 2]], people, people[[]], **credit)
    after = reloaded(labelled(data, [0, 1], [0, 1])).network
    pd.testing.assert_frame_equal(after.row_metadata, data.row_metadata)
    assert (after.licence, after.notes, after.n_missing) == ("CC0", data.notes, 1)


def test_a_failed_save_leaves_the_earlier_file(named, tmp_path, monkeypatch):
    path = tmp_path / "result.bcv"
    named(["a", "b", "c"]).save(path)
    path.chmod(0o600)
    with pytest.raises(bcv.InputError, match="only pickle could store"):
        named([object(), "b", "c"]).save(path)

    def full_disk(*_, **__):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(np.lib.format, "write_array", full_disk)
        with pytest.raises(OSError, match="No space"):
            named(["x", "y", "z"]).save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert bcv.load(path).row_names.tolist() == ["a", "b", "c"]
    named(["x", "y", "z"]).save(path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_path_that_cannot_be_a_file_is_refused(named, tmp_path):
    with pytest.raises(bcv.InputError, match="is a folder"):
        named(["a", "b", "c"]).save(tmp_path)
    with pytest.raises(bcv.InputError, match="does not exist"):
        named(["a", "b", "c"]).save(tmp_path / "absent" / "result.bcv")
    with pytest.raises(bcv.InputError, match="no file"):
        bcv.load(tmp_path / "absent.bcv")


@pytest.mark.parametrize("fault", ["cut", "text", "absent", "mismatched", "pickled"])
def test_a_damaged_file_is_refused(named, tmp_path, fault):
    path = tmp_path / "result.bcv"
    named(["a", "b", "c"]).save(path)
    np.save(tmp_path / "objects.npy", np.array([0, 0, 1], object))
    stand_in = {"pickled": lambda _: (tmp_path / "objects.npy").read_bytes()}
    stand_in["mismatched"] = lambda members: members["columns/labels.npy"]
    if fault in stand_in:
        rewritten(path, lambda parts: parts.update({"rows/labels.npy": stand_in[fault](parts)}))
    elif fault == "absent":
        rewritten(path, lambda parts: parts.pop("block_matrix.npy"))
    else:
        path.write_bytes(path.read_bytes()[:-200] if fault == "cut" else b"row,column\na,b\n")
    with pytest.raises(bcv.InputError, match="not a saved result, or it is damaged"):
        bcv.load(path)


def test_a_later_format_asks_for_an_upgrade(named, tmp_path):
    named(["a", "b", "c"]).save(tmp_path / "result.bcv")
    later = json.dumps({"format": "bcvjax result", "version": 99})
    rewritten(tmp_path / "result.bcv", lambda members: members.update({"header.json": later}))
    with pytest.raises(bcv.InputError, match="version 99 .* Upgrade"):
        bcv.load(tmp_path / "result.bcv")


def test_a_file_of_version_1_still_opens():
    """Never regenerate these files: a new version of the format adds a pair of its own."""
    result = bcv.load(SAVED / "version-1.bcv")
    expected = json.loads((SAVED / "version-1.json").read_text())
    record = result.to_dict()
    assert {name: record[name] for name in expected["record"]} == expected["record"]
    assert result.row_names.tolist()[:3] == ["=A1", 7, ("plot", 2)]
    assert result.options.max_k == (3, 3)
    assert result.stability.row_labels.tolist() == expected["repeated_row_labels"]
    predicted = result.predict(["=A1", 7], [100, 111])
    np.testing.assert_allclose(predicted, expected["predicted"], rtol=1e-6)
