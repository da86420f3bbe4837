"""The variables of formulas, and the names that parameters may have."""

import sympy as sp

K = sp.Symbol("k", positive=True)
R = sp.Symbol("r", nonnegative=True)
X = sp.Symbol("x", real=True)
EPS = sp.Symbol("eps", positive=True)
LAM = sp.Symbol("lam", positive=True)

GREEK = dict(
    zip(
        "αβγδζηθικλμνξρστυφχψω",
        "alpha beta gamma delta zeta eta theta iota kappa lamda mu nu xi rho sigma tau upsilon phi chi psi omega".split(),  # noqa: E501, SIM905
        strict=True,
    )
)


def parameter(name: str) -> sp.Symbol:
    """Return the positive parameter called `name`."""
    return sp.Symbol(name, positive=True)


def parameters_of(*formulas: sp.Basic) -> tuple[sp.Symbol, ...]:
    """Return the symbols of `formulas` other than the variables, in alphabetical order."""
    found = set().union(*(formula.free_symbols for formula in formulas))
    return tuple(sorted(found - {K, R, X, EPS, LAM}, key=str))
