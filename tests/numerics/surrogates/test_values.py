import pytest
import sympy as sp

from rateaudit.core.surrogates import parse_surrogate
from rateaudit.numerics.surrogates.values import ConditionalValue

Q = sp.Rational


def test_a_smooth_maximum_to_many_digits():
    value = ConditionalValue(parse_surrogate("logistic"), digits=80)
    assert abs(value.best(Q(7, 10)).point - value.ctx.log(value.ctx.mpf(7) / 3)) < 1e-38


def test_a_maximum_at_a_far_kink():
    assert ConditionalValue(parse_surrogate("min(x, 10^6/3)")).best(Q(3, 4)).point == pytest.approx(1e6 / 3, rel=1e-15)


def test_a_second_peak_is_found():
    value = ConditionalValue(parse_surrogate("max(-(1 - x)^2, 5 - (x + 16)^2)"))
    assert float(value.best(1).point) == pytest.approx(-16)


def test_the_pairwise_hinge_ties_two_arms():
    best = ConditionalValue(parse_surrogate("hinge"), 15).best_scores("pairwise", [Q(2, 5), Q(7, 20), Q(1, 4)], 1e-6)
    assert float(best.value) == pytest.approx(1 / 4, abs=1e-5)
    assert [float(score - best.point[2]) for score in best.point] == pytest.approx([1, 1, 0], abs=1e-4)


def test_the_constrained_hinge_picks_the_best_arm():
    best = ConditionalValue(parse_surrogate("hinge"), 15).best_scores("constrained", [Q(1, 2), Q(1, 3), Q(1, 6)], 1e-6)
    assert list(map(float, best.point)) == pytest.approx([2, -1, -1], abs=1e-4)
