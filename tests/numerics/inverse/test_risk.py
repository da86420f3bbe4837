"""Risks against reference values and closed forms."""

from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest

from rateaudit import InputError, Problem, risk
from rateaudit.core.logspace import log_values

CTX = mpmath.MPContext()
CTX.dps = 120
JOB = {"operator": "1/k", "space": "1+k^2"}


def problem_of(case):
    return Problem(**{name: case[name] for name in ("operator", "space", "penalty", "radius") if name in case})


def gap(found, expected):
    return abs(CTX.mpf(found) / CTX.mpf(expected) - 1)


@pytest.mark.reference("risk", "risk")
def test_thirty_digits_at_a_given_lam(case):
    found = risk(problem_of(case), case["eps"], case["lam"])
    assert max(gap(getattr(found, key), case[key]) for key in ("bias2", "variance", "risk")) < 2e-29


@pytest.mark.reference("risk", "optimal")
def test_twelve_digits_at_the_best_lam(case):
    found = risk(problem_of(case), case["eps"])
    assert gap(found.risk, case["risk"]) < 1e-12
    assert gap(risk(problem_of(case), case["eps"], found.lam).risk, found.risk) < 1e-28


@pytest.mark.reference("risk", "pinsker")
def test_thirty_digits_of_pinsker(case):
    found = risk(problem_of(case | {"penalty": "k^4"}), case["eps"])
    assert gap(found.pinsker, case["risk"]) < 2e-29


@pytest.mark.parametrize("scale", ["0.3", "7", "1e6", "1e40"])
@pytest.mark.parametrize("digits", [5, 30, 100])
def test_a_variance_with_a_closed_form(scale, digits):
    x = CTX.pi * CTX.mpf(scale)
    exact = (x / CTX.tanh(x) + (x / CTX.sinh(x)) ** 2 - 2) / 4  # of 1/(1 + k²/scale²)²
    found = risk(Problem(space="k", penalty="k^2"), 1, f"({scale})^-2", digits)
    assert gap(found.variance, exact) < 10.0 ** (1 - digits)


def test_sums_that_extrapolation_gets_wrong():
    assert risk(Problem(operator="1/k", space="k", penalty="k^4"), 1, "1e-18", 12).variance == "261799387.799"
    assert gap(risk(Problem(space="k", penalty="exp(k)"), 1, "exp(-1000)").variance, "998.49999979") < 1e-11


def test_a_shallow_dip_before_the_plateau_is_found():
    problem = Problem(operator="1/k", space="k", penalty="exp(3k^2)")
    # The first coefficient alone matters: (1 − w)² + ε²w² is least at ε²/(1 + ε²).
    assert gap(risk(problem, 1000).risk, CTX.mpf(10**6) / (1 + 10**6)) < 1e-12


def test_equal_neighbours_have_no_kink():
    problem = Problem(operator="2^(-k/2)", space="sqrt(k) + exp(k - 300)", penalty="exp(k/2)", loss="k")
    assert gap(risk(problem, "1e-3", digits=10).bias2, 1) < 1e-9


def test_infinite_risk_has_its_reason():
    found = risk(Problem(operator="k^(-1/10)", space="k", penalty="k^(3/10)"), "1e-3", "1e-3")
    assert (found.risk, found.reason) == ("inf", "the variance sum diverges")


def test_the_global_minimum_among_fifteen():
    found = risk(Problem(**JOB, kernel="exp(-r^2/2)/sqrt(2 pi)"), "1e-4")
    assert gap(found.risk, "3.55157e-5") < 1e-5
    assert -CTX.ln(CTX.mpf(found.lam)) == pytest.approx(115.93, abs=0.01)


@pytest.mark.parametrize("factor", ["1", "10^12"])
def test_the_search_does_not_depend_on_units(factor):
    problem = Problem(**JOB, kernel=f"{factor}*(1 + sqrt(3) r) exp(-sqrt(3) r)")
    assert gap(risk(problem, "1e-4").risk, "2.1099e-5") < 1e-4


def test_truncation_does_no_smoothing():
    found = risk(Problem(**JOB, kernel="(1 + sqrt(3) r) exp(-sqrt(3) r)"), "1e-8")
    k = np.arange(1e5)
    b = 1 / np.maximum(k, 1)
    kept = 1 / (1 + float(found.lam) * (3 + k**2) ** 2 / (12 * 3**0.5) / b**2)
    direct = np.max(((1 - kept) / (1 + k**2)) ** 2) + 1e-16 * np.sum(np.where(k, 2, 1) * (kept / b) ** 2)
    assert gap(found.risk, direct) < 1e-12
    assert gap(found.risk, "5.704e-10") < 3e-3


def test_zeros_in_a_spectrum_leave_a_floor():
    assert 0.04 <= float(risk(Problem(**JOB, kernel="max(1 - r/pi, 0)"), "1e-6").risk) < 0.0401


def test_neither_the_global_precision_nor_threads_change_a_digit():
    def evaluate(digits):
        return risk(Problem(operator="exp(-sqrt(k))", space="k^2", penalty="1 + k^3"), "1e-9", "1e-15", digits).risk

    expected = list(map(evaluate, [10, 30, 50] * 3))
    with mpmath.workdps(3), ThreadPoolExecutor(4) as pool:
        assert list(pool.map(evaluate, [10, 30, 50] * 3)) == expected
        assert mpmath.mp.dps == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"eps": 0}, "greater than 0"),
        ({"eps": "exp(-10^300)"}, "exponent"),
        ({"eps": 1, "digits": 10**6}, "from 1 to 200"),
        ({"eps": 1, "lam": "eps"}, "lam"),
    ],
)
def test_bad_numbers(arguments, cause):
    with pytest.raises(InputError, match=cause):
        risk(Problem(space="k", penalty="k^2"), **arguments)


def test_parameters_need_values():
    with pytest.raises(InputError, match="in place of alpha"):
        risk(Problem(space="k^alpha", penalty="k^2"), 1)


@pytest.mark.parametrize("digits", [3, 14, 30])
def test_a_window_of_terms_that_ends_near_a_smooth_cutoff(digits):
    k, problem = np.arange(1.0, 1e5), Problem(operator="1/k", space="k", penalty="(3 + k^2)^2")
    for cutoff in np.geomspace(20, 400, 25):
        lam = f"{cutoff**-6:.3e}"
        direct = np.sum(k**2 / (1 + float(lam) * k**2 * (3 + k**2) ** 2) ** 2)
        assert gap(risk(problem, 1, lam, digits).variance, direct) < max(10.0 ** (1 - digits), 1e-13)


def test_a_cutoff_whose_own_log_is_huge():
    problem = Problem(operator="exp(-log(k + 1)^2)", space="exp(k)", penalty="k^4")
    assert gap(*(risk(problem, 1, "exp(-10^40)", digits).variance for digits in (4, 30))) < 1e-3


@pytest.mark.parametrize("cutoff", [0.3, 4, 30, 1e3, 1e20])
@pytest.mark.parametrize(("operator", "penalty"), [("k^(-3/4)", "2 k^(7/3)"), ("1/k", "exp(k)"), ("2^-k", "k^3")])
def test_closed_forms_agree_with_quadrature(operator, penalty, cutoff, monkeypatch):
    problem = Problem(operator=operator, space="k^2", penalty=penalty)
    lam = f"exp({-log_values(problem.model.penalty / problem.model.operator**2, np.array([cutoff]))[0]:.2f})"
    closed = risk(problem, 1, lam)
    monkeypatch.setattr("rateaudit.numerics.inverse.precise.shape_of", lambda formula, ctx: None)
    general = risk(problem, 1, lam)
    assert gap(closed.variance, general.variance) < 1e-29 and gap(closed.bias2, general.bias2) < 1e-29


def test_one_digit_of_a_sharp_cutoff():
    problem = Problem(operator="k^12", space="k", penalty="exp(k/2)", filter="cutoff")
    assert float(risk(problem, 1, "1e-5", 1).variance) == 1


@pytest.mark.parametrize(("operator", "eps"), [("1", "1e300"), ("1e-40/k", "1")])
def test_where_noise_drowns_everything_the_best_estimate_is_zero(operator, eps):
    assert float(risk(Problem(operator=operator, space="k^2", penalty="k^4", radius=3), eps).risk) == pytest.approx(3)
