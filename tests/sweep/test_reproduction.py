import importlib
from pathlib import Path

import pandas as pd
import pytest

import bcvjax as bcv


@pytest.fixture
def comparison(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "paper")
    return importlib.import_module("comparison")


@pytest.mark.parametrize(
    ("k1", "k2", "agrees"), [(0.7, 0.9, True), (0.8, 0.5, False), (0.5, 0.8, False)]
)
def test_a_cell_agrees_only_if_both_sides_do(comparison, k1, k2, agrees):
    cell = {"setting": "table1-3x3", "proportions": "balanced", "r": 0.05, "n": 200}
    ours = cell | {"method": "paper", "replicates": 20, "k1_rate": k1, "k2_rate": k2}
    assert comparison.beside_published(pd.DataFrame([ours])).agrees.tolist() == [agrees]


def test_rescoring_gives_the_choice_that_the_search_makes(comparison):
    network = bcv.simulate.sparse(bcv.simulate.setting("table1-3x3", r=0.5, n=15)).network
    losses = bcv.select(network, method="paper", max_k=8, patience=8).losses
    constants = [0, 0.01, 1]
    direct = [bcv.select(network, method="paper", max_k=8, penalty_constant=c).k for c in constants]
    assert [comparison.choice(losses, c) for c in constants] == direct
    assert len(set(direct)) > 1


def test_the_shipped_rates_are_those_of_the_stored_results(comparison):
    stored = comparison.stored_rates("tables")
    pd.testing.assert_frame_equal(
        bcv.sweep.reproduced_rates(), stored, atol=1e-4, check_dtype=False
    )


def test_the_papers_method_agrees_with_the_paper(comparison):
    cells = comparison.beside_published(bcv.sweep.reproduced_rates().query("method == 'paper'"))
    assert len(cells) == 92
    assert cells.agrees.sum() >= 85
