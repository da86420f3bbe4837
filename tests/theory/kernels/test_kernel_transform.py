import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy.integrate import quad

from rateaudit.core.evaluate import to_numpy
from rateaudit.core.formula import SEQUENCE, parse
from rateaudit.core.kernels import read_kernel
from rateaudit.core.symbols import K, R
from rateaudit.theory.kernels.bochner import definite_on_line
from rateaudit.theory.kernels.transform import Transform
from rateaudit.theory.kernels.waves import Swing, swing_of


def transform(text):
    return Transform(read_kernel(text).formula)


def by_quadpack(text, k, end):
    function = to_numpy(read_kernel(text).formula, [R])
    edges = np.linspace(0, end, 41)
    return 2 * sum(quad(lambda r: function(r) * np.cos(k * r), a, b)[0] for a, b in zip(edges, edges[1:]))  # noqa: B905, RUF007


@pytest.mark.parametrize(
    ("kernel", "end"),
    [
        ("r^2 exp(-2r) sin(3r + 1)", 40),
        ("(1 - r^2 + r^4) exp(-r^2) cos(2r)", 10),
        ("r sin(r) exp(-r^2/3)", 20),
        ("Piecewise((cos(r), r < 2), (exp(-r), True))", 40),
        ("r^1.5 exp(-r)", 60),
        ("(1 + r^2)^-6.5 (2 + r^2)", 40),
        ("1/((1 + r^2)^2 (4 + r^2)^4)", 40),
        ("matern(0.8, 0.5)", 20),
        ("sech(2r) + sech(r)^2 + r/sinh(r)", 40),
        ("exp(-2r) sin(r)/r + exp(-3r) cosh(r)", 20),
        ("sinc(2.5r) gaussian(2) cos(r)", 30),
        ("1/(exp(r) + 2 + exp(-r)) + 2/(exp(2r) + exp(-2r))", 40),
        ("besselj(6, 2.5r)/r^6", 60),
        ("exp(2 cos(r)) cos(r)^2", np.pi),
        ("exp(-cos(2r))", np.pi),
        ("1/(3 + 2 cos(r))", np.pi),
        ("abs(sin(r))", np.pi),
    ],
)
def test_closed_forms_match_quadpack(kernel, end):
    found = transform(kernel)
    assert found.formula is not None
    for k in (0, 1, 2, 3):
        if (value := found.exact(k)) is not None or k:
            assert float(value) == pytest.approx(by_quadpack(kernel, k, end), abs=1e-8)


@pytest.mark.parametrize(
    ("kernel", "leading"),
    [
        ("exp(-r^1.5)", "3 sqrt(2 pi)/(4 k^2.5)"),  # the tail of a stable density
        ("1/(1 + r)^2", "4/k^2"),  # −2φ′(0)/k²
        ("matern * gaussian", "12 sqrt(3)/k^4"),
        ("gaussian * cauchy", "pi exp(1/2) exp(-k)"),  # the residue at i
        ("sech(r)^3", "pi k^2 exp(-pi k/2)"),  # from the exact π(1 + k²)/(2 cosh(πk/2))
        ("exp(-sqrt(1 + r^2))", "sqrt(2 pi) k^-1.5 exp(-k)"),  # from the exact 2K₁(√(1 + k²))/√(1 + k²)
        ("exp(-r) cos(r)^60", "2/k^2"),  # too many poles for a common denominator
        ("sinc(r) gaussian + triangle(1/5)^2 - 1e-6/(exp(r) + 2 + exp(-r))", "20/k^2"),
        ("cauchy/(exp(r) + 2 + exp(-r))", "pi exp(-k)/(2 + 2cos(1))"),  # the residue at i
        ("tanh(r)/r", "4 exp(-pi k/2)"),  # from the exact 2 log coth(πk/4)
        ("2 exp(-r) - exp(-2r)", "12/k^4"),  # the corners cancel
        ("log((4 + r^2)/(1 + r^2))", "2 pi exp(-k)/k"),
        ("exp(-r^2/2) cos(3r)", "sqrt(pi/2) exp(-(k - 3)^2/2)"),
    ],
)
def test_leading_terms(kernel, leading):
    ratio = transform(kernel).decay.leading[0] / parse(leading, SEQUENCE)
    assert [mpmath.mpf(ratio.subs(K, k).evalf(30)) for k in (3, 11)] == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("kernel", "order"),
    [
        ("matern(nu, l)", "k^(-2 nu - 1)"),
        ("rational_quadratic(a, 1)", "k^(a - 1) exp(-sqrt(2) sqrt(a) k)"),
        ("wendland(2, c)", "k^-6"),
        ("exp(-a r) + exp(-b r)", "k^-2"),
        ("gaussian(a) + gaussian(b)", "exp(-a^2 k^2/2) + exp(-b^2 k^2/2)"),
        ("triangle + exp(-r)", "k^-2"),
        ("geodesic(exp(-a r))", "k^-2"),  # 2a(1 ∓ exp(−πa))/(a² + k²)
        ("sinc(a r) gaussian", "exp(a k - k^2/2)/k"),  # the tail of a Gaussian beyond k − a
    ],
)
def test_orders_with_parameters(kernel, order):
    assert transform(kernel).decay.order == parse(order, SEQUENCE)


def test_an_entire_kernel_may_have_an_exponential_spectrum():
    # The first term gives 2K_ik(1), which is as large as exp(−πk/2)/√k and so outweighs exp(−2k).
    assert transform("exp(-cosh(r)) + cauchy(2)").decay.envelope is None
    assert transform("exp(-r^4) + cauchy(2)").decay.order == sp.exp(-2 * K)


@pytest.mark.parametrize(
    ("wave", "swing"),
    [
        (2 + sp.cos(K), Swing.POSITIVE),
        (sp.Rational(6, 5) + sp.cos(K) + sp.cos(2 * K), Swing.POSITIVE),  # its minimum is 6/5 − 9/8
        (sp.Rational(11, 10) + sp.cos(K) + sp.cos(2 * K), Swing.CHANGES_SIGN),
        (3 - 4 * sp.cos(K) + sp.cos(2 * K), Swing.GRAZES),
        (1 - sp.cos(sp.pi * K / 100), Swing.NON_NEGATIVE),
        (sp.sin(K) - 2, Swing.NEGATIVE),
        (sp.Rational(1, 2) + sp.cos(sp.E * K), Swing.UNKNOWN),  # nobody knows whether e/π is irrational
    ],
    ids=str,
)
def test_waves(wave, swing):
    assert swing_of(wave) == swing


@pytest.mark.parametrize(
    "kernel",
    [
        "exp(-r^2.1)",
        "1/(1 + r^3)",
        "max(1-r, 0)^0.9",
        "(1 + 2r) exp(-r)",
        "max(1-r, 0)^3 (4r + 1)",
        "exp(-cos(r)) exp(-r^2/100)",
        "gaussian(9) exp(-sin(r/2))",
        "1/(2 + cosh(r))",
        "tanh(r^2)/r^2 * gaussian(9)",
        "r^2 besselk(1, r)",
        "(1 - exp(-r^3))/r^3",
        "1 - exp(-gaussian)",
        "max(1 - r^2, 0)^3",
    ],
)
def test_no_rule_proves_an_indefinite_kernel(kernel):
    assert min(by_quadpack(kernel, w, 60) for w in np.arange(0.5, 14, 0.5)) < -1e-5
    assert definite_on_line(read_kernel(kernel).formula) is None
