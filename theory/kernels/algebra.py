"""Exact signs and small rewritings, in place of SymPy's slow general simplifiers."""

from functools import lru_cache
from itertools import product
from math import prod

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
        signs = [sign(factor) for factor in value.args]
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
        if sp.count_ops(value) < 200 and not (factored := sp.factor(value)).is_Add:
            return sign(factored) if not any(f == value or f == -value for f in factored.args) else None
    return 1 if value.is_positive else -1 if value.is_negative else None


def _sign_of_number(value: sp.Expr) -> int | None:
    try:
        approximation = value.evalf(15, maxn=1200, strict=True)
    except PrecisionExhausted:
        approximation = sp.S.Zero
    if approximation != 0:
        return int(sp.sign(approximation)) if approximation.is_Float else None
    vanishes = sp.expand(value) == 0 or (sp.count_ops(value) < 80 and sp.simplify(value) == 0)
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
    for factor in factors:
        terms = list(sp.Add.make_args(sp.Add(*(a * b for a, b in product(terms, summands(factor, x))))))
        if len(terms) > MAX_TERMS:
            raise Undecided(f"the formula has more than {MAX_TERMS} terms when multiplied out")
    return terms


def coefficients(formula: sp.Expr, x: sp.Symbol, degree: int = MAX_DEGREE) -> list[sp.Expr] | None:
    """Return the coefficients of 1, x, x², … up to the last that is not zero, or None for no such polynomial."""
    if not formula.is_polynomial(x):
        return None
    found: dict[int, sp.Expr] = {}
    for term in summands(formula, x):
        constant, power = term.as_coeff_exponent(x)
        found[int(power)] = found.get(int(power), 0) + constant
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


def real_and_imaginary(value: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Split a value that is linear in i."""
    return value.xreplace({sp.I: 0}), sp.expand_mul(value).coeff(sp.I)


def is_wave(formula: sp.Expr, x: sp.Symbol) -> bool:
    """True if x enters only through sines, cosines and tangents of linear arguments."""
    if isinstance(formula, sp.sin | sp.cos | sp.tan) and line_of(formula.args[0], x):
        return True
    return formula != x and all(is_wave(argument, x) for argument in formula.args)
