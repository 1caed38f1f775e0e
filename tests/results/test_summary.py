from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

import bcvjax as bcv
from bcvjax.results import Stability


def words(result):
    return " ".join(repr(result).split())


def test_group_table_has_each_groups_figures(labelled):
    weights = [[5, 1, 0], [9, 0, 1], [0, 0, 2], [0, 0, 0]]
    result = labelled(bcv.Network(weights, list("abcd")), [0, 0, 1, 2], [0, 0, 1])
    table = result.group_table()
    assert table["size"].tolist() == [2, 1, 1]
    assert table.mean_degree.tolist() == [2, 1, 0]
    assert table.mean_weight.tolist() == [8, 2, 0]
    assert table.leading_members.tolist() == [["b", "a"], ["c"], ["d"]]
    assert table.partners.tolist() == [{0: 15 / 16}, {1: 1.0}, {}]
    assert result.group_table("columns").partners[1] == {1: 2 / 3, 0: 1 / 3}
    assert '2 rows, mean degree 2.0; partners: column group 0 (94%) "b", "a"' in words(result)
    assert "2 rows with one edge or none" in words(result)


@pytest.mark.parametrize("hide", [False, True])
@pytest.mark.parametrize(
    ("second", "twins"),
    [
        ([0.2, 0.05, 0.1], [1, 0]),
        ([0.05, 0.2, 0.1], [-1, -1]),
        ([0.6, 0.15, 0.3], [-1, -1]),
        ([0.2, 0.05, 0.0], [-1, -1]),
    ],
    ids=["a third", "other partners", "the same", "a small partner differs"],
)
def test_degree_alone_means_proportional_rates(labelled, second, twins, hide):
    rows, columns = np.repeat([0, 1], 150), np.repeat([0, 1, 2], [100, 100, 10])
    rates = np.array([[0.6, 0.15, 0.3], second])[np.ix_(rows, columns)]
    table = (np.random.default_rng(0).random(rates.shape) < rates).astype(float)
    if hide:
        table[150:, :70] = np.nan
    result = labelled(table, rows, columns)
    assert result.group_table().degree_twin.fillna(-1).tolist() == twins
    row_part = words(result).split("Column groups")[0]
    assert ("differs from group 0 by degree alone" in row_part) == (twins[1] == 0)


def test_it_says_how_the_input_was_read_and_why_the_search_stopped(labelled):
    network = bcv.Network([[1, np.nan], [0, 2.5]], notes=["Dropped the totals row."])
    text = words(labelled(network, [0, 1], [0, 1]))
    assert "2 rows × 2 columns, 2 edges, total weight 3.5, 1 unobserved pair" in text
    assert "Dropped the totals row." in text
    assert "stopped because nothing better was near" in text


def test_it_says_when_there_is_no_structure(labelled):
    nodes = np.ones((3, 3)), [0, 0, 0], [0, 0, 0]
    assert "No structure" in words(labelled(*nodes, [(1, 1, 0.1), (2, 2, 0.2)]))
    assert "No structure" not in words(labelled(*nodes, k=(1, 1)))
    for loss, is_weak in [(0.11, True), (0.2, False)]:
        result = labelled(np.eye(2), [0, 1], [0, 1], [(1, 1, loss), (2, 2, 0.1)])
        assert ("evidence is weak" in words(result)) == is_weak


def test_it_says_when_the_loss_is_flat_or_the_search_was_capped(labelled, planted):
    sharp = [(2, k, 0.1 + abs(k - 2)) for k in range(1, 9)]
    flat = [(2, k, 0.1 + abs(k - 2) / 1000) for k in range(2, 9)]
    assert "flat" not in words(labelled(*planted, sharp))
    assert "(2, 2) only" in words(labelled(*planted, sharp))
    assert "flat: 7 candidates, with 2 row groups and 2 to 8" in words(labelled(*planted, flat))
    capped = words(labelled(*planted, sharp, max_k=2, k=(2, None)))
    assert "column groups reached max_k = 2" in capped
    assert "row groups reached" not in capped


def test_it_counts_the_repeats(labelled, planted):
    runs = Stability(np.array([[2, 2], [2, 3], [2, 2]]), np.zeros((3, 40)), np.zeros((3, 30)))
    assert "3 runs chose (2, 2) 2×, (2, 3) 1×" in words(replace(labelled(*planted), stability=runs))


def test_it_stays_short_with_many_groups(labelled):
    labels = np.arange(120) % 60
    result = labelled(np.eye(120), labels, labels)
    assert len(repr(result).splitlines()) < 45
    assert "54 more groups, with 108 rows" in words(result)
    assert result._repr_html_().count("<tr>") < 25
    assert result.summary(None).count("mean degree") == 120
    assert repr(result.summary()) == repr(result)
    with pytest.raises(bcv.InputError, match="groups is 0"):
        result.summary(0)


def test_names_and_notes_stay_text(labelled):
    names = ["<b>bold</b>", "a & b\x1b[2J", "<script>x</script>"]
    network = bcv.Network(np.eye(3), names, notes=["Read <img src=x>\x1b[2J"])
    result = labelled(network, [0, 0, 1], [0, 0, 1])
    tags, text, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), text.append
    parser.feed(result._repr_html_())
    assert "table" in tags
    assert not {"b", "script", "img"} & set(tags)
    assert all(part in "".join(text) for part in (names[0], "a & b", names[2], "<img src=x>"))
    assert "\x1b" not in repr(result)
