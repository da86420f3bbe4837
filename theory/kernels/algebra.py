"""Exact signs and small rewritings, in place of SymPy's slow general simplifiers."""

from collections.abc import Callable
from functools import lru_cache
from itertools import product
from math import prod
from typing import Any

import sympy as sp
from sympy.core.evalf import PrecisionExhausted

from rateaudit.core.errors import Undecided

MAX_TERMS = 600
MAX_DEGREE = 120


@lru_cache(maxsize=8192)
def sign(value: sp.Expr) -> int | None:
    """Return the sign for all positive values of the symbols, or None if it varies or cannot be found."""
    if value.is_Number:
        return None if value is sp.nan else int(sp.sign(value))
    if value.is_Mul:
        signs = [sign(part) for part in value.args]
        return 0 if 0 in signs else None if None in signs else prod(s for s in signs if s)
    if value.is_Pow and (base := sign(value.base)) and (base > 0 or value.exp.is_Integer):
        return 1 if base > 0 or value.exp.is_even else -1
    if isinstance(value, sp.besselk | sp.besseli) and sign(value.args[1]) == 1:
        return 1 if isinstance(value, sp.besselk) or value.args[0].is_nonnegative else None
    if value.is_number:
        return _sign_of_number(value)
    if value.is_Add:
        signs = [sign(term) for term in value.args]
        if len(set(signs)) == 1 and signs[0] is not None:
            return signs[0]
        if signs in ([1, -1], [-1, 1]) and isinstance(ratio := -value.args[0] / value.args[1], sp.exp):
            return sign(signs[0] * ratio.exp)  # as in 1 − exp(−a)
        if len(value.free_symbols) == 1 and (side := _sign_of_polynomial(value)):
            return side
        if not (factored := factor(value)).is_Add:
            return sign(factored) if not any(f == value or f == -value for f in factored.args) else None
        if any(power.exp.is_Integer and power.exp > 3 and power.base.is_Symbol for power in value.atoms(sp.Pow)):
            return None  # SymPy would solve for the turning points, which can take minutes
    return 1 if value.is_positive else -1 if value.is_negative else None


def _sign_of_polynomial(value: sp.Expr) -> int | None:
    """Count the positive roots of a polynomial with rational coefficients."""
    (x,) = value.free_symbols
    if not (x.is_positive and is_polynomial(value, x) and all(n.is_Rational or n == x for n in value.atoms())):
        return None
    if value.atoms(sp.Function) or any(not power.exp.is_Integer or power.exp > 24 for power in value.atoms(sp.Pow)):
        return None
    polynomial = sp.Poly(value, x)
    return None if polynomial.count_roots(0) > int(polynomial.eval(0) == 0) else int(sp.sign(polynomial.LC()))


def factor(formula: sp.Expr, limit: int = 150) -> sp.Expr:
    """Factor a formula of at most `limit` operations. Functions stay whole: SymPy reads exp(10^8·x) as a power."""
    if sp.count_ops(formula) > limit:
        return formula
    masks: dict[sp.Expr, sp.Expr] = {}
    for node in sp.preorder_traversal(formula):
        if node.is_Function or (node.is_Pow and not (node.exp.is_Rational and max(abs(node.exp.p), node.exp.q) < 25)):
            masks.setdefault(node, sp.Dummy(positive=node.is_positive or None))
    return sp.factor(formula.xreplace(masks)).xreplace({mask: node for node, mask in masks.items()})


def split(term: sp.Expr, chosen: Callable[[sp.Expr], Any]) -> tuple[sp.Expr, sp.Expr]:
    """Return the product of the chosen factors, and that of the others."""
    first, second = sp.sift(sp.Mul.make_args(term), lambda part: bool(chosen(part)), binary=True)
    return sp.Mul(*first), sp.Mul(*second)


def is_polynomial(formula: sp.Expr, x: sp.Symbol) -> bool:
    """True for a polynomial in x whose exponents are numbers."""
    if formula.is_Pow and formula.has(x):
        return bool(formula.exp.is_Integer and formula.exp > 0) and is_polynomial(formula.base, x)
    if formula.is_Add or formula.is_Mul:
        return all(is_polynomial(part, x) for part in formula.args)
    return formula == x or not formula.has(x)


def _sign_of_number(value: sp.Expr) -> int | None:
    try:
        approximation = value.evalf(15, maxn=1200, strict=True)
    except PrecisionExhausted:
        approximation = sp.S.Zero
    if approximation != 0:
        return int(sp.sign(approximation)) if approximation.is_Float else None
    small = sp.count_ops(value) < 80 and all(
        abs(n.p) < 10**4 for f in value.atoms(sp.Function) for n in f.atoms(sp.Rational)
    )
    vanishes = sp.expand(value) == 0 or (small and sp.simplify(value.rewrite(sp.cosh, sp.sinh, sp.exp)) == 0)
    return 0 if vanishes else None


def known_sign(value: sp.Expr) -> int:
    """Return the sign, or give up."""
    if (found := sign(value)) is None:
        hint = "depends on the parameters; give them values" if value.free_symbols else "could not be found"
        raise Undecided(f"the sign of {value} {hint}")
    return found


def summands(formula: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    """Multiply out the sums in x, leaving denominators, roots and arguments as they are."""
    if not formula.has(x):
        return [formula] if formula != 0 else []
    if formula.is_Add:
        return [term for part in formula.args for term in summands(part, x)]
    if formula.is_Mul:
        factors = formula.args
    elif formula.is_Pow and formula.base.is_Add and formula.exp.is_Integer and formula.exp > 0:
        if formula.exp > MAX_DEGREE:
            raise Undecided(f"a power above {MAX_DEGREE} is not multiplied out")
        factors = (formula.base,) * int(formula.exp)
    else:
        return [formula]
    terms = [sp.S.One]
    for part in factors:
        terms = list(sp.Add.make_args(sp.Add(*(a * b for a, b in product(terms, summands(part, x))))))
        if len(terms) > MAX_TERMS:
            raise Undecided(f"the formula has more than {MAX_TERMS} terms when multiplied out")
    return terms


def coefficients(formula: sp.Expr, x: sp.Symbol, degree: int = MAX_DEGREE) -> list[sp.Expr] | None:
    """Return the coefficients of 1, x, x², … up to the last that is not zero, or None for no such polynomial."""
    if not is_polynomial(formula, x):
        return None
    found: dict[int, sp.Expr] = {}
    for term in summands(formula, x):
        monomial, constant = split(term, lambda part: part.has(x))
        power = int(monomial.as_base_exp()[1]) if monomial != 1 else 0
        found[power] = found.get(power, 0) + constant
    top = max((power for power, constant in found.items() if sign(constant) != 0), default=0)
    return None if top > degree else [found.get(power, sp.S.Zero) for power in range(top + 1)]


def line_of(formula: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    """Return the intercept and slope of a formula that is linear in x."""
    found = coefficients(formula, x, 1)
    return None if found is None else (found[0], [*found, sp.S.Zero][1])


def harmonics(formula: sp.Expr, x: sp.Symbol) -> dict[sp.Expr, sp.Expr] | None:
    """Write a polynomial in sines and cosines as Σ c·exp(i·b·x), and return c by b."""
    if not formula.has(x):
        return {sp.S.Zero: formula}
    if isinstance(formula, sp.sin | sp.cos):
        if not (linear := line_of(formula.args[0], x)):
            return None
        phase = linear[0] - (sp.pi / 2 if isinstance(formula, sp.sin) else 0)
        return {side * linear[1]: (sp.cos(phase) + side * sp.I * sp.sin(phase)) / 2 for side in (1, -1)}
    whole_power = formula.is_Pow and formula.exp.is_Integer and 0 < formula.exp <= MAX_DEGREE
    if not (whole_power or formula.is_Add or formula.is_Mul):
        return None
    total = {} if formula.is_Add else {sp.S.Zero: sp.S.One}
    for argument in (formula.base,) * int(formula.exp) if whole_power else formula.args:
        if (part := harmonics(argument, x)) is None or len(total) * len(part) > MAX_TERMS:
            return None
        if formula.is_Add:
            pairs = [*total.items(), *part.items()]
        else:
            pairs = [(a + b, sp.expand_mul(c * d)) for (a, c), (b, d) in product(total.items(), part.items())]
        total = {}
        for frequency, weight in pairs:
            total[frequency] = total.get(frequency, 0) + weight
    return {frequency: weight for frequency, weight in total.items() if weight != 0}


def linear_in_waves(formula: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """Turn powers and products of sines and cosines into sums of them."""
    terms = []
    for term in summands(formula, x):
        waves, rest = split(term, lambda part: part.has(x) and harmonics(part, x) is not None)
        if (weights := harmonics(waves, x)) is None:
            return formula
        for frequency, weight in weights.items():
            real, imaginary = real_and_imaginary(weight)
            terms.append(rest * (real * sp.cos(frequency * x) - imaginary * sp.sin(frequency * x)))
    return sp.Add(*terms)


def real_and_imaginary(value: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Split a value that is linear in i."""
    return value.xreplace({sp.I: sp.S.Zero}), sp.expand_mul(value).coeff(sp.I)


def is_wave(formula: sp.Expr, x: sp.Symbol) -> bool:
    """True if x enters only through sines, cosines and tangents of linear arguments."""
    if isinstance(formula, sp.sin | sp.cos | sp.tan) and line_of(formula.args[0], x):
        return True
    return formula != x and all(is_wave(argument, x) for argument in formula.args)
