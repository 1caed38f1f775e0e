import numpy as np
import pytest

from bcvjax import theory

PATTERN = np.array([[0.8, 0.1, 0.6], [0.1, 0.8, 0.6]])


def test_appendix_bounds():
    table = theory.appendix_bounds([[0.9, 0.1], [0.1, 0.9]], [50, 50], [60, 60], replicates=3)
    simulated = table["simulated"]
    edge = 100**0.5 + 120**0.5
    assert simulated["‖A − P‖"] == pytest.approx(0.3 * edge, rel=0.06)
    assert simulated["‖Y/w − P‖"] == pytest.approx((0.5 / 0.9 - 0.41) ** 0.5 * edge, rel=0.06)
    assert 0 < table["ratio"]["subspace error, rows"] < 1
    assert list(simulated.filter(like="misclustered")) == [0, 0]
    # Merging the groups errs by 0.4 on each of the 1,200 held-out pairs.
    assert simulated["loss gap (1, 1)"] == pytest.approx(1200 * 0.4**2, rel=0.1)
    assert abs(simulated["loss gap (2, 2)"]) < 0.5
    assert table["rate"]["loss gap (1, 1)"] == pytest.approx(1200 * 0.9**2)


@pytest.mark.parametrize("transposed", [False, True])
def test_each_candidate_meets_its_proposition(transposed):
    covering = {(2, 3): 4, (1, 4): 5, (2, 2): 8, (2, 6): 9, (2, 7): 10, (3, 2): 12}
    covering |= {(4, 3): 15, (5, 3): 16, (3, 4): 18, (3, 7): 19}
    step = -1 if transposed else 1
    sizes = ([55, 55], [36] * 3)[::step]
    candidates = [pair[::step] for pair in covering]
    pattern = PATTERN.T if transposed else PATTERN
    table = theory.appendix_bounds(pattern, *sizes, candidates=candidates, replicates=2)
    gaps = table.filter(like="loss gap", axis=0)
    assert list(gaps["result"]) == [f"Proposition A.{number}" for number in covering.values()]
    floors = gaps[gaps["rate"] < 0]
    assert (floors["simulated"] > floors["rate"]).all()
    assert floors["rate"].min() == pytest.approx(-3 * 6 * 21 * np.log(110))


@pytest.mark.slow
def test_appendix_rates():
    """Over an eightfold growth the ratios stay put, while the rates move by √8 to 64."""
    small, large = (
        theory.appendix_bounds(
            PATTERN / 2,
            [3 * n] * 2,
            [2 * n] * 3,
            candidates=[(1, 3), (1, 13), (13, 2)],
            replicates=2,
        )
        for n in (40, 320)
    )
    change = (large["ratio"] / small["ratio"]).filter(regex=r"‖|subspace|\(1, 3")
    assert len(change) == 5
    assert change.between(0.75, 1.33).all()
    assert (large["ratio"].filter(like="misclustered") < 1).all()
    assert list(large["result"][-2:]) == ["Proposition A.6", "Proposition A.13"]
    assert (large["simulated"][-2:] > large["rate"][-2:]).all()
