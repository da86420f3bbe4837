"""Sums and suprema over eigenvalues γ_k = k^r, as λ tends to 0."""

from collections.abc import Sequence

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.problem import Filter, Model
from rateaudit.core.symbols import LAM, K
from rateaudit.theory.inverse.judging import in_terms_of_lam
from rateaudit.theory.inverse.risk_orders import RiskOrders, Side
from rateaudit.theory.orders.exact import tidy
from rateaudit.theory.orders.regimes import explore
from rateaudit.theory.orders.series import Scale, iterated_log
from rateaudit.theory.orders.signs import Region


def _orders(scale: Scale, growth: sp.Expr, smoothness: sp.Expr, norm: sp.Expr) -> RiskOrders:
    """A linearised fit is the sequence model with operator 1 and penalty γ. Its loss in the norm b is γᵇ."""
    one, (growth, smoothness, norm) = sp.S.One, map(scale.region.reduce, (growth, smoothness, norm))
    if scale.region.sign(growth) <= 0 or scale.region.sign(norm) < 0:
        raise Undecided("the eigenvalues must grow, and the order of a norm must not be negative")
    space, loss = K ** tidy(growth * smoothness / 2), K ** tidy(growth * norm)
    return RiskOrders(Model(one, space, K**growth, one, loss, one, Filter()), scale)


def _exponent(orders: RiskOrders, side: Side) -> sp.Expr:
    """Return e such that the side is of order λ⁻ᵉ."""
    return tidy(in_terms_of_lam(orders, side).log.terms.get(iterated_log(1), sp.S.Zero))


def sum_exponent(scale: Scale, growth: sp.Expr, norm: sp.Expr) -> sp.Expr:
    """Return q such that Σ γ^norm/(1 + λγ)² is of order λ^(−q). It is infinite if the sum diverges."""
    orders = _orders(scale, growth, norm + 1, norm)
    return sp.oo if orders.tail.diverges else _exponent(orders, orders.variance)


def bias_exponent(scale: Scale, growth: sp.Expr, smoothness: sp.Expr, norm: sp.Expr) -> sp.Expr:
    """Return e such that the worst squared bias on the unit ball of order `smoothness` is of order λ⁻ᵉ."""
    orders = _orders(scale, growth, smoothness, norm)
    if orders.worst.trend() > 0:
        raise Undecided("the norm is stronger than the smoothness of the truth")
    return _exponent(orders, orders.bias)


def peak_exponent(scale: Scale, growth: sp.Expr, norm: sp.Expr) -> sp.Expr:
    """Return e such that sup γ^norm/(1 + λγ)² is of order λ⁻ᵉ. It is the bias at smoothness 2, over λ²."""
    return tidy(bias_exponent(scale, growth, sp.Integer(2), norm) + 2)


def sum_constant(region: Region, growth: sp.Expr, norms: Sequence[sp.Expr], exponent: sp.Expr) -> sp.Expr:
    """Return the limit of λ^exponent Σ Π(1 + γᵇ)/(1 + λγ)².

    With u = λγ the sum tends to ∫u^(q−1)/(1 + u)² du/r, a Beta integral. A factor with b = 0 is 2, not γᵇ.
    """
    doubling = 2 ** sum(region.sign(norm) == 0 for norm in norms)
    return doubling * sp.gamma(exponent) * sp.gamma(2 - exponent) / region.reduce(growth)


def null_dimension(order: int) -> int:
    """Count the powers of t on which ∫(θ^(order))² vanishes."""
    t = sp.Dummy()
    return sum((t**power).diff(t, order) == 0 for power in range(2 * order))


def periodic_eigenvalue(order: int) -> sp.Expr:
    """Return ∫|φ^(order)|²/∫|φ|² for φ = exp(2πikt)."""
    t = sp.Dummy(real=True)
    wave = sp.exp(2 * sp.pi * sp.I * K * t)
    return sp.Abs(wave.diff(t, order) / wave) ** 2


def diagonal_forms(penalty: sp.Expr) -> dict[str, sp.Expr]:
    """Return the diagonal entries in a basis where the information is 1 and the penalty has the given entry."""
    hessian = 1 + LAM * penalty
    return {
        "information": sp.S.One,
        "penalty": penalty,
        "norm": 1 + penalty,
        "hessian": hessian,
        "shrinkage": 1 / hessian,
    }


def supremum(function: sp.Expr, variable: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    """Return the greatest value of a rational function of a positive variable, and where it is taken."""
    if not function.is_rational_function(variable):
        raise Undecided("only rational functions are maximised")
    unnamed = {LAM: sp.Symbol("lamda", positive=True)}  # signs are decided for parameters
    for factor in sp.Mul.make_args(sp.factor(sp.numer(sp.together(function.diff(variable))))):
        polynomial = factor.as_base_exp()[0].as_poly(variable)
        for place in sp.roots(polynomial) if polynomial is not None and 1 <= polynomial.degree() <= 2 else ():
            value = sp.factor(function.subs(variable, place))
            gap = (value - function).xreplace(unnamed)
            if place.is_positive and all(case.result for case in explore(lambda r, g=gap: r.sign(g) >= 0)):  # type: ignore[misc]
                return value, place
    raise Undecided("no stationary point could be shown to be the maximum")
