import math

import numpy as np
import pytest
import sympy as sp
from sklearn.gaussian_process import kernels as sk

from rateaudit import InputError
from rateaudit.core.evaluate import to_numpy
from rateaudit.core.kernels import read_kernel
from rateaudit.core.symbols import R

DISTANCES = np.array([0.01, 0.3, 0.9, 1.7, 4.0])


def values(kernel):
    return to_numpy(read_kernel(kernel).formula, [R])(DISTANCES)


@pytest.mark.parametrize(
    "kernel",
    [
        sk.RBF(0.7),
        sk.RBF([2.0]),
        *(sk.Matern(1.3, nu=nu) for nu in (0.5, 1.0, 1.5, 2.5, 3.5, 0.8, np.inf)),
        sk.RationalQuadratic(0.6, 2.2),
        sk.ExpSineSquared(0.8, 2 * np.pi),
        sk.ExpSineSquared(0.8, 3.0) * sk.RBF(5.0),
        2.5 * sk.RBF(1e-1) + sk.ConstantKernel(0.3) + sk.WhiteKernel(0.1),
        sk.Matern(2.0) ** 2,
    ],
    ids=str,
)
def test_a_scikit_learn_kernel_is_read_as_what_it_computes(kernel):
    assert values(kernel) == pytest.approx(kernel([[0.0]], DISTANCES[:, None])[0], rel=1e-11)


def test_a_subclass_is_called_rather_than_read():
    class Doubled(sk.RBF):
        def __call__(self, x, y=None, eval_gradient=False):
            return 2 * super().__call__(x, y)

    kernel = read_kernel(Doubled())
    assert kernel.formula is None
    assert kernel.function(1.0) == pytest.approx(2 * math.exp(-0.5))


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("Gaussian", "exp(-r^2/2)"),
        ("Matérn(ν=5/2, length_scale=2)", "(1 + sqrt(5) r/2 + 5 r^2/12) exp(-sqrt(5) r/2)"),
        ("matern32(0.5)", "(1 + 2 sqrt(3) r) exp(-2 sqrt(3) r)"),
        ("wendland", "max(1-r, 0)^3 (3r+1)"),
        ("wendland(2, d=3, scale=2)", "max(1-r/2, 0)^6 (35 r^2/4 + 9r + 3)/3"),
        ("rational quadratic(alpha=2)", "(1 + r^2/4)^-2"),
        ("inverse-multiquadric(c=2)", "1/sqrt(4 + r^2)"),
        ("thin_plate(2)", "-r^4 log(r)"),
        ("exp-sine-squared", "exp(cos(r) - 1)"),
        ("geodesic(gaussian(2))", "Piecewise((exp(-r^2/8), r < pi), (0, True))"),
        ("1**2 * RBF(length_scale=3) + cauchy", "exp(-r^2/18) + 1/(1+r^2)"),
    ],
)
def test_names(name, formula):
    assert values(name) == pytest.approx(values(formula), rel=1e-12)


def test_a_float_period_of_two_pi_is_exact():
    assert read_kernel(sk.ExpSineSquared(periodicity=2 * np.pi)).formula == sp.exp(-2 * sp.sin(R / 2) ** 2)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("mattern", 'Did you mean "matern"'),
        ("matern(nu=-1)", "nu is -1"),
        ("matern(nu=r)", "nu is r"),
        ("matern(nu=1e9)", "may go to"),
        ("matern(foo=1)", r"matern\(nu, scale\)"),
        ("gaussian(1, 2)", r"gaussian\(scale\)"),
        ("gaussian(1", "closing"),
        ("wendland(1.5)", "whole number"),
        ("exp(-x)", "Write it in r"),
        ("__import__('os')", "no meaning"),
        ("gaussian+" * 500, "too long"),
        ("geodesic(" * 200 + "r" + ")" * 200, "too long"),
        (3.5, "give a formula"),
        (sk.DotProduct(), "stationary"),
        (sk.RBF([1.0, 2.0]), "single value"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_kernels(kernel, message):
    with pytest.raises(InputError, match=message):
        read_kernel(kernel)


@pytest.mark.parametrize(
    "function", [lambda r: math.exp(-r), lambda r: np.exp(-r[:]), lambda r: np.where(r > 0, np.exp(-r), 1)]
)
def test_functions_of_floats_and_of_arrays(function):
    assert read_kernel(function).function(2.0) == pytest.approx(math.exp(-2))
