"""The first-order conditions, verified as identities in undefined functions."""

from functools import cache

import sympy as sp

from rateaudit.core.symbols import EPS, LAM, K

B, G, THETA, Y, A = sp.symbols("b g theta y a", positive=True)


@cache
def minimiser() -> sp.Expr:
    """Return the η that minimises (y − bη)² + λgη², a strictly convex quadratic."""
    eta = sp.Dummy()
    slope, intercept = sp.Poly(((Y - B * eta) ** 2 + LAM * G * eta**2).diff(eta), eta).all_coeffs()
    return sp.cancel(-intercept / slope)


@cache
def coefficient_terms() -> dict[str, sp.Expr]:
    """Return the estimate of one coefficient and its moments, for y = bθ + εξ with E ξ = 0 and E ξ² = 1."""
    xi = sp.Dummy()
    error = minimiser().subs(Y, B * THETA + EPS * xi) - THETA
    mean, spread = sp.factor(error.subs(xi, 0)), sp.factor(error.diff(xi))
    square = error**2
    return {
        "estimate": minimiser(),
        "bias": mean**2,
        "worst-bias": (mean**2).subs(THETA, 1 / A),
        "variance": spread**2,
        "risk": sp.factor(square.subs(xi, 0) + square.diff(xi, 2) / 2),
    }


@cache
def tuning_condition() -> sp.Expr:
    """Return the derivative in λ of one coefficient's risk."""
    slope = 2 * G * B**2 * (LAM * G * THETA**2 - EPS**2) / (B**2 + LAM * G) ** 3
    terms = coefficient_terms()
    _verify((terms["bias"] + terms["variance"]).diff(LAM) - slope)
    return slope


@cache
def worst_index_condition(iterations: int) -> sp.Expr:
    """Return the equation for the index of the worst bias, in undefined functions h = g/b² and a."""
    h, a = sp.Function("h")(K), sp.Function("a")(K)
    share, ratio = iterations / (1 + LAM * h), (a.diff(K) / a) / (h.diff(K) / h)
    log_bias = 2 * iterations * (sp.log(LAM * h) - sp.log(1 + LAM * h)) - 2 * sp.log(a)
    _verify(log_bias.diff(K) - 2 * h.diff(K) / h * (share - ratio))
    return sp.Eq(share, ratio, evaluate=False)


def _verify(difference: sp.Expr) -> None:
    if sp.expand(sp.numer(sp.together(difference))) != 0:
        raise AssertionError(f"a first-order condition is not an identity: {difference}")
