import math

import numpy as np
import pytest
import sympy as sp
from scipy.special import ive

from rateaudit.core.errors import Undecided
from rateaudit.core.evaluate import context
from rateaudit.core.kernels import read_kernel
from rateaudit.core.logspace import log_values
from rateaudit.core.symbols import K
from rateaudit.numerics.kernels.bessel import quick_context
from rateaudit.numerics.kernels.integrals import Integral
from rateaudit.numerics.kernels.modulated import ModulatedGaussian
from rateaudit.numerics.kernels.table import Filler
from rateaudit.numerics.kernels.values import ClosedForm

mp = context(80)


@pytest.mark.parametrize(
    ("kernel", "k", "exact"),
    [
        ("1/(1+r^2)", 5, mp.pi * mp.exp(-5)),  # a slow oscillating tail
        ("1/(1+r^2)", 0, mp.pi),
        ("exp(-r^2/2e-8)", 0, mp.sqrt(2 * mp.pi) / 10**4),  # a narrow peak
        ("exp(-r) + r^2 exp(-10^12 r^2)", 0, 2 + mp.sqrt(mp.pi) / 2 / 10**18),  # and a hidden one
        ("exp(-r/10^6)", 3, 2 * mp.mpf(10) ** 6 / (1 + 9 * 10**12)),
        ("exp(-r)", 10**6, mp.mpf(2) / (1 + 10**12)),
        ("sqrt(1+r^2)", 1, -2 * mp.besselk(1, 1)),
        ("r^2 log(r)", 2, mp.pi / 4),
        ("exp(-r)/sqrt(r)", 0, 2 * mp.sqrt(mp.pi)),
        ("Piecewise((1, r < 0.7), (0, True))", 3, 2 * mp.sin(mp.mpf(21) / 10) / 3),  # a jump that nobody pointed out
    ],
    ids=lambda value: str(value)[:24],
)
def test_quadrature_is_right_and_knows_its_error(kernel, k, exact):
    estimate = Integral(read_kernel(kernel).formula, False).at(k, 32)
    assert abs(mp.convert(estimate.value) - exact) <= estimate.error < abs(exact) * 1e-16


def test_a_raised_path_reaches_far_below_the_working_precision():
    estimate = Integral(read_kernel("1/sqrt(4+r^2)").formula, False, height=sp.Integer(2)).at(3000, 18)
    assert abs(estimate.value / (2 * mp.besselk(0, 6000)) - 1) < 1e-13


def test_a_raised_path_survives_a_vanishing_imaginary_part():
    formula = read_kernel("(tanh(r)/r)^3").formula
    raised, flat = Integral(formula, False, height=sp.pi / 2).at(25, 18), Integral(formula, False).at(25, 32)
    assert abs(raised.value / flat.value - 1) < 1e-12


def test_a_divergent_integral_is_refused():
    with pytest.raises(Undecided):
        Integral(read_kernel("1/sqrt(1+r^2)").formula, False).at(0, 12)


@pytest.mark.parametrize("nu", [0, 1, 1.2, 7, 1e-9])
def test_bessel_k(nu):
    ctx = quick_context(25)
    for x in (1e-30, 0.7, 20, 42, 44, 50, 300, 1e9):
        assert abs(ctx.besselk(ctx.mpf(nu), ctx.mpf(x)) / context(35).besselk(nu, x) - 1) < 1e-24


@pytest.mark.parametrize("nu", [0, sp.Rational(7, 10), 30])
def test_log_of_bessel_k_beyond_the_range_of_floats(nu):
    k = np.array([1, 2000, 1e7, 1e13])
    expected = [float(mp.ln(mp.besselk(mp.convert(nu), x)) + x) for x in k]
    assert log_values(sp.besselk(nu, K), k) + k == pytest.approx(expected, abs=2e-3)
    assert log_values(sp.besselk(nu, K), k[:2]) + k[:2] == pytest.approx(expected[:2], abs=1e-11)


def test_a_closed_form_survives_its_own_cancellation():
    x = K / 10**30
    assert abs(ClosedForm(sp.cos(x) - 1 + x**2 / 2).at(1, 20) * 24 * 10**120 - 1) < 1e-19
    assert ClosedForm(sp.sin(sp.pi * K / 3) + sp.sin(2 * sp.pi * K / 3)).at(2, 20) is None


def test_the_table_rejects_a_wrong_fast_formula():
    def accurate(k):
        return 1, -k - 1.5 * math.log(k + 3)

    k = np.arange(1, 50_000)
    logs = Filler(accurate, lambda k: np.exp(-k) * k**-1.5, 1000).fill(k)[1]
    assert logs == pytest.approx(-k - 1.5 * np.log(k + 3), rel=1e-11)


def test_the_table_does_not_smooth_over_an_oscillation():
    with pytest.raises(Undecided):
        Filler(lambda k: (1, math.log(1 + 1e-6 * math.cos(k))), None, 1000).fill(np.arange(1, 50_000))


def test_a_modulated_gaussian_matches_its_whole_series():
    series, n, k = (
        ModulatedGaussian(sp.Integer(3), sp.Rational(1, 8), sp.Integer(2), 2 * sp.pi),
        np.arange(-60, 61),
        np.arange(1, 200),
    )
    whole = 3 * math.sqrt(8 * math.pi) * math.e**2 * (ive(n, 2) * np.exp(-2 * (k[:, None] - 2 * np.pi * n) ** 2)).sum(1)
    assert series.logs(k) == pytest.approx(np.log(whole), abs=1e-10)
    assert float(series.at(150, 15)) == pytest.approx(whole[149], rel=1e-10, abs=0)
