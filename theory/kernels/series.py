"""One-sided expansions in powers of t → 0+, with fractional exponents and logs, and with their error."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.theory.kernels.algebra import known_sign, sign
from rateaudit.theory.orders.work import size_of

T = sp.Dummy("t", positive=True)
LOG = sp.Dummy("log_t", real=True)
MAX_SIZE = 4000  # nodes in one coefficient
_X = sp.Dummy("x")
_QUOTIENTS = {
    sp.tan: (sp.sin, sp.cos),
    sp.cot: (sp.cos, sp.sin),
    sp.tanh: (sp.sinh, sp.cosh),
    sp.coth: (sp.cosh, sp.sinh),
}


@dataclass(frozen=True)
class Series:
    """Σ c·t^e + O(t^order), up to powers of log t in the error. Each c is a polynomial in `LOG`."""

    terms: tuple[tuple[sp.Rational, sp.Expr], ...]
    order: Any = sp.oo

    @property
    def lowest(self) -> Any:
        """The first exponent, or the order of the error if there is no term."""
        return self.terms[0][0] if self.terms else self.order

    def part(self, keep: Callable[[sp.Rational], Any]) -> "Series":
        """Return the terms whose exponents pass `keep`."""
        return Series(tuple(term for term in self.terms if keep(term[0])), self.order)


@lru_cache(maxsize=2048)
def expand(formula: sp.Expr, depth: int, real: bool = True) -> Series:
    """Expand a formula in `T` to about `depth` orders past its first term.

    With `real`, exp(−1/t) counts as smaller than every power. That fails around a complex point.

    >>> expand(sp.exp(-sp.sqrt(T)), 1).terms
    ((0, 1), (1/2, -1))
    """
    return _Expander(depth, real).of(formula)


@dataclass(frozen=True)
class _Expander:
    depth: int
    real: bool

    def of(self, node: sp.Expr) -> Series:
        if not node.has(T):
            return self.make([(sp.S.Zero, node)])
        if node == T:
            return Series(((sp.S.One, sp.S.One),))
        if node.is_Pow and node.exp.has(T):
            return self.exp(self.times(self.of(node.exp), self.log(self.of(node.base))))
        if isinstance(node, sp.besselj | sp.besseli | sp.besselk):
            return self.bessel(node.func, *node.args)
        parts = [expand(argument, self.depth, self.real) for argument in node.args]
        if node.is_Add or node.is_Mul:
            return self.plus(*parts) if node.is_Add else reduce(self.times, parts)
        if node.is_Pow:
            return self.power(parts[0], node.exp)
        if isinstance(node, sp.exp | sp.log):
            return self.exp(parts[0]) if isinstance(node, sp.exp) else self.log(parts[0])
        u = node.args[0]
        if isinstance(node, sp.atanh):
            return self.of((sp.log(1 + u) - sp.log(1 - u)) / 2)
        if parts[0].lowest < 0:
            return self.at_infinity(node, known_sign(self.first(parts[0])[1]))
        if node.func in _QUOTIENTS:
            top, bottom = _QUOTIENTS[node.func]
            return self.of(top(u) / bottom(u))
        return self.analytic(node.func(_X), parts[0])

    def make(self, terms: Iterable[tuple[sp.Rational, sp.Expr]], order: Any = sp.oo) -> Series:
        gathered: dict[sp.Rational, list[sp.Expr]] = {}
        for exponent, value in terms:
            gathered.setdefault(exponent, []).append(value)
        kept: list[tuple[sp.Rational, sp.Expr]] = []
        for exponent in sorted(gathered):
            if exponent >= order or (kept and (exponent >= kept[0][0] + self.depth or len(kept) >= 2 * self.depth)):
                return Series(tuple(kept), min(order, exponent))
            value = sp.expand_mul(sp.Add(*gathered[exponent]))
            if value.has(sp.zoo, sp.nan, sp.oo, -sp.oo) or size_of(value) > MAX_SIZE:
                raise Undecided("a local expansion of the kernel could not be found")
            if sign(value) != 0:
                kept.append((exponent, value))
        return Series(tuple(kept), order)

    def plus(self, *parts: Series) -> Series:
        return self.make([term for part in parts for term in part.terms], min(part.order for part in parts))

    def times(self, a: Series, b: Series) -> Series:
        order = min(a.order + b.lowest, b.order + a.lowest)
        if a.terms and b.terms and a.terms[-1][0] + b.terms[-1][0] >= a.lowest + b.lowest + self.depth:
            order = min(order, a.lowest + b.lowest + self.depth)
        return self.make([(e + f, c * d) for e, c in a.terms for f, d in b.terms if e + f < order], order)

    def scaled(self, series: Series, factor: sp.Expr, shift: sp.Expr = sp.S.Zero) -> Series:
        if not shift.is_Rational:
            raise Undecided(f"the exponent {shift} must be a rational number; give the parameters values")
        return self.make([(e + shift, c * factor) for e, c in series.terms], series.order + shift)

    def first(self, series: Series) -> tuple[sp.Rational, sp.Expr, Series]:
        """Write a series as c·t^e·(1 + rest)."""
        if not series.terms or series.terms[0][1].has(LOG):
            raise Undecided("the first term of a local expansion could not be found")
        exponent, value = series.terms[0]
        known_sign(value.xreplace({sp.I: sp.S.One}) if (value / sp.I).is_real else value)
        return exponent, value, self.scaled(Series(series.terms[1:], series.order), 1 / value, -exponent)

    def compose(self, coefficient: Callable[[int], sp.Expr], small: Series) -> Series:
        """Return Σ coefficient(j)·small^j."""
        if small.lowest <= 0:
            raise Undecided("a local expansion of the kernel lost its first term")
        parts, power = [self.make([(sp.S.Zero, coefficient(0))])], small
        for j in range(1, 2 * self.depth + 1):
            if power.lowest >= self.depth + (small.lowest if j == 1 else 0):
                break
            parts.append(self.scaled(power, coefficient(j)))
            power = self.times(power, small)
        return self.plus(*parts, Series((), power.lowest))

    def power(self, base: Series, exponent: sp.Expr) -> Series:
        if exponent.is_Integer and 0 < exponent <= 8:
            return reduce(self.times, [base] * int(exponent))
        lowest, value, rest = self.first(base)
        if not exponent.is_Integer and known_sign(value) < 0:
            raise Undecided("a root of a negative number arose in a local expansion")
        binomials = self.compose(lambda j: sp.Mul(*((exponent - i) / (i + 1) for i in range(j))), rest)
        return self.scaled(binomials, value**exponent, lowest * exponent)

    def log(self, series: Series) -> Series:
        lowest, value, rest = self.first(series)
        return self.compose(lambda j: sp.Rational((-1) ** (j + 1), j) if j else sp.log(value) + lowest * LOG, rest)

    def exp(self, series: Series) -> Series:
        if series.lowest < 0:
            return self.flat(known_sign(self.first(series)[1]) < 0)
        constant, slope = dict(series.terms).get(sp.S.Zero, sp.S.Zero).as_independent(LOG, as_Add=True)
        taylor = self.compose(lambda j: 1 / sp.factorial(j), series.part(lambda e: e > 0))
        return self.scaled(taylor, sp.exp(constant), sp.expand_mul(slope / LOG))

    def flat(self, vanishes: bool) -> Series:
        if not (vanishes and self.real):
            raise Undecided("the kernel has an essential singularity")
        return Series((), sp.Integer(8 * self.depth))

    def analytic(self, function: sp.Expr, argument: Series) -> Series:
        centre = dict(argument.terms).get(sp.S.Zero, sp.S.Zero)
        if centre.has(LOG) or argument.lowest < 0:
            raise Undecided(f"{function.func} of an unbounded argument has no expansion in powers")
        rest = argument.part(lambda e: e > 0)
        return self.compose(lambda j: _derivative(function, j).xreplace({_X: centre}) / sp.factorial(j), rest)

    def at_infinity(self, node: sp.Expr, side: int) -> Series:
        u = node.args[0]
        if isinstance(node, sp.atan):
            return self.of(side * sp.pi / 2 - sp.atan(1 / u))
        if isinstance(node, sp.asinh):
            return self.of(side * sp.log(side * u + sp.sqrt(1 + u**2)))
        rest = self.flat(isinstance(node, sp.tanh | sp.erf | sp.erfc))
        return self.plus(self.of(node.func(side * sp.oo)), rest)

    def bessel(self, kind: Any, nu: sp.Expr, u: sp.Expr) -> Series:
        argument = self.of(u)
        if not nu.is_Rational:
            raise Undecided(f"the order {nu} of a Bessel function must be a rational number; give it a value")
        if argument.lowest < 0:
            return self.flat(kind is sp.besselk)
        if argument.lowest == 0:
            return self.analytic(kind(nu, _X), argument)
        square = self.of(u**2 / 4)

        def ascending(order: sp.Expr, weight: Callable[[int], sp.Expr]) -> Series:
            series = self.compose(lambda j: weight(j) / sp.factorial(j) / sp.gamma(j + order + 1), square)
            return self.times(series, self.of((u / 2) ** order))

        if kind is not sp.besselk:
            return ascending(nu, lambda j: sp.Integer(-1 if kind is sp.besselj else 1) ** j)
        if not nu.is_Integer:
            weight = sp.pi / (2 * sp.sin(sp.pi * nu))
            return self.plus(ascending(-nu, lambda j: weight), ascending(nu, lambda j: -weight))
        n = abs(nu)
        poles = (sp.factorial(n - j - 1) / sp.factorial(j) * (-1) ** j * (u / 2) ** (2 * j - n) / 2 for j in range(n))
        logs = self.times(self.of(sp.log(u / 2)), ascending(n, lambda j: (-1) ** (n + 1)))
        digammas = ascending(n, lambda j: (-1) ** n * (sp.digamma(j + 1) + sp.digamma(n + j + 1)) / 2)
        return self.plus(self.of(sp.Add(*poles)), logs, digammas)


@lru_cache(maxsize=1024)
def _derivative(function: sp.Expr, count: int) -> sp.Expr:
    return sp.expand_mul(_derivative(function, count - 1).diff(_X)) if count else function
