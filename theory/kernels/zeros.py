"""Where a formula in r can fail to be analytic, on the real line and off it."""

from math import gcd

import sympy as sp
from sympy.solvers.solveset import invert_real

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import R
from rateaudit.theory.kernels.algebra import coefficients, factor, known_sign, line_of, sign

MAX_ZEROS = 64
POSITIVE = sp.Dummy("r", positive=True)
_ENTIRE = (sp.Add, sp.Mul, sp.exp, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.erf, sp.erfc)


def critical(formula: sp.Expr) -> list[tuple[sp.Expr, bool]]:
    """List the formulas at whose zeros `formula` may be singular, each with True for a branch point."""
    if formula == R or not formula.has(R):
        return []
    inner = [found for argument in formula.args for found in critical(argument)]
    first, last = formula.args[0], formula.args[-1]
    if isinstance(formula, _ENTIRE):
        own = []
    elif formula.is_Pow:
        own = [] if (last.is_Integer and last > 0) or not first.has(R) else [(first, not last.is_Integer)]
    elif isinstance(formula, sp.besselj | sp.besseli | sp.besselk) and not first.has(R):
        own = [] if first.is_Integer and not isinstance(formula, sp.besselk) else [(last, True)]
    elif isinstance(formula, sp.log):
        own = [(first, True)]
    elif isinstance(formula, sp.atan | sp.asinh):
        own = [(1 + first**2, True)]
    elif isinstance(formula, sp.tan | sp.tanh):
        own = [((sp.cos if isinstance(formula, sp.tan) else sp.cosh)(first), False)]
    else:
        raise Undecided(f"the singularities of {formula} are not known")
    return list(dict.fromkeys(inner + own))


def real_zeros(formula: sp.Expr, start: sp.Expr, end: sp.Expr) -> list[sp.Expr]:
    """Return the zeros strictly between `start` ≥ 0 and `end`."""
    if not formula.has(R) or sign(formula.xreplace({R: start + POSITIVE})):
        return []
    if formula.is_Mul or (formula.is_Pow and not formula.exp.has(R)):
        factors = formula.args if formula.is_Mul else [formula.base]
        return [zero for part in factors for zero in real_zeros(part, start, end)]
    waves = {wave: sp.Dummy(real=True) for wave in formula.atoms(sp.sin, sp.cos) if wave.has(R)}
    if waves:
        found = _zeros_of_wave(formula, waves, end)
    elif (polynomial := coefficients(formula, R, 24)) is not None:
        found = [root for root in _roots(polynomial, real=True) if not root.is_nonpositive]
    else:
        if formula.count(R) > 1:
            raise Undecided(f"the zeros of {formula} could not be found")
        unknown, values = invert_real(formula.xreplace({R: POSITIVE}), 0, POSITIVE)
        if unknown != POSITIVE or not (values.is_FiniteSet or values.is_empty):
            raise Undecided(f"the zeros of {formula} could not be found")
        found = list(values)
    return [zero for zero in found if known_sign(zero - start) > 0 and (end is sp.oo or known_sign(end - zero) > 0)]


def _zeros_of_wave(formula: sp.Expr, waves: dict[sp.Expr, sp.Dummy], end: sp.Expr) -> list[sp.Expr]:
    """Solve a polynomial in one sine or cosine of a linear argument."""
    (wave, level), *others = waves.items()
    flat, linear = formula.xreplace(waves), line_of(wave.args[0], R)
    if others or flat.has(R) or not linear or (polynomial := coefficients(flat, level, 8)) is None:
        raise Undecided(f"the zeros of {formula} could not be found")
    levels = [root for root in _roots(polynomial, real=True) if known_sign(1 - root**2) >= 0]
    if not levels:
        return []
    phase, speed = linear[0] - (sp.pi / 2 if isinstance(wave, sp.sin) else 0), linear[1]
    turns = (abs(speed) * end + abs(phase)) / (2 * sp.pi)
    if not turns.is_number or turns > MAX_ZEROS:
        raise Undecided(f"{formula} has too many zeros")
    angles = [side * sp.acos(root) for root in levels for side in (1, -1)]
    return [(angle + 2 * sp.pi * n - phase) / speed for angle in angles for n in range(-int(turns) - 1, int(turns) + 2)]


def complex_zeros(formula: sp.Expr) -> list[sp.Expr]:
    """Return zeros with Im r ≥ 0, among them the lowest above the axis. Of a periodic row, those with |Re r| ≤ 2π."""
    if not formula.has(R) or isinstance(formula, sp.exp):
        return []
    if formula.is_Mul or (formula.is_Pow and not formula.exp.has(R)):
        return [zero for part in (formula.args if formula.is_Mul else [formula.base]) for zero in complex_zeros(part)]
    polynomial = coefficients(formula, R, 24)
    found = _zeros_of_exponentials(formula) if polynomial is None else _roots(polynomial, real=False)
    return [zero for zero in found if known_sign(sp.im(zero)) >= 0]


def _zeros_of_exponentials(formula: sp.Expr) -> list[sp.Expr]:
    """Solve a Laurent polynomial in exp(a·r), with a real or imaginary."""
    rewritten, w = formula.rewrite(sp.sin, sp.cos, sp.sinh, sp.cosh, sp.exp), sp.Dummy()
    lines = {power: line_of(power.exp / sp.I if power.has(sp.I) else power.exp, R) for power in rewritten.atoms(sp.exp)}
    slopes = {p: line[1] * (sp.I if p.has(sp.I) else 1) for p, line in lines.items() if line and line[0] == 0}
    unit = next(iter(sorted(slopes.values(), key=sp.default_sort_key)), sp.S.One)
    if all((slope / unit).is_Rational for slope in slopes.values()):
        unit *= sp.gcd_list([slope / unit for slope in slopes.values()]) or 1
        top = sp.numer(sp.together(rewritten.xreplace({p: w ** (slope / unit) for p, slope in slopes.items()})))
        if not top.has(R) and (polynomial := coefficients(top, w, 8)) is not None:
            count = abs(unit) + 1 if unit.has(sp.I) else sp.Integer(2)
            if count.is_number and count <= MAX_ZEROS:
                logs = [sp.log(abs(root)) + sp.I * sp.arg(root) for root in _roots(polynomial, real=False) if root != 0]
                turns = range(-int(count), int(count) + 1)
                return [sp.expand_mul((log + 2 * sp.pi * sp.I * n) / unit) for log in logs for n in turns]
    raise Undecided(f"the complex zeros of {formula} could not be found")


def _roots(polynomial: list[sp.Expr], real: bool) -> list[sp.Expr]:
    """Return the distinct roots, or only the real ones, from the coefficients of 1, x, x², …"""
    poly = sp.Poly(polynomial[::-1], sp.Dummy())
    if real and all(coefficient.is_Rational for coefficient in polynomial):
        return list(dict.fromkeys(poly.real_roots()))
    sparse = len(poly.terms()) <= 3 and poly.degree() <= 2 * gcd(*(power for (power,) in poly.monoms()))
    if poly.degree() > 2 and not sparse and not all(coefficient.is_Rational for coefficient in polynomial):
        bases = [part.as_base_exp()[0] for part in sp.Mul.make_args(factor(poly.as_expr())) if part.has(poly.gen)]
        parts = [coefficients(base, poly.gen) or polynomial for base in bases]
        if max(map(len, parts)) < len(polynomial):
            return list(dict.fromkeys(root for part in parts for root in _roots(part, real)))
        raise Undecided(f"the roots of a polynomial of degree {poly.degree()} could not be found")
    roots = sp.roots(poly, cubics=False, quartics=False)
    if sum(roots.values()) < poly.degree() or any(root.is_real is None for root in roots if real):
        raise Undecided(f"the roots of a polynomial of degree {poly.degree()} could not be found")
    return sorted((root for root in roots if root.is_real or not real), key=sp.default_sort_key)
