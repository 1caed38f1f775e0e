import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.metrics import consensus_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from bcvjax.sklearn import BipartiteCV


def test_it_follows_the_checkerboard_conventions(planted):
    table, rows, columns = planted
    model = BipartiteCV(method="paper", max_k=3).fit(table)
    assert model.n_clusters_ == (2, 2)
    assert model.row_labels_.tolist() == rows.tolist()
    truth = (
        np.eye(2, dtype=bool)[[0, 0, 1, 1]][:, rows],
        np.eye(2, dtype=bool)[[0, 1] * 2][:, columns],
    )
    assert consensus_score(model.biclusters_, truth) == 1
    assert model.get_shape(1) == (24, 12)
    np.testing.assert_array_equal(model.get_submatrix(1, table), table.iloc[:24, 18:])
    assert model.result_.label_table().label["r39"] == 1
    assert model.feature_names_in_.tolist() == table.columns.tolist()


def test_its_parameters_reach_select(planted):
    model = BipartiteCV((2, None), method="paper", max_k=3, binary=True, random_state=5)
    model = clone(model.set_params(options={"patience": 2}))
    weights = planted[0].to_numpy() * np.arange(1, 31)
    options = model.fit(sp.coo_array(weights)).result_.options
    assert (options.k, options.seed, options.patience) == ((2, None), 5, 2)
    assert model.column_labels_.tolist() == planted[2].tolist()


def test_a_negative_value_is_refused_beside_an_unobserved_one():
    with pytest.raises(ValueError, match="Negative values"):
        BipartiteCV().fit([[np.nan, -1], [1, 1]])


@pytest.mark.slow
@parametrize_with_checks([BipartiteCV(max_k=3, folds=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
