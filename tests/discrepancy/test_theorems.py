import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bcvjax import discrepancy, spectra
from bcvjax.errors import InputError

many = settings(max_examples=40)


@st.composite
def nearly_homogeneous(draw, k):
    """Block tables with unequal degrees, and noise from far below the thresholds to far above."""
    rng = np.random.default_rng(draw(st.integers(0, 2**31)))
    kind = draw(st.sampled_from(["table", "undirected", "directed"]))
    labels, degrees = np.arange(9) % k, rng.uniform(1, 2, 9)
    noise = rng.lognormal(0, 10 ** draw(st.floats(-6, 0.5)), (9, 9))
    table = rng.uniform(0.1, 1, (k, k))[np.ix_(labels, labels)] * np.outer(degrees, degrees) * noise
    if kind == "directed":
        np.fill_diagonal(table, 0)
    return table + table.T if kind == "undirected" else table, labels, kind


def nontrivial_values(table):
    return np.linalg.svd(table / np.sqrt(np.outer(table.sum(axis=1), table.sum(axis=0))))[1][1:]


def test_thresholds():
    printed = [f"{discrepancy.threshold(k):.3e}" for k in (1, 2, 3)]
    assert printed == ["1.866e-03", "8.459e-04", "5.329e-04"]
    # The paper prints 8.868e-5, where its own formula gives 1.006.
    assert discrepancy.butler_threshold() == pytest.approx(8.807e-5, rel=1e-4)


@given(st.just(0) | st.floats(1e-15, 1), st.integers(1, 50))
def test_floor_inverts_ceiling(value, k):
    floor = discrepancy.discrepancy_floor(value, k)
    assert discrepancy.singular_value_ceiling(floor, k) == pytest.approx(value, rel=1e-9, abs=0)


@many
@given(nearly_homogeneous(1))
def test_mixing_lemma_and_butler(case):
    table, _, kind = case
    forward, backward = discrepancy.butler_bounds(table, kind=kind)
    assert forward == discrepancy.mixing_lemma(table, kind=kind)
    assert forward.right == backward.left == pytest.approx(nontrivial_values(table)[0])
    for bound in (forward, backward):
        assert bound.exact
        assert bound.left <= bound.right
    assert backward.vacuous == (forward.left > discrepancy.butler_threshold())


@many
@given(st.integers(1, 3).flatmap(nearly_homogeneous))
def test_singular_value_bound(case):
    table, labels, kind = case
    bound, k = discrepancy.singular_value_bound(table, labels, labels, kind=kind), len(set(labels))
    assert bound.name.split()[1] == {"table": "7", "undirected": "9", "directed": "11"}[kind]
    assert bound.left == pytest.approx(nontrivial_values(table)[k - 1])
    assert bound.left <= bound.right
    found = discrepancy.multiway(table, labels, labels)
    assert bound.vacuous == (found.upper > discrepancy.threshold(k)) == ("vacuous" in repr(bound))


@many
@given(st.integers(1, 3).flatmap(nearly_homogeneous))
def test_regularity_bound(case):
    table, labels, kind = case
    bound = discrepancy.regularity_bound(table, labels, labels, kind=kind)
    assert bound.name == ("Theorem 10" if kind == "undirected" else "Theorem 8")
    assert bound.left == pytest.approx(discrepancy.volume_regularity(table, labels, labels).lower)
    assert bound.left <= bound.right


def test_regularity_bound_has_the_proofs_constant_and_sum():
    table = spectra.random_table(spectra.PATTERNS[1], [30, 40, 50], [40] * 3).toarray()
    clusters, analysis = spectra.spectral_clusters(table, 3), spectra.correspondence(table, 3)
    squared = 1
    for degrees, labels in (
        (table.sum(1), clusters.row_labels),
        (table.sum(0), clusters.column_labels),
    ):
        dominance = max(degrees[labels == a].max() / degrees[labels == a].mean() for a in range(3))
        squared *= dominance / (np.bincount(labels).min() / 120)
    inner = 6**0.5 * np.sqrt(clusters.variances).sum() + analysis.singular_values[2]
    bound = discrepancy.regularity_bound(table, clusters)
    assert bound.right == pytest.approx(2 * squared**0.5 * inner, rel=1e-4)
    assert not bound.exact
    assert "lower end" in bound.note


def test_a_block_table_has_no_discrepancy():
    table, labels = spectra.blow_up(spectra.PATTERNS[3], [3] * 3), np.arange(9) // 3
    bound = discrepancy.singular_value_bound(table, labels, labels)
    assert bound.left == 0
    assert bound.right < 1e-12


def test_the_theorems_need_equal_numbers_of_groups():
    with pytest.raises(InputError, match="as many groups"):
        discrepancy.singular_value_bound(np.ones((2, 3)), [0, 1], [0, 1, 2])
