"""Quadrature rules, each with the weights that estimate its own error."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from math import comb, isqrt
from operator import mul
from typing import Any

from mpmath import MPContext
from mpmath.calculus.quadrature import GaussLegendre
from mpmath.libmp import to_fixed

from rateaudit.core.evaluate import context

ORDERS = (6, 12, 24, 48, 96)


@dataclass(frozen=True)
class GaussRule:
    """Gauss–Legendre on [0, 1]. Each row holds fixed-point weights to apply to the values at the nodes."""

    nodes: list[Any]
    bits: int
    rows: list[list[int]]
    """The mean; the last two Legendre coefficients; two from a third of the way back; the values at 0 and 1."""

    def apply(self, values: list[Any], ends: list[Any], ctx: Any) -> tuple[Any, Any]:
        """Return the mean of a function over the panel and an estimate of its error, given also its two end values."""
        shift = self.bits - max(map(ctx.mag, [*values, *ends]))
        if not ctx.isfinite(shift):
            return ctx.fsum(values), ctx.zero  # every value is 0, or one is not finite
        shift = int(shift)
        fixed = [to_fixed(value._mpf_, shift) for value in values]
        mean, *probes, at_0, at_1 = (sum(map(mul, row, fixed)) >> self.bits for row in self.rows)
        last, earlier = abs(probes[0]) + abs(probes[1]), abs(probes[2]) + abs(probes[3])
        # The rule is exact to twice the degree, so carry the coefficients' decay most of the way there.
        error = last**3 * isqrt(last * earlier) // earlier**3 if last < earlier else last
        mismatch = max(abs(fit - to_fixed(end._mpf_, shift)) for fit, end in zip((at_0, at_1), ends, strict=True))
        if mismatch > 100 * last + (1 << 30):  # something lies between an end and the nodes
            error += mismatch
        return ctx.ldexp(mean, -shift), ctx.ldexp(error, -shift)


@cache
def gauss_rule(order: int, digits: int) -> GaussRule:
    """Return the rule with one of `ORDERS` nodes."""
    ctx = MPContext()  # its own, because mpmath changes the precision while it finds the nodes
    ctx.dps = digits
    nodes, weights = zip(*sorted(GaussLegendre(ctx).calc_nodes(ORDERS.index(order) + 2, ctx.prec)), strict=True)
    legendre = [[ctx.one] * order, list(nodes)]
    for n in range(1, order - 1):
        pairs = zip(nodes, legendre[n], legendre[n - 1], strict=True)
        legendre.append([((2 * n + 1) * x * now - n * before) / (n + 1) for x, now, before in pairs])
    back = order - order // 3
    rows = [
        [(degree + 0.5) * w * value for w, value in zip(weights, legendre[degree], strict=True)]
        for degree in (0, order - 1, order - 2, back - 1, back - 2)
    ]
    right = [order * w * value / (2 * (1 - x)) for x, w, value in zip(nodes, weights, legendre[-1], strict=True)]
    fixed = [[to_fixed(weight._mpf_, ctx.prec) for weight in row] for row in (*rows, right[::-1], right)]
    return GaussRule([(1 + x) / 2 for x in nodes], ctx.prec, fixed)


@cache
def junction_rule(terms: int, digits: int) -> tuple[list[Any], list[Any]]:
    """Return weights for f(K − terms), …, f(K + terms − 1) that give Σ_{k≥K} f(k) − ∫_{K−1/2}^∞ f, and its last term.

    This is Euler–Maclaurin's correction in central differences δ: the series of 1/(2 asinh(δ/2)) − 1/δ.
    """
    asinh = [Fraction((-1) ** n * comb(2 * n, n), 16**n * (2 * n + 1)) for n in range(terms + 1)]
    reciprocal = [Fraction(1)]
    for n in range(1, terms + 1):
        reciprocal.append(-sum((asinh[j] * reciprocal[n - j] for j in range(1, n + 1)), Fraction(0)))
    total = [Fraction(0)] * (2 * terms)
    for n in range(1, terms + 1):
        difference = [(-1) ** (j + 1) * comb(2 * n - 1, j) * reciprocal[n] for j in range(2 * n)]
        last = [Fraction(0)] * (terms - n) + difference + [Fraction(0)] * (terms - n)
        total = [old + new for old, new in zip(total, last, strict=True)]
    ctx = context(digits)
    return [ctx.mpf(w.numerator) / w.denominator for w in total], [ctx.mpf(w.numerator) / w.denominator for w in last]
