"""The assertions on rates, claims and estimators pass on what is true and show a counterexample otherwise."""

import numpy as np
import pytest

from rateaudit import Problem
from rateaudit.testing import assert_claim_holds, assert_exact_risk, assert_rate, assert_rate_optimal

SPLINE = Problem(operator="1/k", space="k^2", penalty="k^4")


def test_rates():
    assert_claim_holds(SPLINE, lam="eps^(12/7)", rate="eps^(8/7)")
    with pytest.raises(AssertionError, match="Counterexample"):
        assert_rate(SPLINE, "eps", "eps^(8/7)")


def test_optimality():
    assert_rate_optimal(SPLINE)
    with pytest.raises(AssertionError, match="Counterexample"):
        assert_rate_optimal(Problem(operator="1/k", space="exp(k)", kernel="exp(-r)"))


def test_undecided_fails_unless_allowed():
    problem = Problem(space="k", penalty="exp(exp(k))")
    with pytest.raises(AssertionError, match="allow_undecided"):
        assert_rate_optimal(problem)
    assert assert_rate_optimal(problem, allow_undecided=True).status == "undecided"


@pytest.mark.parametrize(("lam", "is_right"), [(1e-5, True), (1.05e-5, False)])
def test_exact_risk_sees_a_small_fault(lam, is_right):
    def estimator(y):
        k = np.arange(1, len(y) + 1)
        return k * y / (1 + lam * k**6)

    if is_right:
        assert_exact_risk(estimator, SPLINE, eps="1e-2", lam="1e-5")
    else:
        with pytest.raises(AssertionError, match="Counterexample: at k"):
            assert_exact_risk(estimator, SPLINE, eps="1e-2", lam="1e-5")
