"""The theory, asked of what `select` and `fit` return."""

import numpy as np
import pytest

import bcvjax as bcv
from bcvjax import discrepancy, spectra, theory
from bcvjax.groups import Groups
from bcvjax.options import Options

ROWS, COLUMNS = [60, 50], [45, 40, 35]
TABLE = spectra.random_table([[0.8, 0.1, 0.7], [0.1, 0.8, 0.7]], ROWS, COLUMNS).toarray()


def planted_fit(table, **options):
    memberships = (np.repeat(np.eye(len(sizes)), sizes, axis=0) for sizes in (ROWS, COLUMNS))
    sides = (Groups(each.argmax(axis=1), each, each, np.inf) for each in memberships)
    return bcv.Fit(bcv.Network(table), Options(**options), *sides, np.ones((2, 3)), "poisson", 1.0)


def test_a_selection_gives_its_own_constants():
    result = bcv.select(TABLE, method="paper", folds=5, penalty_constant=0.02)
    found = theory.conditions(result)
    direct = theory.conditions(result.block_matrix, ROWS, COLUMNS)
    assert found.incoherence == pytest.approx(direct.incoherence, rel=1e-4)
    assert found.train_share == 0.8
    assert found.penalty_factor == result.penalty_factor == pytest.approx(2 * direct.penalty_factor)
    assert not found.notes
    by_labels = discrepancy.multiway(TABLE, result.row_labels, result.column_labels)
    assert discrepancy.multiway(result).lower == by_labels.lower


def test_fits_that_the_theorem_does_not_cover():
    holed = TABLE.copy()
    holed[0, 0] = np.nan
    cases = {
        "the refined method": planted_fit(TABLE),
        "weighted networks": planted_fit(TABLE * np.arange(1, 121)),
        "unobserved entries": planted_fit(holed, method="paper"),
        "a complexity": planted_fit(TABLE, method="paper", complexity=max),
    }
    for gap, fit in cases.items():
        assert f"does not cover {gap}" in theory.conditions(fit).summary()


def test_the_least_homogeneous_block_comes_first():
    table = TABLE.copy()
    table[60:80, 45:60], table[80:, 45:60] = 1, 0
    found = discrepancy.multiway(planted_fit(table))
    assert found.block == (1, 1)
    assert list(found.column_subset) == list(range(45, 60))
    assert len(found.blocks) == 6
