import math

import numpy as np
import pytest
from sklearn.gaussian_process.kernels import RBF, Matern

from rateaudit import InputError
from rateaudit.testing import assert_decay, assert_positive_definite, assert_spectral_density


def matern(r):
    return (1 + math.sqrt(3) * r) * math.exp(-math.sqrt(3) * r)


def test_positive_definite():
    assert assert_positive_definite(Matern(0.3) * RBF(2.0)).status == "proved"
    assert assert_positive_definite(matern).status == "supported"
    with pytest.raises(AssertionError, match=r"Counterexample: F\(11\) = -1.6392e-22"):
        assert_positive_definite("exp(-r^2/2) - 1e-20 exp(-r)")
    with pytest.raises(AssertionError, match=r"F\(4\)"):
        assert_positive_definite(lambda r: math.exp(-(r**4)))


def test_undecided_fails_unless_allowed():
    def triangle(r):
        return max(1 - r / math.pi, 0)

    for kernel in ("triangle(c)", triangle):
        with pytest.raises(AssertionError, match="allow_undecided"):
            assert_positive_definite(kernel)
        assert assert_positive_definite(kernel, allow_undecided=True).status == "undecided"


def test_decay():
    assert assert_decay("wendland", "k^-4").status == "proved"
    with pytest.raises(AssertionError, match=r"of order k\*\*\(-4\)"):
        assert_decay("wendland", "k^-3")


@pytest.mark.parametrize(
    ("function", "true", "false"),
    [
        (matern, "k^-4", ["k^-3.8", "k^-4.2"]),
        (lambda r: max(1 - r, 0) ** 3 * (3 * r + 1), "k^-4", ["k^-3", "k^-5"]),
        (lambda r: 1 / (1 + r * r), "exp(-k)", ["exp(-k)/k", "k^-9"]),
        (lambda r: math.exp(-r * r / 2), "exp(-k^2/2)", ["exp(-k^2)", "exp(-k)"]),
    ],
)
def test_decay_of_a_function(function, true, false):
    assert assert_decay(function, true).status == "supported"
    for order in false:
        with pytest.raises(AssertionError, match="against the claim"):
            assert_decay(function, order)


def test_spectral_density():
    def density(w, scale=0.5):
        return 12 * np.sqrt(3) * scale / (3 + (scale * w) ** 2) ** 2

    assert assert_spectral_density(Matern(0.5), density).status == "supported"
    assert_spectral_density(matern, lambda w: density(w, 1))
    assert_spectral_density("gaussian", "exp(-k^2/2)", convention="unitary")
    assert_spectral_density(Matern(0.5), lambda f: density(2 * np.pi * f), convention="ordinary")
    assert_spectral_density("triangle(pi)", lambda w: np.pi * np.sinc(w / 2) ** 2)
    faults = {
        "At frequency 0": lambda w: density(w, 1),
        'convention="probability"': lambda w: density(w) / (2 * np.pi),
        "3 times": lambda w: 3 * density(w),
        "At frequency 200": lambda w: density(w) if w < 100 else math.nan,
    }
    for message, wrong in faults.items():
        with pytest.raises(AssertionError, match=message):
            assert_spectral_density(Matern(0.5), wrong)


def test_bad_arguments():
    with pytest.raises(InputError, match="convention"):
        assert_spectral_density("gaussian", math.exp, convention="hertz")
    with pytest.raises(InputError, match="in place of l"):
        assert_spectral_density("gaussian(l)", math.exp)
    with pytest.raises(InputError, match="choose strict"):
        assert_positive_definite("gaussian", "yes")
