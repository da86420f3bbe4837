"""`check` judges a rule by the risk that it produces. Expected orders are worked out by hand in the comments."""

import pytest
import sympy as sp

from rateaudit import Problem, check
from rateaudit.core.formula import RATE, parse
from rateaudit.core.symbols import EPS, parameter
from rateaudit.proofs_checks.inverse import statements
from rateaudit.proofs_checks.inverse.statements import judge_least_risk
from rateaudit.theory.inverse.judging import RiskAt
from rateaudit.theory.inverse.risk_orders import Side

ALPHA, BETA, GAMMA = map(parameter, ("alpha", "beta", "gamma"))
SPLINE = Problem(operator="1/k", space="k^2", penalty="k^4")  # bias lam^(2/3), variance eps² lam^(-1/2)
SEVERE = Problem(operator="exp(-k)", space="exp(2k)", penalty="exp(k^2/2)")  # N = log(1/eps)/3


@pytest.mark.parametrize(
    ("lam", "rate", "upper_bound", "status"),
    [
        ("eps^(12/7)", "eps^(8/7)", False, "proved"),
        ("1000 n^(-6/7)", "n^(-4/7)/3", False, "proved"),
        ("eps^(12/7)", "eps^(8/7) log(log(1/eps))", False, "refuted"),
        ("eps^(12/7)", "eps^(8/7) log(log(1/eps))", True, "proved"),
        ("eps^(12/7)", "eps^(8/7)/log(log(1/eps))", True, "refuted"),
        ("eps^(12/7)", "eps^1.142857", False, "refuted"),
        ("eps^3", "sqrt(eps)", False, "proved"),
        ("1/5", "1", False, "proved"),
    ],
)
def test_exact_orders_and_upper_bounds(lam, rate, upper_bound, status):
    assert check(SPLINE, lam, rate, upper_bound).status == status


@pytest.mark.parametrize(("divisor", "status"), [("18", "proved"), ("17.99", "refuted"), ("18.01", "refuted")])
def test_a_constant_inside_an_exponential_is_exact(divisor, status):
    assert check(SEVERE, f"exp(-log(1/eps)^2/{divisor})", "eps^(4/3)").status == status


def test_a_refutation_has_its_region_numbers_and_verified_correction():
    problem = Problem(operator="exp(-beta k)", space="k^alpha", penalty="exp(gamma k^2)")
    verdict = check(problem, "exp(-log(1/eps^2)^2)", "log(1/eps)^(-2 alpha)")
    assert verdict.status == "refuted"
    assert [bool(verdict.holds_when.subs({BETA: 1, GAMMA: gamma})) for gamma in (3, 4, 5)] == [False, False, True]
    assert not verdict.holds_when.subs(verdict.counterexample.parameters)
    assert float(verdict.counterexample.values["ratio"]) > 100
    assert verdict.correction.verified
    assert check(problem, verdict.correction.formulas["lam"], verdict.correction.formulas["rate"]).status == "proved"


def test_a_fault_in_the_symbolic_route_is_a_conflict(monkeypatch):
    honest = statements.risk_at

    def without_variance(orders, log_lam):
        bias = honest(orders, log_lam).bias
        return RiskAt(bias, Side(bias.log))

    monkeypatch.setattr(statements, "risk_at", without_variance)
    assert check(SPLINE, "eps^3", "eps^2").status == "conflict"


def test_a_slow_start_is_no_conflict():
    problem = Problem(operator="exp(-k^(3/2)/4)", space="exp(2k)", penalty="k")
    envelope = statements.derive_regimes(problem.model)[0].rate  # its constant factor is about 1e-37
    assert statements.judge_least_risk(problem, envelope).status == "proved"


def test_outside_the_scale_is_undecided_with_a_reason():
    verdict = check(Problem(space="k", penalty="exp(exp(k))"), EPS, EPS)
    assert verdict.status == "undecided" and "Cannot tell" in str(verdict.reason)
    with pytest.raises(TypeError, match="neither true nor false"):
        bool(verdict)


def test_infinite_risk_refutes_any_rate():
    verdict = check(Problem(space="k", penalty="k^(1/4)"), "eps", "eps", upper_bound=True)
    assert (verdict.status, verdict.risk_order) == ("refuted", sp.oo)


def test_a_huge_constant_factor_is_not_a_conflict():
    problem = Problem(operator="exp(-2k)", space="k^(1/3) + exp(k - 300)", penalty="exp(2k)")
    verdict = check(problem, lam="log(1/eps)^-3", rate="log(1/eps)^-1")  # N = loglog(1/ε)/2, and the bias is exp(−2N)
    assert verdict.status == "proved"


def test_an_exponent_is_measured_by_its_value():
    assert check(Problem(space="k", penalty="k^2"), "eps^(7363 log(2)/5000)", "eps^7").status == "refuted"


def test_a_bias_that_overtakes_the_variance_only_beyond_all_numbers():
    problem = Problem(operator="k^-4", space="exp(k^0.999)", penalty="exp(k/2)")  # the log of the bias is −c L^0.999
    verdict = check(problem, lam="eps^2", rate="eps^2 log(1/eps)^9")
    assert verdict.status == "refuted"


def test_saturation_that_sets_in_beyond_all_numbers():
    problem = Problem(operator="exp(-k^0.999)", space="exp(k)", penalty="exp(k/2)")  # h²/a² = exp(4 k^0.999 − k)
    verdict = check(problem, lam="eps^(1/10)", rate="eps^(1/5)")
    assert verdict.status == "proved" and "too late" in str(verdict.evidence[1].summary)


def test_a_ratio_that_is_still_settling_on_a_tiny_constant():
    # N^17 exp(log² N) = ε⁻² gives log N = √(2L) − 17/2 + o(1), so the ratio tends to exp(−17²/2).
    problem = Problem(operator="k^-8", space="exp(log(k + 1)^2/2)", penalty="exp(k/3)")
    assert judge_least_risk(problem, parse("eps^2 exp(17 sqrt(2 log(1/eps)))", RATE)).status == "proved"
