import numpy as np
import pandas as pd
import pytest

from bcvjax import InputError, simulate


def test_sizes_follow_each_table():
    assert simulate.setting("table1-3x4", n=100).shape == (300, 400)
    assert simulate.setting("table2-3x6", n=800).shape == (800, 22627)


def test_a_random_block_matrix_keeps_to_its_ranges():
    patterns = np.array(
        [simulate.setting("table1-3x4", r=1, seed=s).block_matrix for s in range(50)]
    )
    diagonal, rest = patterns[:, np.eye(3, 4) == 1], patterns[:, np.eye(3, 4) == 0]
    assert 0.7 <= diagonal.min() < 0.72 < 0.98 < diagonal.max() <= 1
    assert 0.1 <= rest.min() < 0.11 < 0.29 < rest.max() <= 0.3


def test_the_large_setting():
    model = simulate.setting("table1-10x14", "unbalanced", r=1)
    assert model.block_matrix.sum(0).tolist() == [3.25] * 10 + [2.5, 4, 4, 4.5]
    np.testing.assert_allclose(model.row_proportions[[0, 4, 9]], [1 / 15, 1 / 10, 2 / 15])
    np.testing.assert_allclose(model.column_proportions[[0, 5, 13]], [1 / 21, 1 / 14, 2 / 21])


@pytest.mark.parametrize("bad", [{"name": "table3"}, {"proportions": "even"}, {"n": -4}, {"r": 9}])
def test_a_bad_setting_is_refused(bad):
    with pytest.raises(InputError):
        simulate.setting(**{"name": "table2-3x3"} | bad)


def test_each_of_the_92_cells_has_three_published_rates():
    cells, rates = pd.DataFrame(simulate.paper_cells()), simulate.published_rates()
    assert len(cells.drop_duplicates()) == 92
    assert len(rates) == len(cells.merge(rates)) == 3 * 92


def test_published_rates_are_the_papers(shared):
    printed, rates = pd.read_csv(shared / "papers/published-tables.csv"), simulate.published_rates()
    for method, ours in rates.groupby("method"):
        name = "bcv" if method == "paper" else method
        theirs = printed[["r", "n", f"{name}_k1", f"{name}_k2"]]
        np.testing.assert_allclose(ours[["r", "n", "k1_rate", "k2_rate"]], theirs)
