"""Formulas as polynomials in their transcendental parts, and the equations that this solves in closed form."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import X
from rateaudit.theory.surrogates.intervals import Root

MAX_DEGREE = 40
Sign = Callable[[sp.Expr], int]

_AS_EXP: dict[type, Callable[[sp.Expr], sp.Expr]] = {
    sp.cosh: lambda u: (sp.exp(u) + sp.exp(-u)) / 2,
    sp.sinh: lambda u: (sp.exp(u) - sp.exp(-u)) / 2,
    sp.tanh: lambda u: (sp.exp(2 * u) - 1) / (sp.exp(2 * u) + 1),
}


class Generators:
    """Writes a formula as a rational function of fresh symbols. `meaning` maps them back.

    Powers of one base share a symbol: exp(-x) and exp(x/2) become t^-2 and t.
    """

    def __init__(self, formula: sp.Expr) -> None:
        self._powers: dict[tuple[sp.Expr, sp.Expr], dict[sp.Rational, sp.Symbol]] = defaultdict(dict)
        if formula.has(sp.erf):
            formula = formula.replace(sp.erfc, lambda u: 1 - sp.erf(u))
        self._count = 0
        rational = self._walk(formula)
        self.meaning: dict[sp.Symbol, sp.Expr] = {}
        shared: dict[sp.Symbol, sp.Expr] = {}
        for (base, unit), symbols in self._powers.items():
            step = sp.Rational(1, sp.ilcm(1, *(multiple.q for multiple in symbols)))
            step *= sp.igcd(0, *(int(multiple / step) for multiple in symbols))
            if max(map(abs, symbols)) > MAX_DEGREE * step:
                self.meaning |= {symbol: base ** (unit * multiple) for multiple, symbol in symbols.items()}
            else:
                common = self._fresh()
                self.meaning[common] = base ** (unit * step)
                shared |= {symbol: common ** (multiple / step) for multiple, symbol in symbols.items()}
        self.rational = rational.xreplace(shared)

    def _fresh(self) -> sp.Symbol:
        self._count += 1
        return sp.Symbol(f"_t{self._count}")

    def _symbol(self, base: sp.Expr, unit: sp.Expr, multiple: sp.Rational) -> sp.Symbol:
        symbols = self._powers[base, unit]
        if multiple not in symbols:
            symbols[multiple] = self._fresh()
        return symbols[multiple]

    def _walk(self, node: sp.Expr) -> sp.Expr:
        if node.is_Rational:
            return node
        if node.is_Add or node.is_Mul:
            return node.func(*map(self._walk, node.args))
        if node.func in _AS_EXP:
            return self._walk(_AS_EXP[node.func](node.args[0]))
        base, exponent = node.as_base_exp() if not node.is_Pow else node.args
        if exponent == 1:
            return self._symbol(node, sp.S.One, sp.S.One)
        powers = [(base, exponent)]
        if base.args and base.is_positive and not exponent.is_Integer:  # (a/(a+1))^p is a^p/(a+1)^p
            parts = [part.as_base_exp() for part in sp.Mul.make_args(sp.factor(base))]
            powers = [(b, n * exponent) for b, n in parts] if all(b.is_positive for b, _ in parts) else powers
        return sp.Mul(*(self._power(b, term) for b, n in powers for term in sp.Add.make_args(sp.expand_mul(n))))

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        multiple, unit = exponent.as_coeff_Mul()
        if unit == 1 and base.args:  # keep whole powers of a sum in the open, so that they can cancel
            whole = multiple // 1
            if abs(whole) <= MAX_DEGREE:
                rest = self._symbol(base, unit, multiple - whole) if multiple != whole else 1
                return (self._walk(base) ** whole if whole else 1) * rest
        return self._symbol(base, unit, multiple)

    def factors(self) -> list[sp.Expr]:
        """Return the irreducible factors of the numerator, in the fresh symbols; [0] if it vanishes."""
        if not self.meaning:
            return [self.rational]
        numerator = self._fraction().numer
        return [factor.as_expr() for factor, _ in numerator.factor_list()[1]] if numerator else [sp.S.Zero]

    def factored(self) -> list[tuple[sp.Expr, int]]:
        """Return the formula as a product of powers of a rational and of irreducible formulas."""
        if not self.meaning:
            return [(self.rational, 1)]
        fraction, powers = self._fraction(), []
        for polynomial, side in ((fraction.numer, 1), (fraction.denom, -1)):
            content, factors = polynomial.factor_list()
            powers.append((sp.QQ.to_sympy(content), side))
            powers += [(factor.as_expr().xreplace(self.meaning), side * power) for factor, power in factors]
        return powers

    def _fraction(self) -> Any:
        fraction = sp.field(list(self.meaning), sp.QQ)[0].from_expr(self.rational)
        if max(fraction.numer.degrees()) > 2 * MAX_DEGREE:
            raise Undecided(f"it leads to a polynomial of degree above {2 * MAX_DEGREE}")
        return fraction


@lru_cache(maxsize=1024)
def factors_of(formula: sp.Expr) -> tuple[sp.Expr, ...]:
    """Return formulas that vanish wherever `formula` does: the factors of its numerator."""
    generators = Generators(formula)
    return tuple(factor.xreplace(generators.meaning) for factor in generators.factors())


def solve(formula: sp.Expr, sign: Sign, depth: int = 0) -> list[sp.Expr] | None:
    """Return real numbers that include every isolated zero in x, or None if there is no closed form.

    `sign` decides the signs of constants. Zeros of denominators, and of the bases of roots, may be left out.

    >>> solve(3 * sp.exp(-X) - sp.exp(X), sp.sign)
    [log(3)/2]
    """
    if not formula.has(X) or isinstance(formula, sp.exp):
        return []
    if depth > 8:
        return None
    if formula.is_Pow:
        return solve(formula.base, sign, depth) if formula.exp.is_Integer and formula.exp > 0 else []
    if formula.is_Mul:
        return _union([solve(factor, sign, depth) for factor in formula.args])
    direct = _two_terms(formula, sign, depth)
    if direct is not None:
        return direct
    return _union([_irreducible(factor, sign, depth) for factor in factors_of(formula)])


def _union(parts: list[list[sp.Expr] | None]) -> list[sp.Expr] | None:
    return None if None in parts else list(dict.fromkeys(root for part in parts for root in part or ()))


def _two_terms(formula: sp.Expr, sign: Sign, depth: int) -> list[sp.Expr] | None:
    """Solve a*u(x) + b*v(x) = 0, where u/v is a power or an invertible function."""
    terms: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for term in sp.Add.make_args(formula):
        coefficient, rest = term.as_independent(X, as_Add=False)
        terms[rest] += coefficient
    if len(terms) == 1:
        terms[sp.S.One] += 0
    if len(terms) != 2:
        return None
    (v, b), (u, a) = sorted(terms.items(), key=lambda item: item[0].has(X))
    if not sign(a) or (v != 1 and not sign(b)):
        return solve(v, sign, depth + 1) if not sign(a) else solve(u, sign, depth + 1)
    found = _invert(u / v, -b / a, sign, depth)
    return None if found is None else _union([found, solve(v, sign, depth + 1)])


def _invert(function: sp.Expr, value: sp.Expr, sign: Sign, depth: int) -> list[sp.Expr] | None:
    """Solve function(x) = value by undoing the outermost operation."""
    if function == X:
        return [value]
    powers = list(function.as_powers_dict().items())
    if not any(base.has(X) for base, _ in powers):
        logarithm = sp.Add(*(exponent * sp.log(base) for base, exponent in powers))
        inner, targets = logarithm, [sp.log(value)] if sign(value) > 0 else []
    elif function.is_Mul or function.is_Pow:
        power = powers[0][1]
        if power.has(X) or not sign(power) or any(exponent not in (power, -power) for _, exponent in powers):
            return None
        inner = sp.Mul(*(base if exponent == power else 1 / base for base, exponent in powers))
        if abs(power) == 1 and len(powers) > 1:
            return None
        targets = _real_roots(value, power, sign)
    elif function.is_Function and (inverse := _preimages(function.func, value, sign)) is not None:
        inner, targets = function.args[0], inverse
    else:
        return None
    return _union([solve(inner - target, sign, depth + 1) for target in targets])


def _real_roots(value: sp.Expr, power: sp.Expr, sign: Sign) -> list[sp.Expr]:
    """Solve t^power = value."""
    side = sign(value)
    if not side:
        return [value]
    root = (side * value) ** (1 / power)
    if power.is_Integer and power % 2:
        return [side * root]
    return [] if side < 0 else [root, -root] if power.is_Integer else [root]


def _preimages(function: type, value: sp.Expr, sign: Sign) -> list[sp.Expr] | None:
    if function in (sp.erf, sp.erfc):
        value = value if function == sp.erf else 1 - value
        return [sp.erfinv(sp.factor(value))] if sign(1 - value) > 0 and sign(1 + value) > 0 else []
    if function == sp.atan:
        return [sp.tan(value)] if sign(sp.pi / 2 - value) > 0 and sign(sp.pi / 2 + value) > 0 else []
    return [sp.exp(value)] if function == sp.log else [sp.sinh(value)] if function == sp.asinh else None


def _irreducible(factor: sp.Expr, sign: Sign, depth: int) -> list[sp.Expr] | None:
    if not factor.is_Add and not factor.is_Function:
        return [sp.S.Zero] if factor == X else solve(factor, sign, depth + 1)
    if (direct := _two_terms(factor, sign, depth)) is not None:
        return direct
    generators = Generators(factor)
    moving = [symbol for symbol, meaning in generators.meaning.items() if meaning.has(X)]
    numerator = sp.numer(sp.together(generators.rational))

    def coefficients(symbol: sp.Symbol) -> list[sp.Expr]:
        return [term.xreplace(generators.meaning) for term in sp.Poly(numerator, symbol).all_coeffs()]

    if len(moving) <= 1:
        values = _polynomial_roots(coefficients(moving[0]), sign) if moving else []
        if values is None:
            return None
        return _union([_invert(generators.meaning[moving[0]], value, sign, depth) for value in values])
    for symbol in moving:
        radical = generators.meaning[symbol]
        if radical.is_Pow and radical.exp == sp.S.Half:  # A + B sqrt(S) = 0 implies A^2 = B^2 S
            rising = coefficients(symbol)[::-1]
            even, odd = (sp.Add(*(c * radical.base**n for n, c in enumerate(rising[start::2]))) for start in (0, 1))
            norm = even**2 - odd**2 * radical.base
            return solve(even if factors_of(norm) == (0,) else norm, sign, depth + 2)
    return None


def _polynomial_roots(coefficients: list[sp.Expr], sign: Sign) -> list[sp.Expr] | None:
    """Return the real roots of a polynomial whose coefficients are listed from the highest power down."""
    while coefficients and not sign(coefficients[0]):
        coefficients = coefficients[1:]
    degree = len(coefficients) - 1
    if degree < 2:
        return [-coefficients[1] / coefficients[0]] if degree == 1 else []
    step = sp.igcd(0, *(n for n, coefficient in enumerate(reversed(coefficients)) if coefficient != 0))
    if step > 1 and degree <= 2 * step:
        values = _polynomial_roots(coefficients[::step], sign) or []
        return [root for value in values for root in _real_roots(value, sp.Integer(step), sign)]
    if degree == 2:
        a, b, c = coefficients
        discriminant = sp.expand(b**2 - 4 * a * c)
        side = sign(discriminant)
        radical = sp.sqrt(sp.factor_terms(discriminant)) if side > 0 else 0
        return [] if side < 0 else [(-b - radical) / (2 * a), (-b + radical) / (2 * a)]
    if not all(coefficient.is_Rational for coefficient in coefficients):
        return None
    roots = []
    for factor, _ in sp.Poly(coefficients, X).factor_list()[1]:
        if factor.degree() < 3:
            roots += _polynomial_roots(factor.all_coeffs(), sign) or []
        else:
            roots += [Root(factor.as_expr(), low, high) for (low, high), _ in factor.intervals()]
    return roots
