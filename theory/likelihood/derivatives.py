"""Fréchet derivatives and Taylor's formula for functionals l(θ) = ∫[ω(θ) − yθ] dA.

All four models have this form. They differ in ω and in the measure A; in the functional model θ stands for ∫Xβ.
"""

from functools import cache

import sympy as sp

from rateaudit.core.errors import Undecided

THETA, Y = sp.symbols("theta y", real=True)
TRUTH = sp.Symbol("theta0", real=True)
S, T = sp.symbols("s t", positive=True)
OMEGA = sp.Function("omega")
MODELS = {
    "density": (sp.exp(THETA), "dt"),
    "hazard": (sp.exp(THETA), "the share at risk times dt"),
    "logistic": (sp.log(1 + sp.exp(THETA)), "the distribution of x"),
    "functional": (OMEGA(THETA), "the distribution of the curves"),
}
"""Each model's ω, and its measure A."""

ROOT, LINEAR, CENTRE, CURVATURE, NOISE = sp.symbols("root linear centre R N", real=True)


def frechet_kernels(omega: sp.Expr, limit: bool = False) -> tuple[sp.Expr, ...]:
    """Return g₁, g₂, g₃ with Dᵏl(θ)φ₁…φ_k = ∫g_k φ₁…φ_k dA. In the `limit`, y is replaced by its mean ω′(θ₀).

    >>> frechet_kernels(sp.exp(THETA))
    (-y + exp(theta), exp(theta), exp(theta))
    """
    mean = omega.diff(THETA).subs(THETA, TRUTH) if limit else Y
    term, kernels = omega - mean * THETA, []
    for _ in range(3):
        direction, step = sp.Dummy(real=True), sp.Dummy(real=True)
        term = (term.subs(THETA, THETA + step * direction).diff(step).subs(step, 0) / direction).doit()
        term = sp.expand_mul(term, deep=False)
        if term.has(direction, sp.DiracDelta):
            raise Undecided("ω is not three times differentiable")
        kernels.append(term)
    return (kernels[0], *map(sp.factor, kernels[1:]))


def taylor_share(weight: sp.Expr, power: sp.Expr) -> sp.Expr:
    """Return ∫∫ weight · f″(st) ds dt for f = x^power. Taylor's formula needs 1 for every power from 2 on."""
    polynomial = weight.as_poly(S, T)
    if polynomial is None:
        raise Undecided("only polynomial weights are integrated")
    terms = (c / ((power - 1 + i) * (power - 1 + j)) for (i, j), c in polynomial.terms())
    return sp.factor(power * (power - 1) * sp.Add(*terms))


def taylor_weight() -> sp.Expr:
    """Return the weight a + bs for which Taylor's formula is right."""
    a, b, power = sp.symbols("a b power")
    equations = sp.Poly(sp.numer(sp.together(taylor_share(a + b * S, power) - 1)), power).coeffs()
    return (a + b * S).subs(sp.solve(equations, [a, b]))


@cache
def root_from_linearisation() -> sp.Expr:
    """Solve the expanded score equation for the root. G is the limiting Hessian, and φ is root − centre.

    The linearisation is centre − G⁻¹Z(centre). R is G⁻¹ times Taylor's remainder, and N is G⁻¹D²l_nλ φ − φ.
    """
    hessian = sp.Dummy(positive=True)
    score_at_centre, first_order = hessian * (CENTRE - LINEAR), hessian * (NOISE + ROOT - CENTRE)
    return sp.solve(score_at_centre + first_order + hessian * CURVATURE, ROOT)[0]
