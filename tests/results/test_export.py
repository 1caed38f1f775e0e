import csv
import datetime as dt
import io
import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import bcvjax as bcv


def test_label_table_is_by_name_in_the_inputs_order(labelled):
    result = labelled(bcv.Network([[2, 3], [0, 0], [0, 4]], [30, 10, 20]), [0, 0, 1], [0, 1])
    unsure = np.array([[0.7, 0.3], [0.5, 0.5], [0.1, 0.9]])
    result = replace(result, rows=replace(result.rows, memberships=unsure))
    assert result.label_table().to_dict("index") == {
        30: {"label": 0, "confidence": 0.7, "degree": 2, "weight": 5},
        10: {"label": 0, "confidence": 0.5, "degree": 0, "weight": 0},
        20: {"label": 1, "confidence": 0.9, "degree": 1, "weight": 4},
    }
    assert result.label_table("columns").degree.tolist() == [1, 2]
    with pytest.raises(bcv.InputError, match='Use "rows" or "columns"'):
        result.label_table("left")


def test_one_sides_names_keep_their_type_beside_the_others(named):
    lines = named([2**60 + 1, 2, 3], [0.5, 1.5]).to_csv().splitlines()
    assert lines[1].startswith(f'"row",{2**60 + 1},0,')
    assert lines[-1].startswith('"column",1.5,1,')


def test_no_name_is_a_formula_in_csv(named, tmp_path):
    formulas = ["=SUM(A1)", "+x", "-1+2", "@cmd", "\t=1", " =1", "'=SUM(A1)"]
    plain = ["-5", "a;=1+1", 'say "hi",\nthen go', "'s-Hertogenbosch", "NA", "007", "蜂"]
    named(formulas + plain).to_csv(tmp_path / "labels.csv")
    text = (tmp_path / "labels.csv").read_text(encoding="utf-8")
    names = [line["name"] for line in csv.DictReader(io.StringIO(text))]
    assert names == [f"'{name}" for name in formulas] + plain + ["tea", "cake"]
    assert '"a;=1+1"' in text


def test_json_is_strict_and_keeps_names(named):
    result = named(["=A1", 7, ("a", 1), dt.date(2020, 1, 2)])
    result = replace(result, losses=result.losses.assign(se=np.nan))
    record = json.loads(result.to_json(), parse_constant=pytest.fail)
    assert record == result.to_dict()
    assert record["k"] == [2, 2]
    assert [row["name"] for row in record["rows"]] == ["=A1", 7, ["a", 1], "2020-01-02"]
    assert [row["label"] for row in record["rows"]] == [0, 0, 0, 1]
    assert record["losses"] == [{"k1": 2, "k2": 2, "loss": 0.1, "penalty": 0, "se": None}]


def test_labels_go_onto_the_users_graph(named):
    graph = nx.Graph([("ann", "tea"), ("bo", "tea"), ("cy", "cake")])
    graph.nodes["cy"]["label"] = "mine"
    assert named(["ann", "bo", "cy"]).to_networkx(graph) is graph
    assert dict(graph.nodes(data="row_label")).items() >= {("ann", 0), ("cy", 1), ("tea", None)}
    assert graph.nodes["tea"]["column_degree"] == 2
    assert graph.nodes["cy"]["label"] == "mine"
    assert "row_confidence" in "".join(nx.generate_graphml(graph))


def test_another_graph_is_refused_and_left_alone(named):
    graph = nx.empty_graph(["ann", "bo", "cy", "tea"])
    with pytest.raises(bcv.InputError, match='no node for the columns "cake"'):
        named(["ann", "bo", "cy"]).to_networkx(graph)
    assert not any(attributes for _, attributes in graph.nodes(data=True))


def test_a_name_on_both_sides_gets_both_labels(labelled):
    result = labelled([[0, 3], [2, 0]], [0, 1], [1, 0])
    flows = result.to_networkx(nx.DiGraph([(0, 1), (1, 0)]), prefix="bcv_")
    assert flows.nodes[0].items() >= {("bcv_row_label", 0), ("bcv_column_label", 1)}
    new = result.to_networkx()
    assert new.edges[("row", 0), ("column", 1)] == {"weight": 3}
    assert new.nodes["column", 0].items() >= {("bipartite", 1), ("column_label", 1)}
