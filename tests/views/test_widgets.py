import base64
import datetime
import re

import ipywidgets
import jax
import numpy as np
import pytest

import bcvjax as bcv
from bcvjax import widgets
from bcvjax.widgets import _explorer, _panel

EDGES = "".join(f"<b>{i}$x$,e{j}\n" for i in range(12) for j in range(10) if i % 2 == j % 2)


@pytest.fixture(autouse=True)
def quick_pictures(monkeypatch):
    """Most of a picture's time is pixels, which these tests do not look at."""
    real = _panel.png
    monkeypatch.setattr(_panel, "png", lambda figure: figure.set_dpi(30) or real(figure))


@pytest.fixture(scope="module")
def women():
    return bcv.datasets.southern_women()


def upload(explorer, name, content):
    """Send what the browser sends."""
    file = {"name": name, "type": "", "size": len(content)}
    if ipywidgets.__version__.startswith("7"):
        state = {
            "metadata": [file],
            "data": [memoryview(content)],
            "_counter": explorer.upload._counter + 1,
        }
        explorer.upload.set_state(state)
    else:
        moment = datetime.datetime.now(datetime.UTC)
        explorer.upload.value = [file | {"content": memoryview(content), "last_modified": moment}]


def assert_each_redraws(panel, compilations, moves):
    compilations.clear()
    for name, value in moves:
        before = bytes(panel.picture.value)
        getattr(panel, name).value = value
        assert panel.message.value == ""
        assert bytes(panel.picture.value) != before, name
    assert not compilations


def test_the_count_of_compilations_counts(compilations):
    jax.jit(lambda x: x + 1)(1)
    assert len(compilations) == 1


@pytest.mark.parametrize("method", ["paper", pytest.param("refined", marks=pytest.mark.slow)])
def test_explorer_shows_and_exports_the_fit_at_the_sliders(women, compilations, method):
    explorer = widgets.Explorer(women, method=method, max_k=4)
    explorer.run.click()
    assert explorer.result.k == bcv.select(women, method=method, max_k=4).k
    assert_each_redraws(explorer, compilations, [("k1", 7), ("k2", 1), ("k2", 5), ("k1", 3)])
    expected = explorer.result.at((3, 5))
    explorer.side.value, explorer.group.value = "columns", 1
    listed = re.findall(r"E\d+", explorer.members.value)
    assert sorted(listed) == sorted(expected.column_names[expected.column_labels == 1])
    explorer.export.click()
    assert base64.b64decode(re.search('base64,(.*?)"', explorer.link.value)[1]).decode() == (
        expected.to_csv()
    )


def test_a_slow_refit_waits_for_its_button(women, monkeypatch):
    monkeypatch.setitem(_explorer.LIVE_WORK, "paper", 0)
    explorer = widgets.Explorer(bcv.fit(women, (2, 3), method="paper"))
    explorer.k1.value = 4
    assert explorer.fit.k == (2, 3)
    assert "Fit this K" in explorer.message.value
    explorer.refit.click()
    assert (explorer.fit.k, explorer.message.value) == ((4, 3), "")


def test_an_upload_is_read_with_names_as_text_and_a_bad_one_shows_its_error():
    explorer = widgets.Explorer(method="paper", max_k=3)
    explorer.run.click()
    assert "no network yet" in explorer.message.value
    upload(explorer, "guests.csv", f"guest,event\n{EDGES}".encode())
    explorer.run.click()
    assert explorer.result.k == (2, 2)
    for shown in (explorer.members.value, explorer.about.value):
        assert "&lt;b&gt;0$x$" in shown
        assert "<b>" not in shown

    upload(explorer, "<i>.csv", b"from,to,weight\na,x,1\nb,y,-2\n")
    assert 'role="alert"' in explorer.message.value
    assert "&lt;i&gt;.csv" in explorer.message.value
    assert (explorer.network, explorer.result, bytes(explorer.picture.value)) == (None, None, b"")
    explorer.reading.value = 'weight="none"'
    assert (explorer.network.n_edges, explorer.message.value) == (2, "")


@pytest.mark.parametrize("line", ["sheet=print(1)", "two", "a=1) + f(b=2", "a=1)(b=2", "a={[]:1}"])
def test_reading_options_are_literals(tmp_path, line):
    explorer = widgets.Explorer()
    (tmp_path / "guests.csv").write_text(f"guest,event\n{EDGES}")
    explorer.path.value = str(tmp_path / "guests.csv")
    assert explorer.network.shape == (12, 10)
    explorer.reading.value = line
    assert "Cannot read the options" in explorer.message.value


def test_fold_steps_end_in_the_loss_that_select_uses(women, compilations):
    panel = widgets.FoldSteps(women)
    steps = [("step", step) for step in panel.step.options[1:]]
    assert_each_redraws(panel, compilations, [*steps, ("fold", 7), ("k2", 8), ("k1", 1)])
    with panel.paused():
        panel.k1.value, panel.k2.value, losses = 2, 3, []
        for panel.fold.value in range(1, 11):
            losses.append(np.nanmean(panel.current().errors))
    scored = bcv.select(women, method="paper", candidates=[(2, 3)]).losses
    assert np.mean(losses) == pytest.approx(scored.loss[0], rel=1e-5)


@pytest.mark.parametrize(
    ("matrix", "message"), [(np.ones((4, 501)), "4 to 500"), (np.diag([1, 2, 3, 4]), "binary")]
)
def test_fold_steps_refuse_what_they_cannot_show(matrix, message):
    with pytest.raises(bcv.InputError, match=message):
        widgets.FoldSteps(matrix)


def test_penalty_chooses_as_select_does(women, compilations):
    panel = widgets.Penalty(women, truth=(2, 3))
    assert_each_redraws(panel, compilations, [("constant", 1e-4), ("constant", 10)])
    assert "underfits" in panel.caption.value
    for panel.constant.value in (0.001, 0.1):
        options = {"max_k": 8, "patience": 8, "penalty_constant": panel.constant.value}
        assert panel.k == bcv.select(women, method="paper", **options).k


@pytest.mark.slow
def test_the_default_penalty_example_shows_all_three_outcomes():
    panel = widgets.Penalty()
    for panel.constant.value, verdict in ((1e-5, "overfits"), (0.01, "true K"), (10, "underfits")):
        assert verdict in panel.caption.value


def test_theory_sliders_set_the_conditions(compilations):
    panel = widgets.TheoryConditions()
    moves = {"n1": 600, "n2": 1000, "rho": 0.5, "train_share": 0.5, "balance": 0.2, "separation": 1}
    assert_each_redraws(panel, compilations, moves.items())
    found = panel.conditions
    assert (found.shape, found.sparsity, found.train_share) == ((600, 1000), 0.5, 0.5)
    assert found.balance == pytest.approx(0.2 / 2.4, abs=1e-3)
    assert f"β = {found.incoherence:.3f}" in panel.caption.value


@pytest.mark.slow
def test_theory_simulation_belongs_to_its_settings():
    panel = widgets.TheoryConditions(replicates=3)
    panel.rho.value = 0.8
    panel.run.click()
    assert panel.choices == [(3, 4)] * 3
    panel.separation.value = 0.05
    assert panel.choices == []
    panel.run.click()
    assert (3, 4) not in panel.choices


def test_experiments_offer_the_papers_cells_and_add_replicates(compilations):
    panel = widgets.Experiments()
    published = panel.rates().query("source == 'published'").set_index("method")
    assert published.k1_rate["paper"] == 0.79
    assert_each_redraws(panel, compilations, [("proportions", "unbalanced"), ("n", 600)])
    panel.setting.value = "table2-3x3"
    assert panel.cell in bcv.simulate.paper_cells()
    panel.n.value, panel.method.value, panel.replicates.value = 200, "projection", 1
    panel.run.click()
    panel.run.click()
    assert panel.rates().query("source == 'yours'").replicates.tolist() == [2]
    assert panel.runs.edges.nunique() == 2


def test_structural_values_leave_the_bulk_as_n_grows(compilations):
    panel = widgets.SignalAndNoise()
    assert_each_redraws(panel, compilations, [("contrast", 0.3), ("pattern", 2), ("n", 20)])
    assert "<b>1 of the" in panel.caption.value
    assert_each_redraws(panel, compilations, [("n", 600)])
    assert "<b>3 of the" in panel.caption.value
