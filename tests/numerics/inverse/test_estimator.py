"""The estimator, the exact risk and the derived rate agree over random problems."""

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import assume, given, settings

from rateaudit import InputError, Problem, derive, estimate, risk, simulate
from rateaudit.core.symbols import EPS, K
from rateaudit.testing import noise_levels, problems, tuning_parameters

INDICES = np.arange(1.0, 9)
FILTERS = ("tikhonov", "iterated:3", "landweber", "cutoff")


def values(formula):
    return sp.lambdify(K, formula)(INDICES)


def test_the_weight_enters_at_the_right_power():
    assert estimate(Problem(space="k", penalty="4"), [1.0], 1) == pytest.approx([1 / 5])


@given(problems(), tuning_parameters())
def test_the_estimate_minimises_its_objective(problem, lam):
    b, g = values(problem.model.operator), values(problem.model.penalty)
    y = np.random.default_rng(0).standard_normal(len(INDICES))
    best = estimate(problem, y, lam)

    def objective(eta):
        return (y - b * eta) ** 2 + float(lam) * g * eta**2

    assert np.all(abs(b * (b * best - y) + float(lam) * g * best) < 1e-12 * abs(b * y))
    assert all(np.all(objective(best * factor) >= objective(best) * (1 - 1e-14)) for factor in (0.9, 1.1))


def test_the_filters_equal_the_iterations_that_they_stand_for():
    b, y, eta = 1 / INDICES, np.cos(INDICES), 0
    for _ in range(3):
        eta = eta + b * (y - b * eta) / (b**2 + 0.1)
    assert estimate(Problem(operator="1/k", space="k", filter="iterated:3"), y, "0.1") == pytest.approx(eta)
    eta = 0
    for _ in range(10):
        eta = eta + b * (y - b * eta)
    assert estimate(Problem(operator="1/k", space="k", filter="landweber"), y, "0.1") == pytest.approx(eta)
    assert estimate(Problem(operator="1/k", space="k", filter="cutoff"), y, "0.1") == pytest.approx(y / b * (b > 0.3))


@given(problems(FILTERS), noise_levels(3), tuning_parameters(4))
def test_monte_carlo_matches_the_exact_risk(problem, eps, lam):
    found = simulate(problem, 1 / INDICES**2, eps, lam, replications=4000)
    assert abs(found.risk - found.exact) <= 4.5 * found.standard_error + 1e-12 * found.exact
    assert found.standard_error < 0.03 * found.exact


@given(problems(FILTERS), noise_levels(3), tuning_parameters(3))
def test_the_worst_signal_attains_the_worst_case_risk(problem, eps, lam):
    worst = risk(problem, eps, lam, 10)
    assume(int(worst.worst_index) <= len(INDICES))
    signal, index = np.zeros(20_000), int(worst.worst_index) - 1
    signal[index] = float(problem.model.radius) ** 0.5 / values(problem.model.space)[index]
    assert simulate(problem, signal, eps, lam, 2).exact == pytest.approx(float(worst.risk), rel=1e-3)


@settings(max_examples=15)
@given(problems(FILTERS), noise_levels())
def test_no_filter_beats_pinsker(problem, eps):
    found = risk(problem, eps, digits=10)
    assert mpmath.mpf(found.risk) >= mpmath.mpf(found.pinsker) * (1 - 1e-9)


@given(problems())
def test_the_risk_stays_within_constants_of_the_derived_rate(problem):
    (regime,) = derive(problem).regimes
    assume(regime.lam is not None and regime.rate is not None)
    lam, rate = (sp.lambdify(EPS, formula, "mpmath") for formula in (regime.lam, regime.rate))

    @mpmath.workdps(150)
    def log_ratio(exponent):
        log_lam = mpmath.log(lam(mpmath.exp(-exponent)))
        found = risk(problem, f"exp(-{exponent})", f"exp({log_lam})", 3).risk
        return mpmath.log(mpmath.mpf(found) / rate(mpmath.exp(-exponent)))

    def depth(size):
        """The first log(1/ε) at which log(1/λ) passes `size`, or else the last that is tried."""
        return next((2**n for n in range(3, 40) if abs(mpmath.log(lam(mpmath.exp(-(2**n))))) > size), 2**40)

    near, far = map(log_ratio, (min(depth(1e5), 2**17), depth(1e30)))
    assert abs(far - near) < 6  # a wrong power of log(1/ε) would add 16


def test_bad_data_is_named():
    with pytest.raises(InputError, match="finite numbers"):
        estimate(Problem(space="k"), [1.0, np.nan], 1)
