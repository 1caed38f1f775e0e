import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from matplotlib import pyplot
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

import bcvjax as bcv
from bcvjax import plot
from bcvjax.groups import Groups
from bcvjax.options import Options

AWKWARD = ["$x$", "<b>", "_a", r"$\nosuch{$", r"a\$b$"]
LOSSES = pd.DataFrame(
    {
        "k1": [1, 2, 2, 3],
        "k2": [1, 2, 3, 3],
        "loss": [0.5, 0.21, 0.18, 0.25],
        "penalty": [0.01, 0.0, 0.02, 0.03],
        "se": [0.01, 0.02, 0.0, 0.01],
    }
)


def fit_of(network, rows, columns, method="paper"):
    """A fit with these labels, made without compiling anything."""
    z, w = (np.eye(max(labels) + 1)[labels] for labels in (rows, columns))
    means = z.T @ (network.matrix @ w) / np.outer(z.sum(0), w.sum(0))
    sides = Groups(np.array(rows), z, z, 1.0), Groups(np.array(columns), w, w, 1.0)
    return bcv.Fit(network, Options(method=method), *sides, means, "bernoulli", 1.0)


@pytest.fixture
def small():
    matrix = [[1, 0, 1, 0], [0, 1, 0, 1], [1, 0, 1, 1], [0, 1, 0, np.nan], [1, 0, 0, 0]]
    return fit_of(bcv.Network(matrix, AWKWARD, "wxyz"), [0, 1, 0, 1, 0], [1, 0, 1, 0])


def drawn_text(figure):
    """The figure as SVG, in which plain text is whole and mathematics is in pieces."""
    buffer = io.StringIO()
    with pyplot.rc_context({"svg.fonttype": "none"}):
        figure.savefig(buffer, format="svg")
    return buffer.getvalue().replace("&lt;", "<").replace("&gt;", ">")


def texts(labels):
    return [label.get_text() for label in labels]


def test_loss_surface_marks_the_choice_the_plausible_and_the_unscored():
    ax = pyplot.subplots()[1]
    assert plot.loss_surface(LOSSES, ax=ax) is ax
    choice, close = (marks.get_offsets().tolist() for marks in ax.collections)
    assert (choice, close) == ([[3, 2]], [[2, 2]])
    gaps = ax.images[0].get_array()
    assert gaps.mask.tolist() == [[False, True, True], [True, False, False], [True, True, False]]
    assert gaps[0, 0] == pytest.approx(0.31)


def test_loss_curve_takes_the_best_of_the_other_side():
    line = plot.loss_curve(LOSSES, "columns").lines[0]
    np.testing.assert_allclose(line.get_xydata(), [[1, 0.31], [2, 0.01], [3, 0]], atol=1e-12)
    np.testing.assert_allclose(plot.loss_curve(LOSSES).lines[0].get_xydata()[:, 1], [0.31, 0, 0.08])


def test_one_candidate_with_no_error_is_drawn():
    for draw in (plot.loss_surface, plot.loss_curve):
        assert "choice (1, 1)" in drawn_text(draw(LOSSES[:1].assign(se=np.nan)).figure)


def test_matrix_is_sorted_by_group_and_shows_the_unobserved(small):
    ax = plot.matrix(small)
    assert texts(ax.get_xticklabels()) == list("wyxz")
    assert texts(ax.get_xticklabels(minor=True)) == ["1", "0"]
    expected = [[1, 1, 0, 1], [1, 1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 1], [0, 0, 1, -1]]
    assert ax.images[0].get_array().filled(-1).tolist() == expected
    assert texts(ax.texts) == ["unobserved"]


def test_blocks_are_labelled_with_their_groups(small):
    ax = plot.blocks(small)
    assert texts(ax.get_xticklabels()) == ["1\n(2)", "0\n(2)"]
    np.testing.assert_allclose(ax.images[0].get_array(), small.block_matrix[:, ::-1])


def test_network_draws_each_edge(small):
    (edges,) = (part for part in plot.network(small).collections if type(part) is LineCollection)
    assert len(edges.get_segments()) == small.network.n_edges


@pytest.mark.parametrize("draw", [plot.matrix, plot.network])
def test_names_stay_text(small, draw):
    svg = drawn_text(draw(small).figure)
    assert all(f">{name}</text>" in svg for name in AWKWARD)


def test_a_large_network_is_drawn_without_densifying():
    rng, n = np.random.default_rng(0), 48_000
    i = rng.integers(n, size=100_000)
    j = 2 * rng.integers(n // 2, size=i.size) + i % 2
    network = bcv.Network(sp.coo_array((np.ones(i.size), (i, j)), (n, n)))
    result = fit_of(network, np.arange(n) % 2, np.arange(n) % 2)
    tracemalloc.start()
    matrix, ribbons = plot.matrix(result), plot.network(result)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    means = matrix.images[0].get_array()
    assert means.mean() == pytest.approx(i.size / n**2)
    assert means[:80, 80:].max() == means[80:, :80].max() == 0
    assert len(ribbons.collections[0].get_paths()) == 2


def test_overview_of_a_selection_adds_the_losses(small):
    evidence = {"stop_reason": "", "split": "exact", "folds_run": 10, "penalty_factor": None}
    selection = bcv.Selection(**vars(small), losses=LOSSES, **evidence)
    assert len(small.plot().axes) == 3
    figure = Figure()
    assert plot.overview(selection, figure=figure) is figure
    assert "Why this K" in [ax.get_title() for ax in figure.axes]


@pytest.mark.parametrize("matrix", [[[1]], [[2, 0, 1]], [[1, 0], [0, 0]]])
@pytest.mark.parametrize("method", ["paper", "refined"])
def test_tiny_networks_and_empty_rows_are_drawn(matrix, method):
    result = fit_of(bcv.Network(matrix), range(len(matrix)), [0] * len(matrix[0]), method)
    figure = Figure()
    draws = plot.matrix, plot.blocks, plot.network, plot.spectrum, plot.embedding
    for draw, ax in zip(draws, figure.subplots(1, 5), strict=True):
        assert draw(result, ax=ax).has_data()
    figure.draw_without_rendering()


def test_spectrum_sets_the_structural_values_apart():
    matrix = np.kron(np.eye(2), np.full((40, 40), 0.8)) + 0.1
    matrix = np.random.default_rng(0).random(matrix.shape) < matrix
    structural, bulk = (part.get_offsets()[:, 1] for part in plot.spectrum(matrix).collections)
    values = np.linalg.svd(matrix, compute_uv=False)
    np.testing.assert_allclose(structural, values[:2])
    np.testing.assert_allclose(bulk, values[2:16])


def test_embedding_shows_the_singular_vectors_by_group(small):
    right = np.linalg.svd(small.network.matrix.toarray())[2].T
    for group, points in enumerate(plot.embedding(small, "columns").collections):
        expected = abs(right[small.column_labels == group, :2])
        np.testing.assert_allclose(np.sort(abs(points.get_offsets()), 0), np.sort(expected, 0))


def test_splits_has_a_ribbon_for_each_move(small, monkeypatch):
    labels = {1: [0] * 5, 2: small.row_labels, 3: [0, 1, 2, 1, 0]}
    monkeypatch.setattr(bcv.Fit, "at", lambda _, k: fit_of(small.network, labels[k[0]], [0] * 4))
    ax = plot.splits(small)
    ribbons = [len(part.get_paths()) for part in ax.collections if type(part) is PolyCollection]
    assert ribbons == [2, 3]
    assert texts(ax.get_xticklabels()) == ["1", "2\n(result)", "3"]


def test_enrichment_shows_the_over_represented_values(small):
    ax = plot.enrichment(small.enrichment(["$x$", "_a", "$x$", "_a", "_a"]))
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([5 / 3, 5 / 3])
    svg = drawn_text(ax.figure)
    assert ">$x$ · 0<" in svg
    assert ">_a · 1<" in svg


def test_recovery_has_a_line_for_each_method_and_side():
    runs = pd.DataFrame({"n": [200, 100] * 2, "method": ["_a", "_a", "$x$", "$x$"]})
    runs = runs.assign(k1=[3, 1, 3, 3], k2=[4, 1, 3, 3], true_k1=3, true_k2=4)
    rates = bcv.sweep.recovery_rates(runs, ["n", "method"])
    ax = plot.recovery(rates)
    assert [list(line.get_ydata()) for line in ax.lines] == [[0, 1], [0, 1], [1, 1], [0, 0]]
    assert (ax.get_xlabel(), list(ax.lines[0].get_xdata())) == ("n", [100, 200])
    svg = drawn_text(ax.figure)
    assert ">_a</text>" in svg
    assert ">$x$</text>" in svg
    assert len(plot.recovery(rates, "method", "both").lines) == 2
    with pytest.raises(bcv.InputError, match='Use one of "n", "method"'):
        plot.recovery(rates, "r")


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (plot.loss_surface, "select returns, not fit"),
        (plot.enrichment, "result.enrichment"),
        (lambda result: plot.embedding(result, "left"), '"rows" or "columns"'),
        (lambda result: plot.embedding(result, vectors=(0, 1)), "from 1 to 4"),
        (lambda result: plot.splits(result, ks=[]), "ks is empty"),
    ],
)
def test_bad_input_is_refused_before_a_figure_opens(small, draw, message):
    with pytest.raises(bcv.InputError, match=message):
        draw(small)
    assert not pyplot.get_fignums()
