import pytest
import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.theory.kernels.series import LOG, T, expand


@pytest.mark.parametrize(
    "formula",
    [
        sp.exp(-(T ** sp.Rational(3, 2))) / (1 + T),
        T * sp.besselk(1, 2 * T),
        T ** sp.Rational(1, 3) * sp.besselk(sp.Rational(1, 3), T),
        sp.besselj(0, T) * sp.erfc(1 + T),
        (1 - sp.cos(T)) / T**2,
        sp.log(1 + 1 / T**2),
        T**T,
        sp.atan(1 / T) + sp.exp(-1 / T),
        sp.sqrt(sp.tanh(T) + T**2),
    ],
    ids=str,
)
def test_the_error_of_an_expansion_is_of_its_stated_order(formula):
    series, t = expand(formula, 5), sp.Rational(1, 10**20)
    total = sum(value.xreplace({LOG: sp.log(T)}) * T**exponent for exponent, value in series.terms)
    assert series.order >= series.lowest + 3
    assert abs((formula.xreplace({T: t}).evalf(200) - total.xreplace({T: t}).evalf(200)) / t**series.order) < 46**5


def test_a_flat_function_is_essential_around_a_complex_point():
    assert not expand(sp.exp(-1 / T), 4).terms
    with pytest.raises(Undecided, match="essential"):
        expand(sp.exp(-1 / T), 4, False)
