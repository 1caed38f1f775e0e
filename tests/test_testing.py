from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings

import bcvjax as bcv
from bcvjax import testing

NETWORK = bcv.Network([[2, 0, 1], [0, 1, 0], [2, 0, 1], [0, 3, np.nan]])


def twins(network):
    """Nodes are together when their entries are the same."""
    dense = network.matrix.toarray()
    return tuple(
        np.unique(side, axis=0, return_inverse=True)[1].ravel() for side in (dense, dense.T)
    )


def one_group(network):
    return tuple(np.zeros(nodes, int) for nodes in network.shape)


def by_position(network):
    return tuple(np.arange(nodes) // 2 for nodes in network.shape)


def by_threshold(network):
    return (network.matrix.sum(1) > 2).astype(int), one_group(network)[1]


def vandal(network):
    network.matrix.data[:] = 1
    return one_group(network)


def drifting():
    calls = count()
    return lambda network: (by_position if next(calls) else one_group)(network)


def test_a_sound_estimator_passes():
    testing.check_estimator(twins, examples=10)
    testing.check_scale_invariant(twins, NETWORK)


@pytest.mark.parametrize(
    ("check", "estimator", "message"),
    [
        (testing.check_labels, lambda _: ([0, 0], [0, 0, 0]), "4 rows got labels of shape"),
        (testing.check_labels, lambda _: ([0] * 4, [0.0] * 3), "column labels are float"),
        (testing.check_labels, lambda _: ([0, 0, 2, 2], [0] * 3), r"in use are \[0, 2\]"),
        (testing.check_labels, lambda _: None, "not a pair"),
        (
            testing.check_labels,
            lambda _: SimpleNamespace(row_labels=[0] * 4, column_labels=[0] * 3, k=(1, 2)),
            "Of 2 column groups",
        ),
        (testing.check_input_unchanged, vandal, "changed the network"),
        (testing.check_repeatable, drifting(), "second call"),
        (testing.check_order_invariant, by_position, "reordered"),
        (testing.check_scale_invariant, by_threshold, "multiplied by 1024"),
    ],
)
def test_each_check_catches_its_fault(check, estimator, message):
    with pytest.raises(AssertionError, match=message):
        check(estimator, NETWORK)
    assert NETWORK.weight_sum == 10


def test_the_search_finds_a_network_that_breaks_an_estimator():
    with pytest.raises(AssertionError, match=r"was planted, and \(1, 1\) was found"):
        testing.check_estimator(one_group, examples=3)


def test_recovery_allows_the_stated_share_of_mistakes():
    planted = bcv.simulate.Draw(NETWORK, np.array([0, 0, 0, 1]), np.array([0, 0, 1]))
    testing.check_recovers(by_position, planted, tolerance=0.25)
    with pytest.raises(AssertionError, match="25% of nodes"):
        testing.check_recovers(by_position, planted)


@given(testing.networks(weighted=True, missing=True))
def test_a_leak_is_caught_on_any_network(network):
    testing.check_no_leak(lambda matrix, held_out: {"kept": matrix * ~held_out}, network)
    with pytest.raises(AssertionError, match="only held-out entries"):
        testing.check_no_leak(lambda matrix, _: matrix, network)


@given(testing.planted_networks(max_k=5, group_sizes=(2, 4)))
def test_planted_groups_are_distinct_and_of_full_rank(planted):
    testing.check_recovers(twins, planted)
    rank = min(planted.row_labels.max(), planted.column_labels.max()) + 1
    assert np.linalg.matrix_rank(planted.network.matrix.toarray()) == rank


@given(testing.block_models())
def test_block_models_have_room_for_their_groups(model):
    assert np.all(np.less_equal(model.k, model.shape))


@pytest.mark.parametrize(
    ("strategy", "is_wanted"),
    [
        (testing.networks(), lambda network: 0 in network.matrix.sum(1)),
        (testing.networks(missing=True), lambda network: network.n_missing),
        (testing.networks(weighted=True), lambda network: not network.is_binary),
        (testing.planted_networks(), lambda draw: draw.row_labels.max() > draw.column_labels.max()),
    ],
)
def test_strategies_reach_the_awkward_cases(strategy, is_wanted):
    assert is_wanted(
        find(strategy, is_wanted, settings=settings(phases=[Phase.generate], max_examples=200))
    )


@pytest.mark.slow
@pytest.mark.parametrize("method", ["paper", "refined"])
def test_both_methods_pass(method):
    testing.check_estimator(lambda network: bcv.select(network, method=method), examples=5)
