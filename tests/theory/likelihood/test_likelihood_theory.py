import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from rateaudit.core.errors import Undecided
from rateaudit.theory.likelihood.derivatives import THETA, TRUTH, S, frechet_kernels, taylor_weight
from rateaudit.theory.likelihood.remainders import Power, Sequences
from rateaudit.theory.likelihood.spectral import bias_exponent, peak_exponent, sum_constant, sum_exponent, supremum
from rateaudit.theory.orders.series import with_enough_terms
from rateaudit.theory.orders.signs import Region

Q = sp.Rational


def derived(function, *arguments):
    return with_enough_terms(lambda scale: function(scale, *map(Q, arguments)), Region())


def test_the_derivatives_of_a_users_family_are_its_cumulants():
    # The exponential distribution with mean 2 has the cumulants 2, 4 and 16.
    kernels = frechet_kernels(-sp.log(-THETA), limit=True)
    assert [g.subs({THETA: Q(-1, 2), TRUTH: -1}) for g in kernels] == [2 - 1, 4, 16]


def test_a_kink_is_refused():
    with pytest.raises(Undecided, match="differentiable"):
        frechet_kernels(sp.Abs(THETA))


@pytest.mark.parametrize(
    ("b", "c", "r", "exponent", "constant"),
    [
        ("0", "0", "2", "1/2", 3.141592653589793),
        ("1/4", "0", "4", "1/2", 0.7853981633974483),
        ("1/2", "1/4", "4", "1", 0.25),
        ("1", "7/10", "4", "39/20", 4.769589968781439),
        ("1/5", "0", "13/5", "38/65", 1.040364740529302),
    ],
)
def test_the_spectral_sum_has_the_reference_constant(b, c, r, exponent, constant):
    assert derived(sum_exponent, r, Q(b) + Q(c)) == Q(exponent)
    assert float(sum_constant(Region(), Q(r), [Q(b), Q(c)], Q(exponent))) == pytest.approx(constant, rel=1e-14)


def test_exponents_at_their_limits():
    assert derived(sum_exponent, 2, "3/2") == sp.oo
    assert derived(bias_exponent, 4, 5, 0) == -2  # saturation
    assert derived(peak_exponent, 4, "1/3") == Q(1, 3)


def test_taylors_weight():
    assert taylor_weight() == S


def test_a_local_maximum_is_not_a_supremum():
    y = sp.Symbol("y", positive=True)
    assert supremum(y / (4 + y**2), y) == (Q(1, 4), 2)
    with pytest.raises(Undecided):
        supremum(y * (y - 3) ** 2, y)


@given(st.integers(0, 3), st.integers(-4, 8), st.integers(1, 4))
def test_trends_agree_with_every_power_sequence(u, v, w):
    exponents = [v * Q(step, 100 * w) - u for step in range(1, 100)]  # of n, along λ = n⁻ˣ with 0 < x < 1/w
    assert Sequences(Q(w)).trend(Power(Q(u), Q(v)), Region()) == sp.sign(max(exponents))
