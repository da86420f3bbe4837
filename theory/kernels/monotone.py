"""Completely monotone functions of s. With s = r², they are the mixtures of Gaussians (Schoenberg)."""

import sympy as sp

from rateaudit.theory.kernels.algebra import sign

S = sp.Dummy("s", positive=True)


def is_monotone(f: sp.Expr) -> bool:
    """True if f is shown to be completely monotone, by the rules for sums, products and Bernstein functions.

    >>> is_monotone(sp.log(1 + S) / S), is_monotone(sp.exp(-S**2))
    (True, False)
    """
    if not f.has(S):
        return sign(f) == 1
    if (f.is_Add or f.is_Mul) and all(map(is_monotone, f.args)):
        return True
    for part in sp.Mul.make_args(f):
        if part.has(S) and (partner := _partner(*part.as_base_exp())) is not None:
            return is_monotone(sp.powsimp(sp.expand_power_base(f / part / partner), combine="exp"))
    base, exponent = f.as_base_exp()
    if not base.has(S):
        return _is_bernstein(sp.expand_mul(-exponent * sp.log(base)).as_independent(S, as_Add=True)[1])
    if isinstance(f, sp.erfc):
        return _is_root_of_bernstein(f.args[0])
    if exponent.has(S) or exponent == 1:
        return False
    if sign(exponent) == -1:
        return _is_bernstein(base) or _has_only_negative_zeros(base)
    return bool(exponent.is_Integer) and is_monotone(base)


def _partner(base: sp.Expr, exponent: sp.Expr) -> sp.Expr | None:
    """Return the power of a special function's argument that makes base^exponent completely monotone."""
    if isinstance(base, sp.sinh) and not exponent.has(S) and sign(exponent) == -1:
        return base.args[0] ** -exponent if _is_root_of_bernstein(base.args[0]) else None
    if not (exponent.is_Integer and exponent > 0):
        return None
    if isinstance(base, sp.besselk) and not base.args[0].has(S) and _is_root_of_bernstein(base.args[1]):
        return base.args[1] ** (base.args[0] * exponent)
    if isinstance(base, sp.tanh | sp.atan | sp.asinh | sp.erf) and _is_root_of_bernstein(base.args[0]):
        return base.args[0] ** -exponent
    if isinstance(base, sp.log) and _is_bernstein(x := base.args[0] - 1):
        return x**-exponent
    if isinstance(fall := 1 - base, sp.exp) and _is_bernstein(x := -fall.exp):
        return x**-exponent
    return None


def _has_only_negative_zeros(f: sp.Expr) -> bool:
    """True for a + b·cosh(c√s) with −b < a ≤ b, which is a product of factors 1 + d·s with d > 0."""
    a, rest = f.rewrite(sp.cosh, sp.exp).as_independent(S, as_Add=True)
    if len(pair := sp.Add.make_args(sp.expand_mul(rest))) != 2:
        return False
    (half, rise), (other, fall) = (term.as_independent(S, as_Add=False) for term in pair)
    if half != other or not isinstance(rise, sp.exp) or rise * fall != 1 or (rise.exp**2 / S).has(S):
        return False
    return sign(2 * half + a) == 1 and sign(2 * half - a) in (0, 1)


def _is_root_of_bernstein(x: sp.Expr) -> bool:
    return sign(x) == 1 and _is_bernstein(sp.expand_mul(x**2))


def _is_bernstein(f: sp.Expr) -> bool:
    """True if f is non-negative with a completely monotone derivative."""
    constant, shape = f.as_independent(S, as_Add=False)
    if shape in (1, S) or constant != 1:
        return sign(constant) == 1 and (shape in (1, S) or _is_bernstein(shape))
    if f.is_Add:
        return all(map(_is_bernstein, f.args))
    if f.is_Pow:
        return not f.exp.has(S) and sign(f.exp) == 1 and sign(1 - f.exp) == 1 and _is_bernstein(f.base)
    return isinstance(f, sp.log) and _is_bernstein(f.args[0] - 1)
