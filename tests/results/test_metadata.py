import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.stats import false_discovery_control, fisher_exact
from sklearn.metrics import adjusted_rand_score

import bcvjax as bcv
from bcvjax.metrics import adjusted_rand_index, misclustering

PARTY = ["left"] * 21 + ["right"] * 17 + ["green"] * 2


@pytest.fixture(scope="module")
def result(labelled, planted):
    table, rows, columns = planted
    return labelled(bcv.Network(table, table.index, table.columns), rows, columns)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3)), min_size=1, max_size=40))
def test_metrics_match_independent_computations(pairs):
    a, b = np.array(pairs).T
    counts = pd.crosstab(a, b).to_numpy()
    matched = counts[linear_sum_assignment(-counts)].sum()
    assert adjusted_rand_index(a, b) == pytest.approx(adjusted_rand_score(a, b))
    assert misclustering(a, list(map(str, b))) == pytest.approx(1 - matched / len(a))
    assert misclustering(b, a) == pytest.approx(misclustering(a, b))


@pytest.mark.parametrize(("a", "b"), [([0, 1], [0]), ([], []), ([0, None], [0, 1])])
def test_metrics_refuse_labellings_that_do_not_pair_up(a, b):
    with pytest.raises(bcv.InputError, match="labelling"):
        misclustering(a, b)


def test_enrichment_is_fishers_test_with_every_cell_counted(result):
    table = result.enrichment(PARTY).set_index(["group", "category"])
    assert table.loc[(0, "left"), ["count", "share", "overall_share"]].tolist() == [
        21,
        21 / 24,
        21 / 40,
    ]
    assert table.enrichment[1, "green"] == pytest.approx(2.5)
    tests = {}
    for cell in pd.MultiIndex.from_product([[0, 1], sorted(set(PARTY))]):
        counts = pd.crosstab(result.row_labels == cell[0], np.array(PARTY) == cell[1])
        tests[cell] = fisher_exact(counts, alternative="greater").pvalue
    p_values = pd.Series(tests)
    q_values = pd.Series(false_discovery_control(p_values), p_values.index)
    assert len(table) == 4
    np.testing.assert_allclose(table.p_value, p_values[table.index])
    np.testing.assert_allclose(table.q_value, q_values[table.index])


def test_metadata_is_matched_by_name_in_every_form(result):
    series = pd.Series([*PARTY, "other"], [*result.row_names, "stranger"], name="value")[::-1]
    listed = series.rename_axis("name").reset_index()
    forms = series, series.to_dict(), series.astype("category"), listed, np.array(PARTY)
    for form in (*forms, pl.DataFrame(listed.to_dict("list"))):
        pd.testing.assert_frame_equal(result.enrichment(form), result.enrichment(PARTY))


def test_a_node_may_hold_several_values_or_none(result):
    held = {"c00": ["law", "tax", "tax"], "c01": {"tax"}, "c02": [], "c20": "law", "c21": None}
    table = result.enrichment(held, side="columns").set_index(["group", "category"])
    assert table.share.to_dict() == {(0, "tax"): 2 / 3, (0, "law"): 1 / 3, (1, "law"): 1}
    assert table.overall_share[0, "tax"] == 2 / 4


def test_each_column_is_an_attribute_and_measurements_are_cut_in_four(result):
    frame = pd.DataFrame({"party": PARTY, "age": np.arange(40) + 0.5}, result.row_names)
    ages = result.enrichment(frame).query("attribute == 'age'")
    assert ages.groupby("category")["count"].sum().tolist() == [10] * 4


def test_agreement_counts_the_nodes_that_have_a_label(result):
    known = pd.Series(PARTY, result.row_names)[:38]
    found = result.agreement(known[::-1])
    assert (found.matched, found.nodes) == (35, 38)
    assert found.misclustering == pytest.approx(3 / 38)
    expected = adjusted_rand_score(known, result.row_labels[:38])
    assert found.adjusted_rand_index == pytest.approx(expected)
    assert found.table.to_dict("list") == {"left": [21, 0], "right": [3, 14]}
    assert result.agreement(result.column_labels, side="columns").adjusted_rand_index == 1


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (PARTY[:30], "each of the 40 rows"),
        ({"c00": "left"}, "Check side="),
        (pd.Series([1, 2], ["r00", "r00"]), "several lines"),
        (pd.DataFrame({"a": [1], "b": [2]}, ["r00"]), "Pass one"),
        ({"r00": ["a", "b"]}, "use enrichment"),
    ],
)
def test_labels_that_cannot_be_matched_are_refused(result, labels, message):
    with pytest.raises(bcv.InputError, match=message):
        result.agreement(labels)


def test_line_numbers_are_not_taken_for_integer_names(named):
    with pytest.raises(bcv.InputError, match="set_index"):
        named([1, 2, 3]).agreement(pd.Series(["a", "a", "b"]))
    assert named([1, 2, 3]).agreement({3: "b", 1: "a", 2: "a"}).matched == 3
